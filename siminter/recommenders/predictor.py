"""What one person would make of the items that they have not rated."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from siminter.core.history import Rating
from siminter.data.dataset import Dataset
from siminter.data.ratings import LIKED
from siminter.recommenders.features import Matrix, indicators, unit

Floats = NDArray[np.float64]

MAX_RATINGS = 300_000  # of other people; on larger data, a fixed sample of users is consulted
MAX_OWN = 600  # the latest of a person's own ratings
ONE_SIDED = 0.85  # with this share of likes, a rating says little but that the item came up


class Weights(NamedTuple):
    """Of each kind of likeness between two items. docs/validity.md says how they were chosen."""

    grades: float  # the same people rate both above their means
    raters: float  # the same people rate both at all
    genres: float
    facts: float
    years: float
    standing: float  # a like mean and popularity
    quantile: float  # of the person's scores over the catalog, above which they accept


GRADED = Weights(0.3, 0.3, 0.15, 0.1, 0.05, 0.05, 0.7)
LIKES = Weights(0, 10, 2, 26, 0.4, 1, 0.85)


class Others:
    """What everyone but one person says of each item, in catalog order."""

    def __init__(self, user: Any, item: Any, value: Any, size: int) -> None:
        self._user, self._item, self._size = user, item, size
        self.mean = float(value.mean()) if len(value) else 0.5
        self.counts = np.bincount(item, minlength=size)
        self.item_means = (np.bincount(item, value, size) + self.mean) / (self.counts + 1)
        self.bias, rest = np.zeros(size), value - self.mean
        for _ in range(2):  # each side's bias, given the other's
            generous = np.bincount(user, rest - self.bias[item]) / (np.bincount(user) + 3)
            self.bias = np.bincount(item, rest - generous[user], size) / (self.counts + 3)
        self.grades = self._rows(rest - generous[user] - self.bias[item], 0.15)
        self.raters = self._rows(1 / np.sqrt(np.log(2 + np.bincount(user)))[user], 0.5)
        self.popularity = np.log(self.counts + 0.5)

    @cached_property
    def standing(self) -> Matrix:
        return sparse.csr_array(np.column_stack([10 * self.bias, self.popularity / 5]))

    def _rows(self, values: Floats, shrinkage: float) -> Matrix:
        """A row for each item, which nears length 1 as its ratings grow in number."""
        lengths = np.sqrt(np.bincount(self._item, values**2, self._size) + shrinkage)
        starts = np.append(0, self.counts.cumsum())
        shape = self._size, int(self._user.max(initial=0)) + 1
        return sparse.csr_array((values / lengths[self._item], self._user, starts), shape)


class Predictor:
    """Of the person it knows the ratings that it is handed, and never their row in the data.

    With grades, it is kernel ridge regression on the person's own. With nearly all likes, it
    tells liked from unmentioned, by popularity and likeness to their likes.
    """

    def __init__(self, dataset: Dataset) -> None:
        self._catalog, self._ratings = dataset.catalog, (ratings := dataset.ratings)
        self.graded = bool(np.mean(ratings.liked == LIKED) < ONE_SIDED)
        self.weights = GRADED if self.graded else LIKES
        self._stride = -(-len(ratings) // MAX_RATINGS)
        rows = np.flatnonzero(ratings.user % self._stride == 0)
        self._rows = rows[np.argsort(ratings.item[rows], kind="stable")]

    def others(self, user: str) -> Others:
        if (position := self._ratings.index[user]) % self._stride:
            return self._consulted
        return self._of(self._rows[self._ratings.user[self._rows] != position])

    @cached_property
    def _consulted(self) -> Others:
        """The whole sample, which is the same for everyone outside it."""
        return self._of(self._rows)

    def _of(self, rows: NDArray[np.intp]) -> Others:
        ratings = self._ratings
        user, value = ratings.user[rows] // self._stride, ratings.value[rows].astype(float)
        return Others(user, ratings.item[rows], value, len(self._catalog))

    def scores(self, others: Others, ratings: Sequence[Rating]) -> Floats:
        """A score for each item of the catalog."""
        weights, (own, values) = self.weights, self._own(ratings)
        kinds = [others.grades, others.raters, *self._content]
        kinds += [others.standing] if self.graded else []
        blocks = [(w, rows, rows[own]) for w, rows in zip(weights, kinds, strict=False) if w]
        if self.graded:
            prior = others.mean + 0.8 * others.bias + others.popularity / 80
            kernel = sum(w * (rated @ rated.T).toarray() for w, _, rated in blocks)
            # The constant is the person's own bias.
            pull = np.linalg.solve(kernel + 1 + np.eye(len(own)), values - prior[own])
            prior = prior + pull.sum()
        else:
            prior = weights.standing * others.popularity
            pull = (2 * values - 1) / np.sqrt(len(own) or 1)
        return prior + sum(w * (rows @ (pull @ rated)) for w, rows, rated in blocks)  # type: ignore[no-any-return]

    def neighbours(self, others: Others, ratings: Sequence[Rating], items: Any) -> Floats:
        """The textbook baseline, item-kNN on residuals (Koren, 2010), above the person's mean."""
        own, values = self._own(ratings)
        rest = values - others.mean - others.bias[own]
        rest -= rest.sum() / (len(own) + 3)
        alike = (others.grades[items] @ others.grades[own].T).toarray().clip(0)
        return others.bias[items] + alike @ rest / (alike.sum(1) + 1)  # type: ignore[no-any-return]

    def _own(self, ratings: Sequence[Rating]) -> tuple[NDArray[np.intp], Floats]:
        known = [r for r in ratings if r.liked is not None or r.value is not None][-MAX_OWN:]
        positions = np.array([self._catalog.index[r.item] for r in known], np.intp)
        return positions, np.array([r.liked if r.value is None else r.value for r in known], float)

    @cached_property
    def _content(self) -> list[Matrix]:
        """Genres, other facts and periods, as rows of length 1."""
        items = self._catalog.items
        kinds: tuple[list[Sequence[object]], ...] = (
            [item.genres for item in items],
            [[value for values in item.facts.values() for value in values] for item in items],
            [
                [(n, (item.year + n) // 12) for n in (0, 4, 8)] if item.year else []
                for item in items
            ],
        )
        blocks = []
        for rows in kinds:
            columns: dict[object, int] = {}
            numbered = [[columns.setdefault(one, len(columns)) for one in row] for row in rows]
            blocks.append(unit(indicators(numbered, len(columns) or 1)))
        return blocks
