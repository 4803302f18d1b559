"""The base of everything that a study file can set, and which settings shape a result."""

from pathlib import Path
from typing import Annotated, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationInfo
from pydantic_core import to_jsonable_python

from siminter.core.hashing import file_digest
from siminter.core.source import source_digest

T = TypeVar("T")
_OPERATIONAL = "operational"

# A limit, address, key or the like: changing it changes no result, so nothing runs again.
Operational = Annotated[T, _OPERATIONAL]


def _locate(path: Path, info: ValidationInfo) -> Path:
    folder: Path = info.context["folder"] if info.context else Path.cwd()
    path = (folder / path.expanduser()).resolve()
    if not path.exists():
        raise ValueError(f"{path} does not exist (a relative path starts at {folder})")
    return path


# A file or folder that must exist, relative to the study file. Its content is its identity.
StudyPath = Annotated[Path, AfterValidator(_locate)]


class Options(BaseModel):
    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        defer_build=True,
        coerce_numbers_to_str=True,
        allow_inf_nan=False,
        use_attribute_docstrings=True,  # they become the JSON Schema's help in editors
    )

    def identity(self) -> dict[str, object]:
        """The settings that shape a result."""
        return {
            name: _identity(getattr(self, name))
            for name, field in type(self).model_fields.items()
            if _OPERATIONAL not in field.metadata and getattr(self, name) is not None
        }


def _identity(value: object) -> object:
    if isinstance(value, Options):
        return value.identity()
    if isinstance(value, Path):
        return file_digest(value)
    if isinstance(value, dict):
        return {str(key): _identity(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return [_identity(entry) for entry in value]
    if isinstance(value, set | frozenset):
        return sorted(map(_identity, value), key=repr)
    return source_digest(value) if callable(value) else to_jsonable_python(value)
