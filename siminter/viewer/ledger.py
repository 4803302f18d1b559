"""Where each unit stands, kept in memory and brought up to date from what has changed."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple, get_args

from siminter.core.interview import FlagKind
from siminter.core.json import loads
from siminter.core.progress import log
from siminter.core.records import Failure
from siminter.core.verdicts import Fault
from siminter.evaluation.judges import built_in, judges_of
from siminter.evaluation.outcomes import decide
from siminter.viewer.queries import Queries, State, Unit

FRESH_SECONDS = 0.5
PLAN_FIELDS = ("kind", "user", "condition", "crs", "opening")
OUTCOMES = ("running", "completed", "failed", "accepted", "unaccepted")
FLAGS = tuple(dict.fromkeys(("any", *get_args(Fault), *get_args(FlagKind))))
Cell = tuple[str, str, str]  # kind, condition, CRS


class Measure(NamedTuple):
    name: str
    share: bool  # a yes or no, so that its mean is a percentage


class Cause(NamedTuple):
    stage: str  # a kind of unit, or the label of a judge
    owner: str
    reason: str

    @property
    def id(self) -> str:
        return "/".join(self)


SUCCESS = Measure("Success", share=True)


class Ledger:
    """Reading a change twice does no harm, so a refresh may overlap the last one."""

    def __init__(self, queries: Queries) -> None:
        self._queries = queries
        self.units = {unit.number: unit for unit in queries.units()}
        if len(self.units) > 50_000:
            log.info(f"Reading the state of {len(self.units):,} units of work.")
        self.by_id = {unit.id: unit for unit in self.units.values()}
        # A filter's name, then its value, then the units that it keeps.
        self.tagged: dict[str, dict[str, set[int]]] = defaultdict(lambda: defaultdict(set))
        for field in PLAN_FIELDS:
            tagged, column = self.tagged[field], Unit._fields.index(field)
            for number, unit in self.units.items():
                tagged[str(unit[column])].add(number)
        self.status = dict.fromkeys(self.units, "pending")
        self.counts: dict[Cell, Counter[str]] = defaultdict(Counter)
        for unit in self.units.values():
            self.counts[_cell(unit)]["pending"] += 1
        self.results: dict[Cell, dict[Measure, dict[int, float]]] = defaultdict(
            lambda: defaultdict(dict)
        )
        self.failures: dict[Cause, dict[int, str]] = defaultdict(dict)
        self._causes: dict[tuple[int, str], Cause] = {}

        manifest = queries.manifest
        readers = manifest.judges | manifest.observers | manifest.interview
        self._readers = {role.key: (label, built_in(role)) for label, role in readers.items()}
        self._acceptance = next(iter(judges_of(manifest, "Acceptance")), None)
        # The conditions that no acceptance judge reads, such as `lookup`.
        self._unjudged = set(
            manifest.judges[self._acceptance].absent if self._acceptance else manifest.conditions
        )
        self._with_stances: set[int] = set()
        self._decided_by_code: set[str] = set()
        self._finished, self._turn, self._verdict, self._fresh = 0.0, 0, 0, 0.0
        self.refresh()

    def having(self, name: str, value: str) -> set[int]:
        return self.tagged[name].get(value, set())

    def refresh(self) -> None:
        if time.monotonic() < self._fresh:
            return
        queries = self._queries
        # The verdicts are read outside the snapshot, for they may be many, but only up to its end.
        with queries.snapshot():
            moved = queries.running() ^ self.having("outcome", "running")
            states = [*queries.states(moved), *queries.finished_since(self._finished)]
            decided = queries.with_stances(self._turn) & self.units.keys()
            self._turn, last_verdict = queries.last_turn(), queries.last_verdict()
        self._decide(decided)
        for state in states:
            if state.unit in self.units:
                self._move(self.units[state.unit], state)
        # Never later than now: a clock that was set back would hide what finishes meanwhile.
        self._finished = min(time.time(), max([self._finished, *(s.finished or 0 for s in states)]))
        for number, part, value, failure in queries.verdicts(self._verdict, last_verdict):
            if number in self.units and part in self._readers:
                self._judge(self.units[number], *self._readers[part], value, failure)
        self._verdict, self._fresh = last_verdict, time.monotonic() + FRESH_SECONDS

    def _decide(self, units: set[int]) -> None:
        """Note the units that hold stances, which give outcomes to a condition with no judge."""
        self._with_stances |= units
        conditions = {self.units[number].condition for number in units} & self._unjudged
        for condition in conditions - self._decided_by_code:
            self._decided_by_code.add(condition)
            for number in self.having("condition", condition) & self.having("outcome", "completed"):
                self._settle(self.units[number], [])

    def _settle(self, unit: Unit, reactions: list[dict[str, Any]]) -> None:
        stances = self._queries.stances(unit.number) if unit.number in self._with_stances else []
        accepted = any(one.outcome == "accepted" for one in decide(reactions, stances))
        self.tagged["outcome"]["accepted" if accepted else "unaccepted"].add(unit.number)
        self.results[_cell(unit)][SUCCESS][unit.number] = accepted

    def _move(self, unit: Unit, state: State) -> None:
        before, self.status[unit.number] = self.status[unit.number], state.status
        counts = self.counts[_cell(unit)]
        counts[before] -= 1
        counts[state.status] += 1
        self.tagged["outcome"][before].discard(unit.number)
        self.tagged["outcome"][state.status].add(unit.number)
        self._blame(unit, unit.kind, state.failure if state.status == "failed" else None)
        if state.status == "completed" and unit.condition in self._decided_by_code:
            self._settle(unit, [])
        if unit.kind == "interview" and state.status in ("completed", "failed"):
            attempts = (self._queries.result(unit.number) or {}).get("attempts", ())
            audits = [attempt["audit"] for attempt in attempts if attempt["audit"]]
            self._flag(unit, [flag["kind"] for audit in audits for flag in audit["flags"]])

    def _judge(
        self, unit: Unit, label: str, record: str | None, value: str | None, failure: str | None
    ) -> None:
        self._blame(unit, label, failure)
        if value is None or unit.kind != "conversation" or record in ("Mentions", "Aspects"):
            return
        verdict, results = loads(value), self.results[_cell(unit)]
        if label == self._acceptance:
            self._settle(unit, verdict["reactions"])
        elif record == "ConversationAudit":
            self._flag(unit, [finding["kind"] for finding in verdict["findings"]])
            flagged = Measure(f"Flagged by {label}", share=True)
            results[flagged][unit.number] = bool(verdict["findings"])
        else:
            for measure, number in _numbers(label, verdict):
                results[measure][unit.number] = number

    def _flag(self, unit: Unit, kinds: list[str]) -> None:
        for kind in kinds:
            self.tagged["flag"][kind].add(unit.number)
            self.tagged["flag"]["any"].add(unit.number)

    def _blame(self, unit: Unit, stage: str, stored: str | None) -> None:
        """Record this stage's failure, or that it has none any more."""
        if earlier := self._causes.pop((unit.number, stage), None):
            del self.failures[earlier][unit.number]
            self.tagged["cause"][earlier.id].discard(unit.number)
        if stored:
            failure = Failure.model_validate_json(stored)
            cause = self._causes[unit.number, stage] = Cause(stage, failure.owner, failure.reason)
            self.failures[cause][unit.number] = failure.message
            self.tagged["cause"][cause.id].add(unit.number)


def _cell(unit: Unit) -> Cell:
    return unit.kind, unit.condition, unit.crs


def _numbers(label: str, verdict: dict[str, Any]) -> Iterator[tuple[Measure, float]]:
    for field, value in verdict.items():
        if isinstance(value, int | float):
            name = label if field == label else f"{label}.{field}"
            yield Measure(name, share=isinstance(value, bool)), value
