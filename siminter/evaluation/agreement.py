"""How far raters agree. Labels are numbered from 0, and what is undefined is None."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

# For each item, each rater's label, or None where they gave none.
Votes = Sequence[Sequence[int | None]]


def weighted_kappa(pairs: Votes, classes: int) -> float | None:
    """Cohen's kappa with quadratic weights, over the items that both of two raters labelled."""
    seen = np.zeros((classes, classes))
    for first, second in pairs:
        if first is not None and second is not None:
            seen[first, second] += 1
    steps = np.arange(classes)
    weights = np.subtract.outer(steps, steps) ** 2
    by_chance = (weights * np.outer(seen.sum(axis=1), seen.sum(axis=0))).sum()
    return float(1 - (weights * seen).sum() * seen.sum() / by_chance) if by_chance else None


def fleiss_kappa(votes: Votes, classes: int) -> float | None:
    """(observed - chance) / (1 - chance), where chance is the sum of squared label shares."""
    counts = _counts(votes, classes)
    return _beyond(counts, (_shares(counts) ** 2).sum()) if len(counts) else None


def gwet_ac1(votes: Votes, classes: int) -> float | None:
    """The same with chance = sum p(1 - p) / (classes - 1), which survives one dominant label."""
    counts = _counts(votes, classes)
    if not len(counts):
        return None
    shares = _shares(counts)
    return _beyond(counts, (shares * (1 - shares)).sum() / (classes - 1))


def unanimity(votes: Votes, classes: int) -> float | None:
    """The share of items on which all who rated them gave one label."""
    counts = _counts(votes, classes)
    return float((counts.max(axis=1) == counts.sum(axis=1)).mean()) if len(counts) else None


def majority(labels: Sequence[int | None]) -> int | None:
    """The label with more than half of the votes cast."""
    cast = [label for label in labels if label is not None]
    return next((label for label in cast if 2 * cast.count(label) > len(cast)), None)


def _counts(votes: Votes, classes: int) -> NDArray[np.float64]:
    """Votes by item and label, for the items with at least two: one vote cannot agree."""
    rows = [[labels.count(label) for label in range(classes)] for labels in votes]
    return np.array([row for row in rows if sum(row) > 1], dtype=np.float64)


def _shares(counts: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.asarray((counts / counts.sum(axis=1, keepdims=True)).mean(axis=0))


def _beyond(counts: NDArray[np.float64], chance: float) -> float | None:
    raters = counts.sum(axis=1)
    observed = ((counts * (counts - 1)).sum(axis=1) / (raters * (raters - 1))).mean()
    return float((observed - chance) / (1 - chance)) if chance < 1 else None
