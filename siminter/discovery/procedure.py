"""The profile discovering procedure (Montaner, López and de la Rosa, ICEIS 2004)."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from siminter.discovery.features import Features
from siminter.discovery.measures import Measures, Tally, held_out_measures
from siminter.discovery.population import Split, items_of
from siminter.discovery.recommender import Positions, Profiles, Recommender, Verdicts

BLOCK = 2**19  # scores asked for at once: few enough to stay in the processor's cache


class Simulation:
    def __init__(self, split: Split, cls: type[Recommender], options: Any) -> None:
        people = split.people
        features = Features(people.items, split.procedure.attributes)
        self.split, self.tally = split, Tally(split.hidden, len(people.users), features)
        self.profiles = Profiles(len(people.users), people.items, features)
        self.recommender = cls(options, self.profiles, split.rng("recommender"))
        self._groups = _groups(split)
        keys = self._key(split.hidden.user, split.hidden.item)
        self._hidden, self._keys = split.hidden.where(keys.argsort()), np.sort(keys)

    def days(self) -> Iterator[list[Verdicts]]:
        """Simulate, and give each day's outcomes: every user's first offer, then their second..."""
        split, profiles = self.split, self.profiles
        for day in range(split.procedure.days):
            profiles.day = day
            profiles.joined[split.arrival == day] = day
            initial = split.initial.where(split.arrival[split.initial.user] == day)
            profiles.add(initial)
            self.recommender.begin_day(initial)

            offers = np.full((split.procedure.per_day, profiles.users), -1)
            for group in self._groups:
                group.offer(self.recommender, split.arrival <= day, offers)

            rounds = [self._validate(items) for items in offers if (items >= 0).any()]
            for outcomes in rounds:
                self.tally.add(outcomes)
                profiles.add(outcomes.rated)
                self.recommender.learn(outcomes)
            yield rounds

    def _key(self, users: Positions, items: Positions) -> Positions:
        return users * len(self.profiles.items) + items

    def _validate(self, offers: Positions) -> Verdicts:
        """Look each offer up in the real profile. Nothing is invented."""
        users = np.flatnonzero(offers >= 0)
        keys = self._key(users, offers[users])
        rows = self._keys.searchsorted(keys)
        rated = self._keys.searchsorted(keys, "right") > rows
        value, liked = np.full(len(users), np.nan, np.float32), np.zeros(len(users), bool)
        _, _, value[rated], liked[rated] = self._hidden.where(rows[rated])
        return Verdicts(users, offers[users], value, liked)

    def measures(self) -> Measures:
        """Each user's measures so far: NaN where one is undefined, or the user has yet to join."""
        found = self.tally.measures()
        present = self.split.arrival <= self.profiles.day
        if self.split.procedure.folds:
            held_out = self.split.held_out.where(present[self.split.held_out.user])
            found |= held_out_measures(held_out, self._predict(held_out), len(present))
        for name, values in self.recommender.counts().items():
            found.setdefault(name, np.asarray(values, float))
        return {name: np.where(present, values, np.nan) for name, values in found.items()}

    def _predict(self, pairs: Verdicts) -> NDArray[np.bool_]:
        """Whether the recommender would offer each item to its user."""
        predicted = np.zeros(len(pairs.user), bool)
        for group in self._groups:
            if len(rows := np.flatnonzero(np.isin(pairs.user, group.users))):
                users, down = np.unique(pairs.user[rows], return_inverse=True)
                items, across = np.unique(pairs.item[rows], return_inverse=True)
                for scores in self.recommender.sources(users, items):
                    predicted[rows] |= _defined(_checked(scores, users, items)[down, across]) > 0
        return predicted


class _Group:
    """Users who are scored together, with the items that each may still be offered."""

    def __init__(self, users: Positions, candidates: Sequence[Positions]) -> None:
        self.users = users
        self.items = np.flatnonzero(np.bincount(np.concatenate(candidates)))
        column = np.zeros(self.items.max(initial=0) + 1, np.min_scalar_type(len(self.items)))
        column[self.items] = np.arange(len(self.items))
        self.waiting = {user: column[own] for user, own in zip(users, candidates, strict=True)}

    def offer(self, recommender: Recommender, present: NDArray[np.bool_], out: Positions) -> None:
        users = np.array([user for user in self.users if present[user] and len(self.waiting[user])])
        if not len(users):
            return
        sources = recommender.sources(users.copy(), self.items.copy())
        tables = [_checked(scores, users, self.items) for scores in sources]
        for row, user in enumerate(users.tolist()):
            waiting = self.waiting[user]
            columns = waiting.astype(np.intp)
            if picks := _take_turns([table[row].take(columns) for table in tables], len(out)):
                out[: len(picks), user] = self.items[waiting[picks]]
                for pick in sorted(picks, reverse=True):
                    waiting = np.concatenate((waiting[:pick], waiting[pick + 1 :]))
                self.waiting[user] = waiting


def _take_turns(sources: list[NDArray[Any]], most: int) -> list[int]:
    """Each source in turn gives its best position, until none has a score above 0."""
    picks: list[int] = []
    while sources and len(picks) < most:
        scores = sources.pop(0)
        best = int(scores.argmax())  # the first of equals, or the first NaN
        if scores[best] > 0:
            picks.append(best)
            sources.append(scores)
            for other in sources:
                other[best] = 0
        elif scores[best] != scores[best]:
            _defined(scores)
    return picks


def _groups(split: Split) -> list[_Group]:
    people = split.people
    users = np.argsort(split.arrival, kind="stable")
    if split.procedure.candidates == "rated":
        # Those who rated little then share a short list of items.
        users = np.argsort([len(items_of(split.hidden, u)) for u in range(len(users))], stable=True)
    size = max(1, BLOCK // len(people.items))
    groups = (users[start : start + size] for start in range(0, len(users), size))
    return [_Group(some, [split.candidates(user) for user in some.tolist()]) for some in groups]


def _checked(scores: ArrayLike, users: Positions, items: Positions) -> NDArray[Any]:
    scores, shape = np.asarray(scores), (len(users), len(items))
    if scores.shape not in (shape, shape[1:]) or scores.dtype.kind not in "biuf":
        raise ValueError(
            f"score() should return numbers of shape {shape} or {shape[1:]}, for users x items, "
            f"and returned {scores.dtype} of shape {scores.shape}."
        )
    return np.broadcast_to(scores, shape)


def _defined(scores: NDArray[Any]) -> NDArray[Any]:
    if np.isnan(scores).any():
        raise ValueError("score() returned NaN. Give 0 to an item that should not be offered.")
    return scores
