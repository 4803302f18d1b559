"""`siminter report`: RUN/report, from the run folder alone."""

import importlib
from os import PathLike
from pathlib import Path

from siminter.report.page import Report
from siminter.store.reader import Reader
from siminter.store.writer import Writer

__all__ = ["Report", "write_report"]


def write_report(run: str | PathLike[str], *, embeddings: bool = False) -> Report:
    """Write the report of a run that is finished, stopped or still going."""
    folder = Path(run)
    with Reader(folder) as reader:
        if embeddings:
            from siminter.evaluation.embeddings import embed_conversations

            with Writer(folder) as writer:
                embed_conversations(reader, writer)
        with reader.snapshot():
            # Each kind of run has a module of its name, with a function `write`.
            module = importlib.import_module(f"siminter.report.{reader.manifest.kind}")
            written: Report = module.write(reader)
    return written
