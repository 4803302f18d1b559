"""A commented study to start from."""

import json
from importlib.resources import files
from os import PathLike
from pathlib import Path

from siminter.core.errors import InputError
from siminter.evaluation.options import AnalysisOptions
from siminter.orchestrator.schema import study_schema


def init(path: str | PathLike[str] = "study.yaml") -> Path:
    """Write a study, at `path` or in that folder, and beside it the schema for editors."""
    study = Path(path)
    if study.suffix not in (".yaml", ".yml"):
        study /= "study.yaml"
    if study.exists():
        raise InputError(f"{study} exists already. Name another file or folder.")
    schema = json.dumps(study_schema(AnalysisOptions))
    try:
        study.parent.mkdir(parents=True, exist_ok=True)
        study.write_bytes((files("siminter.workflows") / "starter.yaml").read_bytes())
        study.with_name("study.schema.json").write_text(schema, encoding="utf-8")
    except OSError as error:
        raise InputError(f"Cannot write {study}: {error.strerror}.") from None
    return study
