"""The state of a whole run, for the page and the terminal alike."""

import time
from collections import Counter
from itertools import islice
from typing import Literal

from siminter.core.records import Record
from siminter.store.manifest import EndpointState
from siminter.store.progress import STALE_SECONDS
from siminter.viewer.ledger import SUCCESS, Measure
from siminter.viewer.queries import Unit
from siminter.viewer.run import Run

EXAMPLES = 3


class Progress(Record):
    planned: int
    running: int
    completed: int
    failed: int


class Status(Record):
    state: Literal["starting", "running", "finished", "stopped", "killed"]
    progress: dict[str, Progress] = {}  # by kind of unit
    waiting: tuple[str, ...] = ()  # what holds the work back, or why it stopped
    seconds: float | None = None  # since the launch
    seconds_left: float | None = None


class Result(Record):
    """A mean over the conversations judged so far. The report averages over users."""

    name: str
    share: bool
    mean: float
    n: int

    def __str__(self) -> str:
        return f"{self.mean:.0%}" if self.share else f"{self.mean:.2f}"


class Cell(Record):
    condition: str
    crs: str
    progress: Progress
    results: tuple[Result, ...]


class Spend(Record):
    calls: int
    tokens: int
    usd: float  # for the models whose price is known
    unpriced: tuple[str, ...]
    budget_usd: float | None
    budget_tokens: int | None


class FailureGroup(Record):
    cause: str
    stage: str
    owner: str
    reason: str
    count: int
    message: str  # the latest
    examples: tuple[Unit, ...]


class Overview(Record):
    kind: str
    conditions: tuple[str, ...]
    crs: tuple[str, ...]
    cells: tuple[Cell, ...]
    spend: Spend
    endpoints: tuple[EndpointState, ...]
    failures: tuple[FailureGroup, ...]
    caveats: tuple[str, ...]


def status(run: Run | None) -> Status:
    if run is None:
        return Status(state="starting", waiting=("The study is being planned.",))
    pulse = run.queries.pulse()
    live = pulse is not None and pulse.state == "running"
    killed = pulse is not None and live and time.time() - pulse.time > STALE_SECONDS
    kinds: dict[str, Counter[str]] = {}
    for (kind, *_), counts in run.ledger.counts.items():
        kinds.setdefault(kind, Counter()).update(counts)
    progress = {kind: _progress(counts, live and not killed) for kind, counts in kinds.items()}
    if pulse is None:
        done = all(p.completed + p.failed == p.planned for p in progress.values())
        return Status(state="finished" if done else "starting", progress=progress)
    waiting = pulse.reasons
    if killed:
        waiting = ("The run has gone silent. If it was killed, the same command resumes it.",)
    elif live:
        waiting += tuple(
            f"Calls to {e.name} are waiting ({e.waiting})." for e in pulse.endpoints if e.waiting
        )
    return Status(
        state="killed" if killed else pulse.state,
        progress=progress,
        waiting=waiting,
        seconds=pulse.time - pulse.started,
        seconds_left=pulse.seconds_left if live and not killed else None,
    )


def _progress(counts: Counter[str], live: bool) -> Progress:
    return Progress(
        planned=counts.total(),
        running=counts["running"] if live else 0,
        completed=counts["completed"],
        failed=counts["failed"],
    )


def overview(run: Run) -> Overview:
    ledger, manifest, pulse = run.ledger, run.queries.manifest, run.queries.pulse()
    live = status(run).state == "running"
    usage = run.queries.usage()
    cells = [
        Cell(
            condition=cell[1],
            crs=cell[2],
            progress=_progress(counts, live),
            results=_results(ledger.results[cell]),
        )
        for cell, counts in ledger.counts.items()
        if cell[0] in ("conversation", "discovery")
    ]
    failures = [
        FailureGroup(
            cause=cause.id,
            **cause._asdict(),
            count=len(units),
            message=next(reversed(units.values())),
            examples=tuple(ledger.units[unit] for unit in islice(reversed(units), EXAMPLES)),
        )
        for cause, units in ledger.failures.items()
        if units
    ]
    models = manifest.models.values()
    caveats = {
        "A fake endpoint gave the replies": any(model.fake for model in models),
        "A small demonstration model gave the replies": any(model.small for model in models),
        "The data is synthetic": manifest.data.synthetic,
    }
    return Overview(
        kind=manifest.kind,
        conditions=tuple(manifest.conditions or {cell.condition: None for cell in cells}),
        crs=tuple(manifest.crs or {cell.crs: None for cell in cells}),
        cells=tuple(cells),
        spend=Spend(
            calls=sum(row.calls for row in usage),
            tokens=sum(row.prompt_tokens + row.completion_tokens for row in usage),
            usd=sum(row.cost for row in usage if row.cost is not None),
            unpriced=tuple(sorted({row.model for row in usage if row.cost is None})),
            budget_usd=pulse.budget_usd if pulse else None,
            budget_tokens=pulse.budget_tokens if pulse else None,
        ),
        endpoints=pulse.endpoints if pulse else (),
        failures=tuple(sorted(failures, key=lambda group: -group.count)),
        caveats=tuple(caveat for caveat, holds in caveats.items() if holds),
    )


def _results(measures: dict[Measure, dict[int, float]]) -> tuple[Result, ...]:
    return tuple(
        Result(**measure._asdict(), mean=sum(values.values()) / len(values), n=len(values))
        for measure, values in sorted(
            measures.items(), key=lambda entry: (entry[0] != SUCCESS, entry[0])
        )
    )
