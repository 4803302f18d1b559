"""Recommenders to measure the others against. They too see only discovered ratings."""

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field, PositiveInt
from scipy import sparse

from siminter.discovery.recommender import Positions, Recommender, Verdicts


class Random(Recommender):
    def score(self, users: Positions, items: Positions) -> ArrayLike:
        return np.ones(len(items), np.float32)  # equal scores fall in each user's random order


class Popularity(Recommender):
    """The items with the most discovered likes."""

    def score(self, users: Positions, items: Positions) -> ArrayLike:
        known = self.profiles.known
        return 1 + np.bincount(known.item[known.liked], minlength=len(self.profiles.items))[items]


class ItemKNN(Recommender):
    """The user's mean, plus their mean deviation on an item's neighbours by adjusted cosine."""

    class Options(Recommender.Options):
        upper: float = Field(0.7, ge=0, le=1)
        """An item is recommended above this predicted rating."""
        neighbours: PositiveInt = 40
        damping: float = Field(0.5, gt=0)
        """Added to an item's norm and to the sum of weights, so thin evidence counts less."""
        refit_every: PositiveInt = 10
        """Days between computations of the neighbours."""

    def begin_day(self, initial: Verdicts) -> None:
        if self.profiles.day % self.options.refit_every == 0:
            self._similarity = self._neighbours(self._deviations()[1].T.tocsr())
        self._table: tuple[np.ndarray, sparse.csr_array] | None = None

    def learn(self, outcomes: Verdicts) -> None:
        self._table = None

    def _deviations(self) -> tuple[np.ndarray, sparse.csr_array]:
        """Each user's mean, and their ratings less that mean. Someone unknown may like anything."""
        user, item, value, _ = self.profiles.known
        counts = np.bincount(user, minlength=self.profiles.users)
        means = np.where(counts, np.bincount(user, value, len(counts)) / counts.clip(1), 1)
        means = means.astype(np.float32)
        shape = self.profiles.ratings.shape
        return means, sparse.csr_array((value - means[user], (user, item)), shape)

    def _neighbours(self, by_item: sparse.csr_array) -> sparse.csr_array:
        """Column i holds item i's similarity to each of its neighbours."""
        norms = np.sqrt(by_item.power(2).sum(axis=1)) + np.float32(self.options.damping)
        unit = sparse.diags_array(1 / norms) @ by_item
        by_user, parts = unit.T.tocsr(), []
        for start in range(0, len(norms), 1024):
            part = unit[start : start + 1024] @ by_user
            for row in np.flatnonzero(np.diff(part.indptr)):
                span = slice(*part.indptr[row : row + 2])
                cosines = part.data[span]
                cosines[(cosines < 0) | (part.indices[span] == start + row)] = 0
                if (spare := len(cosines) - self.options.neighbours) > 0:
                    cosines[cosines < np.partition(cosines, spare)[spare]] = 0
            part.eliminate_zeros()
            parts.append(part.copy())  # the copy lets go of the room that the zeros took
        return sparse.vstack(parts).T.tocsr()

    def score(self, users: Positions, items: Positions) -> ArrayLike:
        means, deviations = self._table = self._table or self._deviations()
        own = deviations[users]
        rated = sparse.csr_array((np.ones_like(own.data), own.indices, own.indptr), own.shape)
        total, weight = ((part @ self._similarity).toarray()[:, items] for part in (own, rated))
        scores: ArrayLike = total / (weight + self.options.damping) + (
            means[users, None] - self.options.upper
        )
        return scores
