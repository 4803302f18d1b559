"""A run folder, for a notebook or a script."""

from os import PathLike
from pathlib import Path

from siminter.report.frames import Run


def open_run(path: str | PathLike[str]) -> Run:
    """The run's tables as pandas frames. It needs no model, key, data set or plug-in."""
    return Run(Path(path))
