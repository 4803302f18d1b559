"""Arrays that were slow to make, kept on disk under a digest of all that shaped them."""

import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from zipfile import BadZipFile

import numpy as np

from siminter.data.files import cache_folder

WORTH_KEEPING = 1  # seconds of work


def cached(name: str, make: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    file = cache_folder() / f"{name}.npz"
    with suppress(OSError, EOFError, ValueError, BadZipFile), np.load(file) as saved:
        return dict(saved)
    started = time.perf_counter()
    arrays = make()
    if time.perf_counter() - started >= WORTH_KEEPING:
        with suppress(OSError):  # without a cache, the next start is only slower
            file.parent.mkdir(parents=True, exist_ok=True)
            draft = file.with_name(f"draft-{uuid.uuid4()}.npz")
            np.savez(draft, **arrays)
            draft.replace(file)
    return arrays
