"""Serve the fake endpoint until interrupted."""

import asyncio
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from siminter.core.loop import wait_for
from siminter.core.studyfile import StudyFile
from siminter.llm.fake import FakeOptions, serving


def serve_fake(settings: Mapping[str, Any], on_ready: Callable[[str], None]) -> None:
    """`settings` are `FakeOptions`. `on_ready` gets the base URL."""
    options = StudyFile({}, Path.cwd(), "serve-fake").validate(FakeOptions, settings)

    async def serve() -> None:
        async with serving(**dict(options)) as server:
            on_ready(server.url)
            await asyncio.Event().wait()

    with suppress(KeyboardInterrupt):
        wait_for(serve())
