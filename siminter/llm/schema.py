"""A JSON Schema in the forms that calls need, worked out once for each schema."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from siminter.core.hashing import digest
from siminter.core.json import Raw, dumps

INSTRUCTION = "Reply with one JSON value that fits this JSON Schema, and nothing else:\n"
REMEMBERED = 1024
_KEYWORDS = {
    *("type", "description", "enum", "const", "pattern", "format", "required", "multipleOf"),
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"),
    *("minItems", "maxItems", "minLength", "maxLength"),
}


class Forms(NamedTuple):
    schema: Mapping[str, Any]  # held, so that its id is not reused
    key: str
    instruction: str  # for the prompt
    response_format: Raw


_forms: dict[int, Forms] = {}


def forms_of(schema: Mapping[str, Any]) -> Forms:
    forms = _forms.get(id(schema))
    if forms is None:
        if len(_forms) >= REMEMBERED:
            _forms.clear()
        tight = strict(schema)
        spec = {"name": "reply", "strict": tight is not None, "schema": tight or schema}
        forms = _forms[id(schema)] = Forms(
            schema,
            digest(schema),
            INSTRUCTION + dumps(tight or schema).decode(),
            Raw(dumps({"type": "json_schema", "json_schema": spec})),
        )
    return forms


def strict(schema: Mapping[str, Any]) -> dict[str, Any] | None:
    """The schema in OpenAI's strict subset, or None if it has no such form."""
    try:
        return _tighten(schema) if schema.get("type") == "object" else None
    except ValueError:
        return None


def _tighten(node: Mapping[str, Any]) -> dict[str, Any]:
    if "$ref" in node:
        return {"$ref": node["$ref"]}
    choices = node.get("anyOf") or node.get("oneOf")
    open_ended = node.get("type") == "object" and "properties" not in node
    untyped = not (choices or node.keys() & {"type", "enum", "const"})
    if open_ended or untyped or "prefixItems" in node:
        raise ValueError("not expressible")
    tight = {name: value for name, value in node.items() if name in _KEYWORDS}
    if choices:
        tight["anyOf"] = [_tighten(choice) for choice in choices]
    if "items" in node:
        tight["items"] = _tighten(node["items"])
    for group in ("properties", "$defs"):
        if group in node:
            tight[group] = {name: _tighten(inner) for name, inner in node[group].items()}
    if "properties" in node:
        tight |= {"required": list(node["properties"]), "additionalProperties": False}
    return tight
