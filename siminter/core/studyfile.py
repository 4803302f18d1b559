"""Reading a study file of any kind, with errors that name the setting and the fix."""

import copy
import difflib
import re
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, TypeVar, get_args

import yaml
from pydantic import BaseModel, BeforeValidator, ValidationError, WithJsonSchema
from pydantic_core import ErrorDetails, to_jsonable_python

from siminter.core.errors import InputError
from siminter.core.secrets import without_secrets

M = TypeVar("M", bound=BaseModel)
StudySource = str | PathLike[str] | Mapping[str, Any]

MAX_BYTES = 2_000_000
MAX_DEPTH = 50
MAX_VALUES = 500_000


class _Loader(yaml.SafeLoader):
    """Keeps `No`, `007` and `1:30` as text, as YAML 1.2 does, and refuses a repeated key."""

    yaml_implicit_resolvers = {
        first: [pair for pair in pairs if pair[0].endswith(("null", "merge"))]
        for first, pairs in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    raise yaml.MarkedYAMLError(
                        problem=f"'{key.value}' is set twice; keep one", problem_mark=key.start_mark
                    )
                seen.add(key.value)
        return super().construct_mapping(node, deep)


for _tag, _pattern, _first in (
    ("bool", "true|True|TRUE|false|False|FALSE", "tTfF"),
    ("int", r"[-+]?(0|[1-9][0-9]*(_[0-9]{3})*)", "-+0123456789"),
    ("float", r"[-+]?([0-9]*\.[0-9]+([eE][-+]?[0-9]+)?|[0-9]+[eE][-+]?[0-9]+)", "-+.0123456789"),
):
    _Loader.add_implicit_resolver(f"tag:yaml.org,2002:{_tag}", re.compile(f"({_pattern})$"), _first)
# A value that was left blank is an empty section, not null: `usd:` must not lift the budget.
_Loader.add_constructor("tag:yaml.org,2002:null", lambda _, node: None if node.value else {})


def parse_yaml(text: str | bytes, origin: str) -> Any:
    try:
        return _expand(yaml.load(text, _Loader), [MAX_VALUES], 0)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        hint = " Indent with spaces, not tabs." if "'\\t'" in str(error.problem) else ""
        raise InputError(f"{origin}{line}: {error.problem}.{hint}") from None
    except yaml.reader.ReaderError as error:
        raise InputError(
            f"{origin} is not UTF-8 text ({error.reason}). Save it as UTF-8."
        ) from None
    except RecursionError:
        raise InputError(
            f"{origin} nests over {MAX_DEPTH} levels deep or expands to over {MAX_VALUES:,} values."
        ) from None


def _expand(value: Any, allowance: list[int], depth: int) -> Any:
    """A copy with text keys and no shared parts, so that `--set` changes one place only."""
    allowance[0] -= 1
    if depth > MAX_DEPTH or allowance[0] < 0:
        raise RecursionError
    if isinstance(value, Mapping):
        return {str(key): _expand(entry, allowance, depth + 1) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return [_expand(entry, allowance, depth + 1) for entry in value]
    return value


def read_yaml(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    if len(content) > MAX_BYTES:
        raise InputError(f"{path} is over {MAX_BYTES // 10**6} MB, the limit for a YAML file.")
    settings = parse_yaml(content, str(path))
    if not isinstance(settings, dict):
        raise InputError(f"{path} should hold settings, one `name: value` to a line.")
    return settings


@dataclass(frozen=True)
class StudyFile:
    settings: dict[str, Any]
    folder: Path  # where its relative paths start
    name: str
    overrides: tuple[str, ...] = ()

    def validate(self, model: type[M], value: object, where: str = "") -> M:
        """Check one part of the study; `where` is its place, such as `crs.mine`."""
        try:
            return model.model_validate(value, context={"folder": self.folder})
        except ValidationError as error:
            problems = dict.fromkeys(_explain(model, found, where) for found in error.errors())
            raise InputError("\n".join(f"{self.name}: {text}" for text in problems)) from None

    def error(self, where: str, problem: str) -> InputError:
        return InputError(f"{self.name}: {where}: {problem}")

    def written(self) -> dict[str, Any]:
        """The settings as JSON. A class or function in a study built in code is given by name."""

        def named(thing: Any) -> str:
            thing = thing if hasattr(thing, "__qualname__") else type(thing)
            return f"{thing.__module__}:{thing.__qualname__}"

        settings: Any = without_secrets(to_jsonable_python(self.settings, fallback=named))
        return dict(settings)


def read_study(
    source: StudySource, overrides: Iterable[str] = (), defaults: Mapping[str, Any] = {}
) -> StudyFile:
    """A study from a file or a mapping, after overrides such as `users.sample=10`.

    An override inside a section that the study leaves out starts from that section's default.
    """
    overrides = tuple(overrides)
    if isinstance(source, Mapping):
        study = StudyFile(_expand(source, [MAX_VALUES], 0), Path.cwd(), "study", overrides)
    else:
        path = Path(source)
        study = StudyFile(read_yaml(path), path.resolve().parent, str(path), overrides)
    for override in overrides:
        section = override.partition(".")[0]
        if isinstance(defaults.get(section), dict):
            study.settings.setdefault(section, copy.deepcopy(defaults[section]))
        _override(study.settings, override)
    return study


def _override(settings: dict[str, Any], override: str) -> None:
    place, _, text = override.partition("=")
    if not text.strip():
        raise InputError(f"--set {override}: write it as name=value, such as users.sample=10.")
    *parents, last = place.strip().split(".")
    for name in parents:
        inner = settings.get(name) or {}
        if isinstance(inner, list):
            inner = labelled(inner)
        elif isinstance(inner, str):
            inner = {"type": inner}
        elif not isinstance(inner, dict):
            raise InputError(f"--set {override}: '{name}' is one value, with no settings inside.")
        settings[name] = inner
        settings = inner
    value = parse_yaml(text, f"--set {override}")
    # On a command line, people mean a path to start where they stand.
    if last == "path" and isinstance(value, str) and Path(value).exists():
        value = str(Path(value).resolve())
    settings[last] = value


def long_form(spec: object) -> object:
    """A bare name stands for `{type: name}`."""
    return {"type": spec} if isinstance(spec, str) else spec


def labelled(entries: object) -> dict[str, Any]:
    """`[a, {b: {type: c}}]`, `{b: c}` or `a`, as `{label: {type: ..., options}}`."""
    found: dict[str, Any] = {}
    for entry in entries if isinstance(entries, list) else [entries]:
        if isinstance(entry, type):
            entry = {entry.__name__: entry}
        elif isinstance(entry, str):
            entry = {entry.rpartition(":")[2]: entry}
        if not isinstance(entry, dict) or "type" in entry:
            raise ValueError("each entry should be a name, or `label: {type: ..., options}`")
        for label, spec in entry.items():
            if label in found:
                raise ValueError(f"'{label}' is listed twice; give one of them another label")
            spec = {} if spec is None else spec  # `name: false` must not switch it on
            found[label] = {"type": label, **spec} if isinstance(spec, dict) else {"type": spec}
    return found


Entries = Annotated[dict[str, dict[str, Any]], BeforeValidator(labelled), WithJsonSchema({})]
Names = Annotated[
    tuple[str, ...], BeforeValidator(lambda names: [names] if isinstance(names, str) else names)
]


def suggest(word: str, known: Iterable[str]) -> str:
    known = sorted(known)
    close = difflib.get_close_matches(word, known, n=1)
    return f"Did you mean '{close[0]}'?" if close else f"Choose from: {', '.join(known) or 'none'}."


def _explain(model: type[BaseModel], error: ErrorDetails, where: str) -> str:
    place = ".".join(str(part) for part in (where, *error["loc"]) if part != "")
    if error["type"] == "extra_forbidden":
        known = _settings_at(model, error["loc"][:-1])
        problem = f"no such setting. {suggest(str(error['loc'][-1]), known)}"
    elif error["type"] == "missing":
        problem = "this setting is required."
    elif error["type"].endswith("_type") and error["input"] == {}:
        problem = "has no value. Give it one, or delete it."
    elif error["type"] in ("model_type", "dict_type"):
        problem = "should hold settings, written `{name: value}`."
    else:
        # Never the value itself: it may be a key that was pasted in the wrong place.
        problem = error["msg"].removeprefix("Value error, ").rstrip(".") + "."
    return f"{place}: {problem}" if place else problem


def _settings_at(annotation: Any, place: Sequence[str | int]) -> set[str]:
    """The names that are allowed at a place inside a model."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        fields = annotation.model_fields
        for depth, part in enumerate(place):
            if part in fields:
                return _settings_at(fields[str(part)].annotation, place[depth + 1 :])
        return {field.alias or name for name, field in fields.items()}
    return {name for inner in get_args(annotation) for name in _settings_at(inner, place)}
