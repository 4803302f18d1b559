"""A run's tables as pandas frames. Each is read when it is first asked for, and then kept."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import fields
from functools import cached_property
from operator import attrgetter
from pathlib import Path
from typing import Any

import pandas as pd

from siminter.core.collector import patient_collector
from siminter.core.errors import InputError
from siminter.core.history import Item
from siminter.core.interview import Flag
from siminter.core.records import Conversation
from siminter.core.studyfile import suggest
from siminter.evaluation.analysis import analyse
from siminter.evaluation.collect import Collected
from siminter.evaluation.context import Context
from siminter.evaluation.fidelity import Fidelity, assess
from siminter.evaluation.results import Cell, Comparison, Results
from siminter.store.flat import CELL_COLUMNS, OUTLINE_COLUMNS, TURN_COLUMNS, outlines, transcripts
from siminter.store.reader import Reader, UsageRow

_cell_of = attrgetter(*CELL_COLUMNS)


class Run:
    """Holds no file open. To see more of a sweep that is still going, open it again."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        with self._reading() as reader:
            self.manifest = reader.manifest
        if self.manifest.kind not in ("conversations", "fidelity"):
            raise InputError(f"{folder} has no conversations. Its tables are in its report folder.")

    def __repr__(self) -> str:
        tables = (name for name, one in vars(Run).items() if isinstance(one, cached_property))
        return f"<Run {self.folder}: {', '.join(n for n in tables if n[0] != '_')}, verdicts()>"

    @contextmanager
    def _reading(self) -> Iterator[Reader]:
        with Reader(self.folder) as reader, reader.snapshot():
            yield reader

    def _each(self) -> Iterator[Conversation]:
        with self._reading() as reader:
            yield from reader.conversations()

    @cached_property
    def conversations(self) -> pd.DataFrame:
        """Every planned conversation, whatever became of it."""
        with self._reading() as reader:
            return _frame(outlines(reader), OUTLINE_COLUMNS)

    @cached_property
    def turns(self) -> pd.DataFrame:
        columns = (*CELL_COLUMNS, "status")
        with self._reading() as reader:
            rows = (
                head[: len(columns)] + turn for head, turns in transcripts(reader) for turn in turns
            )
            return _frame(rows, columns + TURN_COLUMNS)

    @cached_property
    def notes(self) -> pd.DataFrame:
        """What the observers said."""
        rows = (
            (*_cell_of(c), note.observer, note.turn, note.text, note.end, note.values)
            for c in self._each()
            for note in c.notes
        )
        return _frame(rows, [*CELL_COLUMNS, "observer", "turn", "text", "end", "values"])

    def verdicts(self, judge: str, each: str | None = None) -> pd.DataFrame:
        """A row for each conversation that a judge has read, or for `each` entry of a list."""
        if judge not in self.manifest.judges:
            raise InputError(f"There is no judge '{judge}'. {suggest(judge, self.manifest.judges)}")
        schema = self.manifest.judges[judge].output or {}
        names = schema.get("properties", {})
        if each is None:
            rows: Iterable[Sequence[object]] = (
                (
                    *_cell_of(c),
                    failed and failed.message,
                    *map(c.verdicts.get(judge, {}).get, names),
                )
                for c in self._each()
                if (failed := c.judge_failures.get(judge)) or judge in c.verdicts
            )
            return _frame(rows, [*CELL_COLUMNS, "failure", *names])
        lists = {name: field for name, field in names.items() if field.get("type") == "array"}
        if each not in lists:
            raise InputError(f"'{judge}' gives no list '{each}'. {suggest(each, lists)}")
        inner = _properties(schema, lists[each].get("items", {}))
        entries: Iterator[tuple[Conversation, Any]] = (
            (c, entry) for c in self._each() for entry in _listed(c.verdicts.get(judge, {}), each)
        )
        rows = (
            (*_cell_of(c), *(map(entry.get, inner) if inner else [entry])) for c, entry in entries
        )
        return _frame(rows, [*CELL_COLUMNS, *(inner or [each])])

    @cached_property
    def traits(self) -> pd.DataFrame:
        """Each enriched claim. One that is not `kept` had no such quote in a retained turn."""
        rows: list[tuple[object, ...]] = []
        with self._reading() as reader:
            for one in reader.enrichments():
                if traits := one.traits:
                    for kept, claims in ((True, traits.claims), (False, traits.dropped)):
                        rows += [
                            (one.id, one.user, c.attribute, c.value, c.quote, kept) for c in claims
                        ]
                    if traits.pickiness:
                        rows.append(
                            (one.id, one.user, "pickiness", str(traits.pickiness), None, True)
                        )
        return _frame(rows, ["interview", "user", "attribute", "value", "quote", "kept"])

    @cached_property
    def flags(self) -> pd.DataFrame:
        """What the auditor flagged, in every attempt at every interview."""
        with self._reading() as reader:
            rows = [
                (
                    one.id,
                    one.user,
                    number,
                    audit.verdict,
                    *dict(flag).values(),
                    flag.turn in audit.dropped,
                )
                for one in reader.enrichments()
                for number, attempt in enumerate(one.interview.attempts if one.interview else ())
                if (audit := attempt.audit)
                for flag in audit.flags
            ]
        return _frame(
            rows, ["interview", "user", "attempt", "verdict", *Flag.model_fields, "dropped"]
        )

    @cached_property
    def items(self) -> pd.DataFrame:
        """The catalog, to look up the ids in other tables."""
        with self._reading() as reader:
            return _frame(
                (dict(item).values() for item in reader.items.values()), Item.model_fields
            )

    @cached_property
    def usage(self) -> pd.DataFrame:
        """Calls, tokens and cost, by role, model and cell."""
        with self._reading() as reader:
            return _frame((dict(row).values() for row in reader.usage()), UsageRow.model_fields)

    @cached_property
    @patient_collector()
    def _analysed(self) -> tuple[pd.DataFrame, Results | Fidelity]:
        with self._reading() as reader:
            run = Collected(Context(reader))
            results = assess(run) if self.manifest.kind == "fidelity" else analyse(run)
            return _frame(run.per_user(), ["user", "condition", "crs", *run.measures]), results

    @cached_property
    def users(self) -> pd.DataFrame:
        """Each user's value of each metric in each cell: what the statistics are made of."""
        return self._analysed[0]

    @cached_property
    def cells(self) -> pd.DataFrame:
        return pd.DataFrame(self._analysed[1].cells, columns=[one.name for one in fields(Cell)])

    @cached_property
    def comparisons(self) -> pd.DataFrame:
        columns = [one.name for one in fields(Comparison)]
        return pd.DataFrame(self._analysed[1].comparisons, columns=columns)


@patient_collector()
def _frame(rows: Iterable[Iterable[object]], columns: Iterable[str]) -> pd.DataFrame:
    """A plug-in's field may be called `user`, so a name that is taken gets an underscore."""
    names: list[str] = []
    for name in columns:
        names.append(f"{name}_" if name in names else name)
    return pd.DataFrame([*map(tuple, rows)], columns=names)


def _properties(schema: Mapping[str, Any], entry: Mapping[str, Any]) -> list[str]:
    if reference := entry.get("$ref"):
        entry = schema["$defs"][reference.rpartition("/")[2]]
    return list(entry.get("properties", ()))


def _listed(verdict: Mapping[str, Any], field: str) -> Sequence[Any]:
    return verdict.get(field) or ()
