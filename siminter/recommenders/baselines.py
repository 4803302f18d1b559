"""The rankers that any other should beat."""

from collections.abc import Sequence

import numpy as np

from siminter.core.records import Turn
from siminter.recommenders.base import Ranker, Scores
from siminter.recommenders.training import Training


class Random(Ranker):
    """Every item ties, which leaves the choice to the seed of each conversation."""

    def learn(self, training: Training) -> None:
        pass

    def score(self, dialogues: Sequence[Sequence[Turn]]) -> Scores:
        return np.zeros((len(dialogues), len(self.catalog)), dtype=np.float32)


class Popularity(Ranker):
    """What the training users mention or like most, whatever is said."""

    def learn(self, training: Training) -> None:
        self.counts = training.counts

    def score(self, dialogues: Sequence[Sequence[Turn]]) -> Scores:
        return np.tile(self.counts, (len(dialogues), 1))
