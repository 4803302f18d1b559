"""The fake endpoint on a thread of its own, for sync tests, async tests and subprocesses."""

from contextlib import contextmanager

import pytest
from anyio.from_thread import start_blocking_portal

from siminter.llm.fake import serving


@contextmanager
def fake_server(**options):
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(serving(**options)) as server,
    ):
        yield server


@pytest.fixture
def fake():
    """Has `url`, `requests`, `stats` and `configure(**options)`."""
    with fake_server(log=True) as server:
        yield server
