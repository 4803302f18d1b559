"""Metrics that need no code here: the fields of any verdict or note, and plug-in metrics."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from statistics import fmean
from typing import Any, NamedTuple

from siminter.core.hashing import digest
from siminter.core.records import Conversation
from siminter.evaluation.context import Context
from siminter.evaluation.track import Labels, Measure, Reading, Tally, Track

AGGREGATES: dict[str, Callable[[Sequence[float]], float]] = {
    "mean": fmean,
    "sum": math.fsum,
    "min": min,
    "max": max,
}
UNANSWERED = "the field was left empty"


class Field(NamedTuple):
    measure: Measure
    key: str
    aggregate: Callable[[Sequence[float]], float]
    choice: object = None  # the measure is the share of this answer
    categorical: bool = False

    def of(self, records: Sequence[Mapping[str, Any]]) -> float | None:
        given = [value for record in records if (value := record.get(self.key)) is not None]
        if self.choice is not None:
            given = [value == self.choice for value in given]
        given = [value for value in given if isinstance(value, int | float)]
        return self.aggregate(given) if given else None


def fields(label: str, schema: Mapping[str, Any]) -> Iterator[Field]:
    """One for each bool or number of a JSON Schema, and one for each answer of a choice."""
    for key, declared in schema.get("properties", {}).items():
        kinds = [each for each in declared.get("anyOf", [declared]) if each.get("type") != "null"]
        if len(kinds) != 1:
            continue
        defined = schema.get("$defs", {}).get(kinds[0].get("$ref", "").rpartition("/")[2], {})
        spec = {**defined, **kinds[0], **declared}
        name = key if key == label else f"{label}.{key}"
        aggregate = AGGREGATES[spec.get("aggregate") or "mean"]
        if spec.get("type") in ("boolean", "integer", "number"):
            measure = Measure(name, name, better=spec.get("better"))
            yield Field(measure, key, aggregate, categorical=spec["type"] == "boolean")
        else:
            for choice in spec.get("enum", ()):
                measure = Measure(f"{name}.{choice}", f"{name} = {choice}")
                yield Field(measure, key, aggregate, choice, categorical=True)


class Verdicts(Track):
    """`aggregate` combines the verdicts on a user's conversations."""

    group = "Your judges, observers and metrics"
    own = True

    def __init__(self, judge: str, schema: Mapping[str, Any]) -> None:
        super().__init__(judge)
        self.fields = list(fields(judge, schema))
        self.per_user = [field.measure for field in self.fields]

    @property
    def kind(self) -> object:
        return [(field.key, field.choice) for field in self.fields]

    def read(
        self, conversations: Sequence[Conversation], context: Context, tally: Tally
    ) -> Sequence[Reading]:
        verdicts = [self.verdict(conversation) for conversation in conversations]
        values = (field.of(verdicts) for field in self.fields)
        return [UNANSWERED if value is None else value for value in values]

    def labels(self, conversation: Conversation) -> Labels:
        verdict = self.verdict(conversation)
        keys = (field.key for field in self.fields if field.categorical)
        return {(key, None): verdict[key] for key in keys if verdict.get(key) is not None}


class Notes(Track):
    """`aggregate` combines an observer's notes on one conversation. The user gets their mean."""

    group = Verdicts.group
    own = True

    def __init__(self, observer: str, schema: Mapping[str, Any]) -> None:
        super().__init__()
        self.observer = observer
        self.fields = list(fields(observer, schema))
        self.per_user = [field.measure for field in self.fields]

    def read(
        self, conversations: Sequence[Conversation], context: Context, tally: Tally
    ) -> Sequence[Reading]:
        notes = [
            [note.values for note in conversation.notes if note.observer == self.observer]
            for conversation in conversations
        ]
        readings: list[Reading] = []
        for field in self.fields:
            values = [value for value in map(field.of, notes) if value is not None]
            readings.append(fmean(values) if values else UNANSWERED)
        return readings


class Plugin(Track):
    """A plug-in metric, as `attach` stored it: a report runs no code of the study's."""

    group = Verdicts.group
    own = True

    def __init__(self, measure: Measure) -> None:
        super().__init__()
        self.per_user = (measure,)

    def key(self, conversations: Sequence[Conversation]) -> str:
        """What the value was computed from, so that it is never shown for anything else."""
        return digest(self.per_user[0].name, [(each.id, *each.verdicts) for each in conversations])

    def read(
        self, conversations: Sequence[Conversation], context: Context, tally: Tally
    ) -> Sequence[Reading]:
        stored = context.plugin_readings(conversations[0].user)
        return [stored.get(self.key(conversations), "not computed yet: run the study again")]


class ConversationAudit(Track):
    group = "Conversation audit"
    filtered = False
    _verdicts = ("ACCEPT", "PARTIAL", "REJECT")
    _faults = ("fabrication", "caricature", "role_confusion", "persona_drift")
    per_user = (
        *(Measure(f"audit_{name.lower()}_rate", f"Marked {name}") for name in _verdicts),
        *(Measure(f"{name}_rate", f"With {name.replace('_', ' ')}") for name in _faults),
    )

    def read(
        self, conversations: Sequence[Conversation], context: Context, tally: Tally
    ) -> Sequence[Reading]:
        found, unchecked = [], set()
        for verdict in map(self.verdict, conversations):
            unchecked.update(verdict.get("unchecked", ()))
            found += [verdict["verdict"], *{finding["kind"] for finding in verdict["findings"]}]
        return [
            "this audit's model was not asked about it"
            if name in unchecked
            else found.count(name) / len(conversations)
            for name in self._verdicts + self._faults
        ]

    def labels(self, conversation: Conversation) -> Labels:
        return {("verdict", None): self.verdict(conversation)["verdict"]}
