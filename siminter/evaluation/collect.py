"""One pass over a run's conversations, which leaves a few numbers for each user in each cell."""

import math
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations

import numpy as np

from siminter.core.records import Conversation
from siminter.evaluation.context import Context
from siminter.evaluation.judges import judges_of
from siminter.evaluation.results import Account, CellKey
from siminter.evaluation.statistics import Floats
from siminter.evaluation.track import Reading, Tally, Track
from siminter.evaluation.tracks import UNFINISHED, by_opening, by_user, select, tracks_of

MAIN, OTHER = ("", ""), ("audit", "other")
View = tuple[str, str]  # MAIN, OTHER (the audit filter the other way), or ("opening", its name)


class Readings:
    """Some of one track's measures in one cell, user by user."""

    def __init__(self, places: dict[str, int]) -> None:
        self.places = places  # of each measure, among the track's readings
        self.users = array("l")
        self.values = array("d")  # a row for each user
        self.missing: dict[str, Counter[str]] = defaultdict(Counter)  # by measure, then reason
        self.used = self.excluded = 0  # conversations
        self.tally: Tally = defaultdict(Counter)

    def add(self, user: int, readings: Sequence[Reading]) -> None:
        self.users.append(user)
        for name, place in self.places.items():
            if isinstance(reading := readings[place], str):
                self.missing[name][reading] += 1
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
        self._stores: dict[tuple[CellKey, Track, View], Readings] = {}
        self.examples: dict[tuple[CellKey, str], str] = {}  # the first conversation of each status
        self.failure_messages: dict[str, str] = {}
        self.confusions: dict[tuple[Track, Track], Tally] = {
            (a, b): defaultdict(Counter)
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
        roles = self.context.manifest.judges
        judges = {label for label, role in roles.items() if cell[0] not in role.absent}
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
                for key in filter(theirs.__contains__, ours):
                    confusion[key[0]][ours[key], theirs[key]] += 1

    def _measure(self, user: int, cell: CellKey, planned: Sequence[Conversation]) -> None:
        completed = sum(each.status == "completed" for each in planned)
        audited, openings = self.rules.audit_filter, len(self.context.manifest.openings)
        for track in self.tracks:
            views = {MAIN: (main := select(track, planned, audited))}
            if track in self._detailed:
                if self.auditors:
                    views[OTHER] = select(track, planned, not audited)
                if openings > 1 and not isinstance(main, str):
                    views |= {("opening", name): some for name, some in by_opening(main).items()}
            readings: Sequence[Reading] = ()
            for view, kept in views.items():
                store = self.store(cell, track, view)
                if isinstance(kept, str):
                    readings = [kept] * len(track.per_user)
                    store.excluded += 0 if kept == UNFINISHED else completed
                else:
                    if view != OTHER or kept != main:  # else the last readings hold
                        readings = track.read(kept, self.context, store.tally)
                    store.used += len(kept)
                    store.excluded += max(0, completed - len(kept))
                store.add(user, readings)

    def store(self, cell: CellKey, track: Track, view: View = MAIN) -> Readings:
        """The other views keep the headline metrics only."""
        found = self._stores.get(key := (cell, track, view))
        if found is None:
            names = enumerate(measure.name for measure in track.measures)
            places = {name: at for at, name in names if view == MAIN or name in self.headline}
            found = self._stores[key] = Readings(places)
        return found

    def column(self, cell: CellKey, metric: str, view: View = MAIN) -> Floats:
        """A value for every user of the run, in the same order in every cell, or NaN."""
        store = self.store(cell, self.track_of[metric], view)
        column = np.full(len(self.users), np.nan)
        column[store.users] = store.values[list(store.places).index(metric) :: len(store.places)]
        return column

    def per_user(self) -> Iterator[tuple[str | float, ...]]:
        """Rows of user, condition, CRS and each of `measures`, with NaN for a missing value."""
        users = list(self.users)
        for cell in self.cells:
            stores = [self.store(cell, track) for track in self.tracks]
            table = np.hstack([np.reshape(each.values, (-1, len(each.places))) for each in stores])
            for user, row in zip(stores[0].users, table, strict=True):
                yield (users[user], *cell, *row.tolist())


def _ordered(listed: Iterable[str], found: Sequence[str]) -> list[str]:
    return [label for label in dict.fromkeys([*listed, *found]) if label in found]
