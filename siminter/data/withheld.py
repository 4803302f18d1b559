"""What a simulated user is not told of the real one: reserved ratings, a target, hidden items."""

import random
from collections.abc import Set
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from siminter.core.catalog import Catalog
from siminter.core.hashing import seed_from
from siminter.core.history import History, Rating
from siminter.core.records import Turn
from siminter.data.dataset import Dataset
from siminter.data.ratings import DISLIKED, LIKED

PROBED = 3  # liked items, and as many disliked
STEPS = 4  # the ladder's suggestions, of which each step replaces one more

# The labels of the scripted CRSs that put a trial.
PROBE, OTHER_USER = "probe", "other_user"
LADDER = tuple(f"noise_{100 * step // STEPS}" for step in range(STEPS + 1))


def without(history: History, items: Set[str], catalog: Catalog) -> History:
    """The history with no rating of these items, and no turn that names one."""
    if not items:
        return history

    def others(ratings: tuple[Rating, ...]) -> tuple[Rating, ...]:
        return tuple(rating for rating in ratings if rating.item not in items)

    def silent(turn: Turn) -> bool:
        # People also type titles that the data set has not marked.
        return items.isdisjoint(turn.items) and items.isdisjoint(_typed(turn.text, catalog))

    dialogues = tuple(
        one.model_copy(
            update={"turns": tuple(filter(silent, one.turns)), "ratings": others(one.ratings)}
        )
        for one in history.dialogues
    )
    return History(user=history.user, ratings=others(history.ratings), dialogues=dialogues)


@lru_cache(maxsize=20_000)
def _typed(text: str, catalog: Catalog) -> tuple[str, ...]:
    return catalog.link(text)


def reserve(history: History, share: float, seed: int) -> set[str]:
    """This share of the likes, of the dislikes and of the middling grades, each rounded down."""
    kinds: dict[bool | None, list[str]] = {}
    for rating in history.ratings if share else ():
        if rating.liked is not None or rating.value is not None:
            kinds.setdefault(rating.liked, []).append(rating.item)
    for items in kinds.values():
        items.sort(key=lambda item: seed_from("reserve", seed, history.user, item))
    return {item for items in kinds.values() for item in items[: int(share * len(items))]}


def target_of(history: History, seed: int, opening: str) -> str | None:
    """The liked item that a CSHI user is after. It is the same for every CRS."""
    liked = (rating.item for rating in history.ratings if rating.liked)
    return min(
        liked, key=lambda item: seed_from("target", seed, history.user, opening, item), default=None
    )


class Trial(NamedTuple):
    """What one split offers one user. A part for which they have too few ratings is empty."""

    probe: tuple[str, ...]  # their own likes and dislikes, shuffled
    own: tuple[str, ...]  # their own likes: what a good recommender would suggest
    other: tuple[str, ...]  # another user's, drawn in the same way
    noise: tuple[str, ...]  # random items
    places: tuple[int, ...]  # the order in which noise replaces their own

    @property
    def hidden(self) -> set[str]:
        return {*self.probe, *self.own, *self.other, *self.noise}

    def step(self, replaced: int) -> tuple[str, ...]:
        pairs = zip(self.own, self.noise, self.places, strict=True)
        return tuple(noise if place < replaced else own for own, noise, place in pairs)


class Trials:
    """Fixed by the seed and the data, whichever users a study takes."""

    def __init__(self, dataset: Dataset, seed: int) -> None:
        self._ratings, self._items, self._seed = dataset.ratings, dataset.catalog.items, seed
        ratings = self._ratings
        likes, dislikes = (
            np.bincount(ratings.user[ratings.liked == kind], minlength=len(ratings.users))
            for kind in (LIKED, DISLIKED)
        )
        self._probed = (likes >= PROBED) & (dislikes >= PROBED)
        self._climbers = np.flatnonzero(likes > STEPS)  # one like is left to build a profile from

    def has_probe(self, user: str) -> bool:
        return bool(self._probed[self._ratings.index[user]])

    def has_ladder(self, user: str) -> bool:
        enough = len(self._climbers) > 1 and len(self._items) >= 2 * STEPS
        return enough and self._ratings.index[user] in self._climbers

    def of(self, user: str, split: int) -> Trial:
        draw = random.Random(seed_from("trial", self._seed, user, split))
        liked, disliked = (self._shuffled(user, kind, draw) for kind in (LIKED, DISLIKED))
        probe = liked[:PROBED] + disliked[:PROBED] if self.has_probe(user) else []
        draw.shuffle(probe)
        if not self.has_ladder(user):
            return Trial(tuple(probe), (), (), (), ())
        own, other = liked[:STEPS], user
        while other == user:
            other = self._ratings.users[self._climbers[draw.randrange(len(self._climbers))]]
        noise = [item.id for item in draw.sample(self._items, 2 * STEPS) if item.id not in own]
        return Trial(
            tuple(probe),
            tuple(own),
            tuple(self._shuffled(other, LIKED, draw)[:STEPS]),
            tuple(noise[:STEPS]),
            tuple(draw.sample(range(STEPS), STEPS)),
        )

    def _shuffled(self, user: str, kind: int, draw: random.Random) -> list[str]:
        rows = self._ratings.rows(user)
        positions = self._ratings.item[rows][self._ratings.liked[rows] == kind].tolist()
        drawn = draw.sample(positions, min(STEPS, len(positions)))
        return [self._items[position].id for position in drawn]
