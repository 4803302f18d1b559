"""What a ranker may learn from."""

from collections.abc import Collection
from functools import cache, cached_property

import numpy as np
from numpy.typing import NDArray

from siminter.core.history import Dialogue
from siminter.core.records import CRS, USER, Turn
from siminter.data.dataset import Dataset
from siminter.data.ratings import LIKED

SESSION = 8  # consecutive likes that stand in for one dialogue
MAX_SESSIONS = 10_000  # a sample that keeps fitting quick on millions of ratings


class Training:
    """A data set less its test split and the users in `without`, whichever role they had.

    Ratings count only for users who never were a seeker: the others' come from their dialogues,
    test dialogues included.
    """

    def __init__(self, dataset: Dataset, without: Collection[str] = ()) -> None:
        self._catalog, self._ratings, without = dataset.catalog, dataset.ratings, set(without)
        self._spoken = [
            dialogue
            for dialogue in dataset.dialogues
            if dialogue.split == "train"
            and without.isdisjoint((dialogue.seeker, dialogue.recommender))
        ]
        without.update(dialogue.seeker for dialogue in dataset.dialogues)
        self._raters = np.array([user not in without for user in self._ratings.users], dtype=bool)

    @cached_property
    def users(self) -> frozenset[str]:
        """Everyone whose words or ratings are in here."""
        raters = (self._ratings.users[position] for position in np.flatnonzero(self._raters))
        return frozenset(raters).union(*((d.seeker, d.recommender) for d in self._spoken))

    @cached_property
    def likes(self) -> NDArray[np.intp]:
        """The rows of `dataset.ratings` that hold these raters' likes."""
        return np.flatnonzero(self._raters[self._ratings.user] & (self._ratings.liked == LIKED))

    @cached_property
    def counts(self) -> NDArray[np.float32]:
        """For each item, the dialogues that mention it and the raters who like it.

        Use this and not `Item.popularity`, which counts everyone.
        """
        index = self._catalog.index
        mentioned = [
            index[item]
            for dialogue in self._spoken
            for item in {item for turn in dialogue.turns for item in turn.items}
        ]
        every = np.append(self._ratings.item[self.likes], np.array(mentioned, dtype=np.int32))
        return np.bincount(every, minlength=len(index)).astype(np.float32)

    @cached_property
    def dialogues(self) -> tuple[Dialogue, ...]:
        """Runs of likes worded as dialogues, and then the real ones in the data set's order."""
        user, item = self._ratings.user[self.likes], self._ratings.item[self.likes]
        firsts = np.flatnonzero(np.diff(user, prepend=-1))
        ends = np.flatnonzero(np.diff(user, append=-1)) + 1
        runs = np.append(np.flatnonzero(np.arange(len(user)) % SESSION == 0), firsts)
        drawn = np.random.default_rng(0).permutation(np.unique(runs))[:MAX_SESSIONS]
        stops = np.minimum(drawn + SESSION, ends[np.searchsorted(ends, drawn, "right")])

        @cache
        def turn(position: int, by_crs: int) -> Turn:
            liked = self._catalog.items[position]
            text = f"You might like {liked.name}." if by_crs else f"I liked {liked.name}."
            return Turn(speaker=CRS if by_crs else USER, text=text, items=(liked.id,))

        def session(start: int, stop: int) -> Dialogue:
            rater, liked = self._ratings.users[user[start]], item[start:stop].tolist()
            turns = tuple(turn(position, number % 2) for number, position in enumerate(liked))
            return Dialogue(id=f"likes-{start}", seeker=rater, recommender=rater, turns=turns)

        return (*map(session, drawn.tolist(), stops.tolist()), *self._spoken)
