"""The JSON Schema of a study file, which gives editors completion and help."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel

from siminter.core.errors import InputError
from siminter.core.registry import BUILT_INS, load
from siminter.orchestrator.cast import INTERVIEW_SEATS
from siminter.orchestrator.study import Narrowing, Study

Schema = dict[str, Any]
_SECTIONS = {
    "conditions": "condition",
    "crs": "crs",
    "speakers": "speaker",
    "observers": "observer",
    "judges": "judge",
}


def study_schema(analysis: type[BaseModel]) -> Schema:
    definitions: Schema = {}

    def of(model: type[BaseModel]) -> Schema:
        schema = model.model_json_schema()
        definitions.update(schema.pop("$defs", {}))
        return schema

    def entry(kind: str, default: str | None = None, shared: Schema | None = None) -> Schema:
        """A type's name, or `{type: ..., options}` with that type's own options."""
        name = {"type": "string", "examples": list(BUILT_INS[kind])}
        cases = []
        for built_in in BUILT_INS[kind]:
            try:
                options = of(load(built_in, Path(), kind).Options)
            except InputError:  # its extra is not installed
                continue
            options["properties"] |= {"type": name, **(shared or {})}
            chosen: Schema = {"properties": {"type": {"const": built_in}}}
            chosen["required"] = [] if built_in == default else ["type"]
            cases.append({"if": chosen, "then": options})
        long_form = {"type": ["object", "null"], "properties": {"type": name}}
        return {"anyOf": [name, long_form | ({"allOf": cases} if cases else {})]}

    schema = of(Study)
    parts = schema["properties"]
    parts["data"] |= entry("dataset")
    parts["models"]["additionalProperties"] = entry("model", "openai")
    parts["analysis"] = of(analysis)
    for seat in INTERVIEW_SEATS:
        parts[seat] |= entry(seat, seat)
    for section, kind in _SECTIONS.items():
        narrowing = of(Narrowing)["properties"] if kind == "condition" else None
        definitions[kind] = entry(kind, shared=narrowing)
        by_label = {"type": "object", "additionalProperties": {"$ref": f"#/$defs/{kind}"}}
        name = definitions[kind]["anyOf"][0]
        parts[section]["anyOf"] = [
            by_label,
            {"type": "array", "items": {"anyOf": [name, by_label]}},
        ]
    return {**schema, "$defs": definitions}
