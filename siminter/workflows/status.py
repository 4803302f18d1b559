"""How far a run has come."""

from contextlib import closing
from os import PathLike
from pathlib import Path

from siminter.store.progress import Progress, read_progress
from siminter.store.schema import connect


def status(run: str | PathLike[str]) -> Progress:
    """Counts, failures and spending of a running, stopped or finished run."""
    with closing(connect(Path(run))) as db:
        db.execute("BEGIN")  # one moment of a running sweep
        return read_progress(db)
