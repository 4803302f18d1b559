"""A worker's temporary folder, which holds transcripts and copies of data."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

import ray
from filelock import FileLock


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A worker that is killed cannot remove its own, so the next one on its node does."""
    top = Path(ray.get_runtime_context().get_temp_dir()).resolve()
    for left in top.glob("siminter-*/"):
        with suppress(OSError), _owned(left):  # unless it is in use, or another account's
            pass
    with _owned(top / f"siminter-{uuid4().hex}") as folder:
        folder.mkdir(mode=0o700)
        yield folder


@contextmanager
def _owned(folder: Path) -> Iterator[Path]:
    lock = folder.with_suffix(".lock")
    with FileLock(lock, timeout=0, thread_local=False):
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)
    lock.unlink(missing_ok=True)
