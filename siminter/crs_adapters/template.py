"""Requests from templates, and values from replies. What is filled in is data, never syntax."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

_NAME = re.compile(r"\$(?:\$|([A-Za-z_]\w*)|\{([A-Za-z_]\w*)\})")


def fill(template: Any, values: Mapping[str, Any]) -> Any:
    """A copy with each `$name` or `${name}` replaced. One that stands alone keeps its type."""
    if isinstance(template, Mapping):
        return {key: fill(entry, values) for key, entry in template.items()}
    if isinstance(template, list | tuple):
        return [fill(entry, values) for entry in template]
    if not isinstance(template, str):
        return template

    def value(found: re.Match[str]) -> Any:
        return values[found[1] or found[2]] if found.lastindex else "$"

    if alone := _NAME.fullmatch(template):
        return value(alone)
    return _NAME.sub(lambda found: str(value(found)), template)


def names(template: Any) -> Iterator[tuple[str, bool]]:
    """Each name that a template uses, and whether it stands alone."""
    if isinstance(template, Mapping | list | tuple):
        for entry in template.values() if isinstance(template, Mapping) else template:
            yield from names(entry)
    elif isinstance(template, str):
        for found in _NAME.finditer(template):
            if found.lastindex:
                yield found[1] or found[2], found[0] == template


def select(reply: Any, path: str) -> list[Any]:
    """The values at a path such as `choices.0.text` or `cards.*.title`, with lists spread out."""
    found = [reply]
    for step in filter(None, path.split(".")):
        found = [inner for value in found for inner in _step(value, step)]
    spread = (inner for value in found for inner in (value if isinstance(value, list) else [value]))
    return [value for value in spread if value is not None]


def _step(value: Any, step: str) -> list[Any]:
    if isinstance(value, dict):
        return list(value.values()) if step == "*" else [value.get(step)]
    if isinstance(value, list):
        if step == "*":
            return value
        if re.fullmatch(r"-?[0-9]+", step) and -len(value) <= int(step) < len(value):
            return [value[int(step)]]
    return []
