"""What a ranker may learn from."""

from collections.abc import Collection
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from siminter.data.dataset import Dataset


class Training:
    """A data set less its test split and the users in `without`, whichever role they had."""

    def __init__(self, dataset: Dataset, without: Collection[str] = ()) -> None:
        self._dataset, self._without = dataset, frozenset(without)
        self.dialogues = tuple(
            dialogue
            for dialogue in dataset.dialogues
            if dialogue.split == "train"
            and self._without.isdisjoint((dialogue.seeker, dialogue.recommender))
        )

    @cached_property
    def counts(self) -> NDArray[np.float32]:
        """For each item, the dialogues that mention it. `Item.popularity` counts everyone."""
        index = self._dataset.catalog.index
        mentioned = [
            index[item]
            for dialogue in self.dialogues
            for item in {item for turn in dialogue.turns for item in turn.items}
        ]
        return np.bincount(mentioned, minlength=len(index)).astype(np.float32)
