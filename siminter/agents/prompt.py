"""A role's prompts: a YAML file of named Jinja templates, which a study overrides one by one.

Sections give dotted names (`questions.reaction`). The section `small` holds shorter wordings for
small models, and `include` names built-in files whose entries several roles share.
"""

from collections.abc import Iterator, Mapping
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any, NamedTuple, Self

from jinja2 import Environment, StrictUndefined, Template, TemplateError, TemplateSyntaxError, meta

from siminter.core.domain import Domain
from siminter.core.errors import InputError
from siminter.core.hashing import digest
from siminter.core.studyfile import read_yaml, suggest

FOLDER = Path(__file__).parent / "prompts"
SMALL = "small."

_JINJA = Environment(undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
_JINJA.globals.clear()


class _Entry(NamedTuple):
    source: str
    origin: str  # the file and the name, for messages
    variables: frozenset[str]  # those that the role must give

    def error(self, problem: object) -> InputError:
        return InputError(f"{self.origin}: {problem}")


class Prompts:
    def __init__(self, entries: Mapping[str, _Entry], domain: Domain) -> None:
        self._entries, self._domain = entries, domain
        self._words = domain.model_dump()
        self._fixed: dict[str, str] = {}
        sources = {name: entry.source for name, entry in entries.items()}
        words = domain.model_dump(exclude={"generic_words"})  # a metric's, and in no prompt
        self.key = digest(sources, words if entries else None)

    @classmethod
    def load(cls, file: str | Path | None, override: Path | None, domain: Domain) -> Self:
        """`file` is the name of a built-in file, or a plug-in's own path."""
        own = _built_in(file) if isinstance(file, str) else _read(file) if file else {}
        if override is None:
            return cls(own, domain)
        changes = _read(override)
        if own:
            for name, entry in changes.items():
                _check(name.removeprefix(SMALL), entry, own)
        # A replaced entry is replaced for every model, or the override would go unheard.
        kept = {name: own[name] for name in own if name.removeprefix(SMALL) not in changes}
        prompts = cls({**kept, **changes}, domain)
        for name, entry in changes.items():
            if not entry.variables:
                prompts.render(name)
        return prompts

    @cached_property
    def small(self) -> Self:
        """The same prompts, in the wording for small models wherever there is one."""
        short = {n.removeprefix(SMALL): e for n, e in self._entries.items() if n.startswith(SMALL)}
        return type(self)({**self._entries, **short}, self._domain)

    def __contains__(self, name: str) -> bool:
        return name in self._entries

    def section(self, section: str) -> list[str]:
        """The names in a section, without the section's own."""
        start = f"{section}."
        return [name.removeprefix(start) for name in self._entries if name.startswith(start)]

    def render(self, name: str, /, **values: object) -> str:
        """An entry filled in with the domain's words and `values`. With none, it is a look-up."""
        text = self._fixed.get(name)
        if text is None:
            entry = self._entries.get(name)
            if entry is None:
                raise InputError(f"There is no prompt '{name}'. {suggest(name, self._entries)}")
            template = _compile(entry.source)
            try:
                # A shared context skips the copying that takes most of `Template.render`.
                context = template.new_context(self._words | values, shared=True)
                text = "".join(template.root_render_func(context)).strip()
            except (TemplateError, TypeError) as error:
                raise entry.error(error) from None
            if not entry.variables:
                self._fixed[name] = text
        return text


@lru_cache(maxsize=1024)
def _compile(source: str) -> Template:
    return _JINJA.from_string(source)


@lru_cache(maxsize=1024)
def _variables(source: str) -> frozenset[str]:
    return frozenset(meta.find_undeclared_variables(_JINJA.parse(source)) - {*Domain.model_fields})


@cache
def _built_in(name: str) -> Mapping[str, _Entry]:
    return _read((FOLDER / name).with_suffix(".yaml"))


def _read(path: Path) -> Mapping[str, _Entry]:
    content = read_yaml(path)
    entries = dict(_built_in(str(content.pop("include")))) if "include" in content else {}
    for name, source in _flatten(content):
        origin = f"{path}: {name}"
        if not isinstance(source, str):
            raise InputError(f"{origin}: should be text. Write `{name}: |` and indent it below.")
        try:
            entries[name] = _Entry(source, origin, _variables(source))
        except TemplateSyntaxError as error:
            raise InputError(f"{origin}, line {error.lineno} of its text: {error}") from None
    return entries


def _flatten(section: Mapping[str, Any], start: str = "") -> Iterator[tuple[str, object]]:
    for name, value in section.items():
        if isinstance(value, dict) and value and {} not in value.values():
            yield from _flatten(value, f"{start}{name}.")
        else:
            yield f"{start}{name}", value


def _check(name: str, change: _Entry, own: Mapping[str, _Entry]) -> None:
    wordings = [own[known] for known in (name, SMALL + name) if known in own]
    if not wordings:
        raise change.error(f"this role has no such prompt. {suggest(name, own)}")
    given = {variable for wording in wordings for variable in wording.variables}
    if unknown := change.variables - given:
        hint = suggest(min(unknown), {*given, *Domain.model_fields})
        raise change.error(f"there is no variable '{min(unknown)}' here. {hint}")
