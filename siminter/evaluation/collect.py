"""One pass over a run's conversations, which leaves a few numbers for each user in each cell."""

import math
from array import array
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations

import numpy as np

from siminter.core.records import Conversation
from siminter.evaluation.context import Context
from siminter.evaluation.results import Account, CellKey
from siminter.evaluation.statistics import Floats
from siminter.evaluation.track import Reading, Tally, Track
from siminter.evaluation.tracks import (
    UNFINISHED,
    by_opening,
    by_user,
    judges_of,
    select,
    tracks_of,
)

MAIN, OTHER = ("", ""), ("audit", "other")
View = tuple[str, str]  # MAIN, OTHER (the audit filter the other way), or ("opening", its name)


@dataclass
class Readings:
    """One track's readings in one cell."""

    names: list[str]
    users: "array[int]" = field(default_factory=lambda: array("l"))
    values: "array[float]" = field(default_factory=lambda: array("d"))  # a row for each user
    missing: Counter[tuple[str, str]] = field(default_factory=Counter)  # by name and reason
    used: int = 0  # conversations
    excluded: int = 0
    tally: Tally = field(default_factory=lambda: defaultdict(Counter))

    def add(self, user: int, readings: Sequence[Reading]) -> None:
        self.users.append(user)
        for name, reading in zip(self.names, readings, strict=True):
            if isinstance(reading, str):
                self.missing[name, reading] += 1
                reading = math.nan
            self.values.append(reading)


class Collected:
    def __init__(self, context: Context) -> None:
        self.context, self.rules = context, context.rules
        self.tracks = tracks_of(context.manifest, context.attached.plugins)
        self.auditors = judges_of(context.manifest, "ConversationAudit")
        self.measures = {each.name: each for track in self.tracks for each in track.measures}
        self.track_of = {each.name: track for track in self.tracks for each in track.measures}
        self.primary = [name for name in dict.fromkeys(self.rules.primary) if name in self.measures]
        # The primary metrics, and the same from every other judge.
        bases = {self.measures[name].base for name in self.primary}
        self.headline = [name for name, each in self.measures.items() if each.base in bases]
        self.users: dict[str, int] = {}
        self.accounts: dict[CellKey, Account] = {}
        self.readings: dict[tuple[CellKey, Track, View], Readings] = {}
        self.examples: dict[tuple[CellKey, str], str] = {}  # the first conversation of each status
        self.failure_messages: dict[str, str] = {}
        self.confusions: dict[tuple[Track, Track], Counter[tuple[Hashable, Hashable]]] = {
            (a, b): Counter()
            for a, b in combinations(self.tracks, 2)
            if a.judge and b.judge and a.kind == b.kind
        }
        self._detailed = {self.track_of[name] for name in self.headline}
        for user, cells in by_user(context.reader):
            if user in self.users:
                raise ValueError(f"The plan does not keep the conversations of {user} together.")
            place = self.users[user] = len(self.users)
            for cell, planned in cells.items():
                self._account(cell, planned)
                self._measure(place, cell, planned)
        self.conditions = _ordered(context.manifest.conditions, [cell[0] for cell in self.accounts])
        self.crs = _ordered(context.manifest.crs, [cell[1] for cell in self.accounts])
        grid = ((condition, crs) for condition in self.conditions for crs in self.crs)
        self.cells = [cell for cell in grid if cell in self.accounts]

    def _account(self, cell: CellKey, planned: Sequence[Conversation]) -> None:
        account = self.accounts.get(cell) or self.accounts.setdefault(cell, Account(*cell))
        account.users += 1
        account.planned += len(planned)
        judges = self.context.manifest.judges.keys()
        for each in planned:
            self.examples.setdefault((cell, each.status), each.id)
            account.restarted += each.restarts > 0
            if each.status == "completed":
                account.completed += 1
                account.end_reasons[each.end_reason or "unknown"] += 1
                account.unjudged += not judges <= (each.verdicts | each.judge_failures).keys()
                self._judged(account, each)
            elif each.status == "failed" and each.failure:
                account.failed += 1
                account.failures[cause := f"{each.failure.owner}: {each.failure.reason}"] += 1
                self.failure_messages.setdefault(cause, each.failure.message)
            else:
                account.pending += 1

    def _judged(self, account: Account, conversation: Conversation) -> None:
        verdicts = conversation.verdicts
        for judge, failure in conversation.judge_failures.items():
            account.judge_failures[cause := f"judge {judge}: {failure.reason}"] += 1
            self.failure_messages.setdefault(cause, failure.message)
        for judge in self.auditors:
            if judge in verdicts and verdicts[judge]["verdict"] == "REJECT":
                account.audit_rejected[judge] += 1
        for (a, b), confusion in self.confusions.items():
            if a.judge in verdicts and b.judge in verdicts:
                ours, theirs = a.labels(conversation), b.labels(conversation)
                confusion.update((ours[key], theirs[key]) for key in ours if key in theirs)

    def _measure(self, user: int, cell: CellKey, planned: Sequence[Conversation]) -> None:
        completed = sum(each.status == "completed" for each in planned)

        def read(
            view: View, kept: list[Conversation] | str, known: Sequence[Reading] = ()
        ) -> Sequence[Reading]:
            key = (cell, track, view)
            if key not in self.readings:
                self.readings[key] = Readings([each.name for each in track.measures])
            store = self.readings[key]
            if isinstance(kept, str):
                values: Sequence[Reading] = [kept] * len(store.names)
                store.excluded += 0 if kept is UNFINISHED else completed
            else:
                values = known or track.read(kept, self.context, store.tally)
                store.used += len(kept)
                store.excluded += max(0, completed - len(kept))
            store.add(user, values)
            return values

        for track in self.tracks:
            kept = select(track, planned, self.rules.audit_filter)
            values = read(MAIN, kept)
            if track in self._detailed:
                if self.auditors:
                    other = select(track, planned, not self.rules.audit_filter)
                    read(OTHER, other, values if other == kept else ())
                if len(self.context.manifest.openings) > 1 and not isinstance(kept, str):
                    for opening, some in by_opening(kept).items():
                        read(("opening", opening), some)

    def find(self, cell: CellKey, metric: str, view: View = MAIN) -> Readings:
        return self.readings.get((cell, self.track_of[metric], view)) or Readings([metric])

    def column(self, cell: CellKey, metric: str, view: View = MAIN) -> Floats:
        """A value for every user of the run, in the same order in every cell, or NaN."""
        found = self.find(cell, metric, view)
        column = np.full(len(self.users), np.nan)
        column[found.users] = found.values[found.names.index(metric) :: len(found.names)]
        return column

    def per_user(self) -> Iterator[tuple[str | float, ...]]:
        """Rows of user, condition, CRS and each of `measures`, with NaN for a missing value."""
        users = list(self.users)
        for cell in self.cells:
            stores = [self.readings[cell, track, MAIN] for track in self.tracks]
            table = np.hstack([np.reshape(each.values, (-1, len(each.names))) for each in stores])
            for user, row in zip(stores[0].users, table, strict=True):
                yield (users[user], *cell, *row.tolist())


def _ordered(listed: Iterable[str], found: Sequence[str]) -> list[str]:
    return [label for label in dict.fromkeys([*listed, *found]) if label in found]
