"""A ranker scores the whole catalog for a dialogue. It knows nothing of how a chat is carried."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from siminter.core import options
from siminter.core.catalog import Catalog
from siminter.core.records import Turn
from siminter.data.dataset import Dataset
from siminter.recommenders.training import Training

Scores = NDArray[np.float32]


class Ranker(ABC):
    class Options(options.Options):
        pass

    version: ClassVar[int] = 1  # raised when a built-in's code changes its results

    def __init__(self, options: Any, catalog: Catalog) -> None:
        self.options = options
        self.catalog = catalog

    def fit(self, dataset: Dataset, without: Collection[str] = ()) -> Self:
        """Learn from the training split, leaving out these users as seekers and as recommenders."""
        self.learn(Training(dataset, without))
        return self

    @abstractmethod
    def learn(self, training: Training) -> None: ...

    @abstractmethod
    def score(self, dialogues: Sequence[Sequence[Turn]]) -> Scores:
        """A row for each dialogue so far and a column for each of `catalog.items`.

        Mentions are read from `Turn.items`. Mentioned items are scored like any other, and a row
        does not depend on the rest of the batch.
        """

    def positions(self, turns: Sequence[Turn]) -> list[int]:
        """The columns of the items that these turns mention, in order and with repeats."""
        index = self.catalog.index
        return [index[item] for turn in turns for item in turn.items if item in index]


def best(scores: Scores, count: int, skip: Collection[int], seed: int) -> list[int]:
    """The columns of one row's highest scores, best first. The seed breaks ties."""
    skipped = list(set(skip))
    count = min(count, len(scores) - len(skipped))
    if count <= 0:
        return []
    # The peaks of a few stretches leave a short list. Partitioning the row is slow under ties.
    enough = count + len(skipped)
    stretch = max(1, len(scores) // (8 * enough))
    peaks = np.sort(np.maximum.reduceat(scores, np.arange(0, len(scores), stretch)))
    if np.isnan(peaks[-1]):
        raise ValueError("The ranker gave a score that is not a number")
    listed = scores >= peaks[-enough]
    listed[skipped] = False
    columns = np.flatnonzero(listed)
    bar = np.sort(values := scores[columns])[-count]
    above, tied = columns[values > bar], columns[values == bar]
    random = np.random.default_rng(seed)
    chosen = np.append(random.permutation(above), random.choice(tied, count - len(above), False))
    return [int(column) for column in chosen[np.argsort(-scores[chosen], kind="stable")]]
