"""Scores with intervals, from what a judge got right and wrong."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from siminter.evaluation.statistics import Floats, pearson

ALPHA = 0.05
DRAWS = 4000


@dataclass(frozen=True)
class Score:
    measure: str
    value: float | None
    low: float | None
    high: float | None
    n: int  # the labels or answers that it counts
    baseline: float | None = None
    missing: str = ""  # why it has no value


class Mark(NamedTuple):
    """One label, or one answer that has no label, and whether the two met."""

    group: str
    hit: bool
    kind: str = ""  # the label's class


def share(measure: str, marks: Iterable[Mark], baseline: float | None = None) -> Score:
    pooled = [mark._replace(kind="") for mark in marks]
    return replace(_score(measure, pooled, ("",), lambda rate: rate), baseline=baseline)


def balanced_accuracy(measure: str, marks: Iterable[Mark], classes: Sequence[str]) -> Score:
    """The mean of the classes' recalls. Any constant class scores 1 / classes."""
    score = _score(measure, list(marks), classes, lambda rate: rate)
    return replace(score, baseline=1 / len(classes))


def f1(measure: str, marks: Iterable[Mark]) -> Score:
    """2 TP / (2 TP + FP + FN), where every false positive and false negative is one miss."""
    pooled = [mark._replace(kind="") for mark in marks]
    return _score(measure, pooled, ("",), lambda rate: 2 * rate / (1 + rate))


def _score(
    measure: str, marks: Sequence[Mark], classes: Sequence[str], scale: Callable[[Floats], Floats]
) -> Score:
    """The Bayesian bootstrap over whole groups, with half a hit and half a miss added.

    For one class of independent marks, that is Jeffreys' interval. The plain bootstrap would give
    a perfect score on ten cases no width at all, and lose a rare class in some resamples.
    """
    groups = {group: row for row, group in enumerate(sorted({mark.group for mark in marks}))}
    counts = np.zeros((len(groups), len(classes), 2))
    for mark in marks:
        counts[groups[mark.group], classes.index(mark.kind), int(mark.hit)] += 1
    totals = counts.sum(axis=0)
    for name, total in zip(classes, totals.sum(axis=1), strict=True):
        if not total:
            why = f"no label is '{name}'" if marks else "nothing to count"
            return Score(measure, None, None, None, len(marks), missing=why)

    def statistic(tallies: Floats) -> Floats:
        return scale((tallies[..., 1] / tallies.sum(axis=-1)).mean(axis=-1))

    # Groups with the same counts share one weight, a sum of exponentials.
    patterns, times = np.unique(counts, axis=0, return_counts=True)
    random = np.random.default_rng(0)
    draws = np.tensordot(random.gamma(times, size=(DRAWS, len(times))), patterns, 1)
    draws += random.gamma(0.5, size=draws.shape)
    value = float(statistic(totals))
    low, high = np.quantile(statistic(draws), [ALPHA / 2, 1 - ALPHA / 2]).tolist()
    if len(groups) == 1:
        return Score(measure, value, None, None, len(marks))
    return Score(measure, value, min(low, value), max(high, value), len(marks))


def correlation(measure: str, labels: Sequence[float], answers: Sequence[float]) -> Score:
    """Pearson's r with Fisher's interval, over independent pairs."""
    n, r = len(labels), pearson(labels, answers)
    if r is None:
        why = "under three cases" if n < 3 else "one side is constant"
        return Score(measure, None, None, None, n, 0.0, why)
    if n == 3 or math.isclose(abs(r), 1):
        return Score(measure, r, None, None, n, 0.0)
    reach = NormalDist().inv_cdf(1 - ALPHA / 2) / math.sqrt(n - 3)
    low, high = (math.tanh(math.atanh(r) + side) for side in (-reach, reach))
    return Score(measure, r, low, high, n, 0.0)
