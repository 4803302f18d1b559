"""A value for any JSON Schema.

A few property names and labels are those of the built-in judges, so that a dry run's quotes are
real, its labels agree with them, and its audits are mostly clean.
"""

import math
import re
from collections.abc import Mapping
from functools import cached_property
from random import Random
from typing import Any

from siminter.core.json import loads
from siminter.llm.fake.speech import ASPECTS, TITLES

Schema = Mapping[str, Any]

DEEPEST = 8
FAULT_SHARE = 0.04
_FAULT_LISTS = ("contradiction", "fabrication", "caricature", "fault", "role", "flags")
_TONES = [
    (re.compile(r"can't stand|^No\b"), {"rejected", "negative", "disliked"}),
    (re.compile(r"love|great|good|enjoyed|^Yes"), {"accepted", "positive", "liked", "loved"}),
    (re.compile(""), {"neutral", "none"}),
]
_TURN = re.compile(r'^\d+ (\w+): (".*")$', re.M)
_SUBJECT = re.compile(r'^(\w+): "(.*?)(?: \(\d{4}\))?"$', re.M)
_SENTENCE = re.compile(r"(?<=[.?!]) ")
_ASPECT = re.compile("|".join(ASPECTS))
_FORMATS = {
    "date": "2024-05-17",
    "date-time": "2024-05-17T12:00:00Z",
    "time": "12:00:00Z",
    "duration": "PT90M",
    "uri": "https://example.com/",
    "email": "user@example.com",
    "uuid": "3f2b8c1e-7a4d-4e6b-9c5a-1d2e3f4a5b6c",
}


class Filler:
    def __init__(self, root: Schema, prompt: str, random: Random) -> None:
        self.root, self.prompt, self.random = root, prompt, random
        self.quote: str | None = None  # that of the object being filled

    def value(self, schema: Schema | bool, name: str = "", depth: int = 0) -> Any:
        schema, random = self._resolve(schema), self.random
        if "const" in schema:
            return schema["const"]
        if "enum" in schema:
            return self._label(schema["enum"], name)
        if choices := schema.get("anyOf") or schema.get("oneOf"):
            # `null` comes last, and ends a recursive schema.
            choice = choices[-1] if depth > DEEPEST else random.choice([*choices, choices[0]])
            return self.value(choice, name, depth + 1)
        kind = schema.get("type", "object" if "properties" in schema else "string")
        match random.choice(kind) if isinstance(kind, list) else kind:
            case "object":
                return self._object(schema, name, depth + 1)
            case "array":
                return self._array(schema, name, depth + 1)
            case "integer":
                return int(self._number(schema, schema.get("multipleOf", 1)))
            case "number":
                return self._number(schema, schema.get("multipleOf"))
            case "boolean":
                return random.random() < 0.5
            case "null":
                return None
        text = _FORMATS.get(schema.get("format", "")) or self._string(name)
        return text.ljust(schema.get("minLength", 0), ".")[: schema.get("maxLength")]

    def _resolve(self, schema: Any) -> Schema:
        while isinstance(schema, dict) and ("$ref" in schema or "allOf" in schema):
            if "allOf" in schema:
                schema = schema["allOf"][0]
                continue
            path, schema = schema["$ref"].split("/")[1:], self.root
            for step in path:
                schema = schema[step]
            return self._resolve(schema)
        return schema if isinstance(schema, dict) else {}

    def _object(self, schema: Schema, name: str, depth: int) -> dict[str, Any]:
        properties = schema.get("properties", {})
        self.quote = self._quote(name, "name" in properties) if "quote" in properties else None
        filled = {
            key: self.value(inner, name if key == "label" else key, depth)
            for key, inner in properties.items()
        }
        self.quote = None
        return filled

    def _array(self, schema: Schema, name: str, depth: int) -> list[Any]:
        if "prefixItems" in schema:
            return [self.value(inner, name, depth) for inner in schema["prefixItems"]]
        count = self.random.randint(1, 4)
        if depth > DEEPEST or name.startswith("unlisted"):
            count = 0
        elif name.startswith(_FAULT_LISTS):
            count = int(self.random.random() < FAULT_SHARE)
        count = min(max(count, schema.get("minItems", 0)), schema.get("maxItems", math.inf))
        items = [self.value(schema.get("items", {}), name, depth) for _ in range(count)]
        if schema.get("uniqueItems"):
            return [item for at, item in enumerate(items) if item not in items[:at]]
        return items

    def _number(self, schema: Schema, step: float | None) -> float:
        low = schema.get("minimum", schema.get("exclusiveMinimum"))
        high = schema.get("maximum", schema.get("exclusiveMaximum"))
        if low is None:
            low = 0 if high is None or high > 0 else high - 5
        if high is None:
            high = low + 5 * (step or 1)
        if step is None:
            return float(low + (high - low) * self.random.randint(1, 19) / 20)
        first = low // step + 1 if "exclusiveMinimum" in schema else math.ceil(low / step)
        last = math.ceil(high / step) - 1 if "exclusiveMaximum" in schema else high // step
        return self.random.randint(int(first), int(last)) * step

    def _label(self, labels: list[Any], name: str) -> Any:
        # A stance could contradict the profile, and "mentioned" would hide a recommendation.
        if name.startswith("stance") and "none" in labels:
            return "none"
        if "recommended" in labels:
            return "recommended"
        if "continuing" in labels and self.random.random() < 0.5:
            return "continuing"
        if self.quote:
            tone = next(fitting for sign, fitting in _TONES if sign.search(self.quote))
            if len(labels) <= 3 and (fits := [label for label in labels if label in tone]):
                return self.random.choice(fits)
        return self.random.choice(labels)

    def _string(self, name: str) -> str:
        if name == "quote":
            return self.quote or ""
        if name == "title":
            return self.random.choice(TITLES)
        named = _ASPECT.findall(self.quote or "")
        return str(self.random.choice(named or ASPECTS))

    def _quote(self, name: str, with_aspect: bool) -> str:
        """The user's first words on the question's subject, or else any of their sentences."""
        if subject := self._subjects.get(name):
            named = False
            for speaker, text in self._turns:
                named = named or subject in text
                if named and speaker in ("user", "interviewee"):
                    return _SENTENCE.split(text)[0]
        said = self._sentences
        if with_aspect:
            said = [sentence for sentence in said if _ASPECT.search(sentence)] or said
        return self.random.choice(said) if said else ""

    @cached_property
    def _turns(self) -> list[tuple[str, str]]:
        return [(speaker, loads(text)) for speaker, text in _TURN.findall(self.prompt)]

    @cached_property
    def _subjects(self) -> dict[str, str]:
        return dict(_SUBJECT.findall(self.prompt.rpartition("</transcript>")[2]))

    @cached_property
    def _sentences(self) -> list[str]:
        texts = (text for speaker, text in self._turns if speaker in ("user", "interviewee"))
        return [sentence for text in texts for sentence in _SENTENCE.split(text)]
