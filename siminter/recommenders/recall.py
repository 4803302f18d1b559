"""Recall@k: how often the item that a real recommender named next is among a ranker's first k."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from siminter.core.history import Dialogue
from siminter.core.records import CRS
from siminter.recommenders.base import Ranker

CUTOFFS = (1, 10, 50)
_BATCH = 64


@dataclass(frozen=True)
class Recall:
    at: dict[int, float]  # by cutoff; empty when there is no target
    targets: int

    def figures(self) -> dict[str, float]:
        return {f"recall@{k}": value for k, value in self.at.items()} | {"targets": self.targets}


@dataclass(frozen=True)
class Recalls:
    fresh: Recall  # mentioned items are neither targets nor candidates
    with_repeats: Recall


def measure(ranker: Ranker, dialogues: Iterable[Dialogue]) -> Recalls:
    """Each distinct item in a recommender's turn is a target, given the turns before it."""
    cases = [
        (dialogue.turns[:number], turn)
        for dialogue in dialogues
        for number, turn in enumerate(dialogue.turns)
        if turn.speaker == CRS and turn.items
    ]
    fresh: list[tuple[int, int]] = []
    every: list[tuple[int, int]] = []
    for start in range(0, len(cases), _BATCH):
        batch = cases[start : start + _BATCH]
        scores = ranker.score([context for context, _ in batch])
        if np.isnan(scores).any():
            raise ValueError(f"{type(ranker).__name__} gave a score that is not a number")
        for row, (context, turn) in zip(scores, batch, strict=True):
            mentioned = set(ranker.positions(context))
            candidates = np.delete(row, list(mentioned))
            for target in set(ranker.positions([turn])):
                every.append(_place(row, row[target]))
                if target not in mentioned:
                    fresh.append(_place(candidates, row[target]))
    return Recalls(_summarise(fresh), _summarise(every))


def _place(scores: NDArray[np.float32], score: float) -> tuple[int, int]:
    return int(np.count_nonzero(scores > score)), int(np.count_nonzero(scores == score))


def _summarise(places: Sequence[tuple[int, int]]) -> Recall:
    """A target that ties with others counts as its chance of making the cut."""
    if not places:
        return Recall({}, 0)
    above, tied = np.array(places).T
    return Recall({k: float(np.clip((k - above) / tied, 0, 1).mean()) for k in CUTOFFS}, len(above))
