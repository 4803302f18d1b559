"""`siminter export`: a run's conversations as JSONL, CSV or DialogueKit JSON."""

from os import PathLike
from pathlib import Path

from siminter.core.errors import InputError
from siminter.core.progress import log
from siminter.core.studyfile import suggest
from siminter.report.export import FORMATS
from siminter.store.reader import Reader
from siminter.store.schema import DATABASE

_BY_SUFFIX = {".csv": "csv", ".json": "dialoguekit"}


def export(run: str | PathLike[str], out: str | PathLike[str], format: str | None = None) -> Path:
    """Write the run as it stands now. With no `format`, the ending of `out` chooses it."""
    path = Path(out)
    format = format or _BY_SUFFIX.get(path.suffix.lower(), "jsonl")
    if format not in FORMATS:
        raise InputError(f"There is no format '{format}'. {suggest(format, FORMATS)}")
    target = path.resolve()
    in_report = target.is_relative_to(Path(run).resolve() / "report")
    if in_report or target.name.lower().startswith((DATABASE, "run.lock")):
        raise InputError(f"{path} is a place for a run's own files. Choose another --out.")
    if target.exists() and not target.is_file():
        raise InputError(f"{path} is not a file. Give --out a file's name.")
    with Reader(Path(run)) as reader, reader.snapshot():
        if reader.manifest.kind not in ("conversations", "fidelity"):
            raise InputError(f"{run} has no conversations. Its tables are in its report folder.")
        log.info(f"Writing {path}")
        FORMATS[format](reader, target)
    return path
