"""Statistics over users. A sample has one value a user, and NaN where a user has none.

`estimates` and `paired` take many samples at once, because samples of one size share their
resamples and a whole report's bootstrap is then a few matrix products.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from statistics import NormalDist
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import special  # scipy.stats takes longer to import than a small report to build

Floats = NDArray[np.float64]
K = TypeVar("K", bound=Hashable)

RESAMPLES = 2000
POWER = 0.8
_BLOCK = 2**20  # numbers held at once
_quantile = NormalDist().inv_cdf
_NOISE = 1e-12  # relative: 0.3 - 0.2 and 0.2 - 0.1 are the same difference


class Estimate(NamedTuple):
    """A mean with its interval. No user gives no mean, and one gives no interval."""

    mean: float | None
    low: float | None
    high: float | None
    n: int


class Paired(NamedTuple):
    """a - b, over the users who have both."""

    delta: float | None
    low: float | None
    high: float | None
    n: int
    mean_a: float | None = None
    mean_b: float | None = None
    dz: float | None = None  # None when every user differs by the same amount
    p: float | None = None
    wins: int = 0
    ties: int = 0
    losses: int = 0


def estimates(samples: Iterable[ArrayLike], alpha: float = 0.05, seed: int = 0) -> list[Estimate]:
    """Means with bootstrap intervals, each a function of its own sample and the seed alone."""
    arrays = [np.asarray(sample, float) for sample in samples]
    found = [Estimate(None, None, None, 0)] * len(arrays)
    for places, rows in _by_size(len(arrays), lambda i: arrays[i][~np.isnan(arrays[i])]):
        columns = (rows.mean(axis=1).tolist(), *_intervals(rows, alpha, seed))
        for place, mean, low, high in zip(places, *columns, strict=True):
            found[place] = Estimate(mean, low, high, rows.shape[1])
    return found


def paired(
    pairs: Iterable[tuple[ArrayLike, ArrayLike]], alpha: float = 0.05, seed: int = 0
) -> list[Paired]:
    """Two-sided paired t-tests, with dz = mean / sd of the differences.

    Where all differences are equal, t does not exist, and p is the exact sign test's.
    """
    arrays = [(np.asarray(a, float), np.asarray(b, float)) for a, b in pairs]

    def both(place: int) -> Floats:
        a, b = arrays[place]
        kept = ~np.isnan(a - b)
        return np.array([a[kept], b[kept]])

    found = [Paired(None, None, None, 0)] * len(arrays)
    for places, sides in _by_size(len(arrays), both):
        n = sides.shape[2]
        noise = _NOISE * np.abs(sides).max(axis=(1, 2))
        rows = sides[:, 0] - sides[:, 1]
        rows[np.abs(rows) <= noise[:, None]] = 0
        delta = rows.mean(axis=1)
        varies = np.ptp(rows, axis=1) > noise
        dz = np.full(len(rows), np.nan)
        if varies.any():
            dz[varies] = delta[varies] / rows[varies].std(axis=1, ddof=1)
        t_test = 2 * special.stdtr(n - 1, -np.abs(dz) * math.sqrt(n))
        p = np.where(varies, t_test, np.where(delta == 0, 1.0, 0.5 ** (n - 1)))
        columns = (
            delta.tolist(),
            *_intervals(rows, alpha, seed),
            [n] * len(rows),
            *sides.mean(axis=2).T.tolist(),
            [None if math.isnan(value) else value for value in dz.tolist()],
            p.tolist() if n > 1 else [None] * len(rows),
            *(side.sum(axis=1).tolist() for side in (rows > 0, rows == 0, rows < 0)),
        )
        for place, values in zip(places, zip(*columns, strict=True), strict=True):
            found[place] = Paired(*values)
    return found


def _by_size(count: int, sample: Callable[[int], Floats]) -> Iterator[tuple[list[int], Floats]]:
    """Stacks of samples of one size, with their places. A sample is made when it is needed."""
    groups = defaultdict(list)
    for place in range(count):
        groups[sample(place).shape[-1]].append(place)
    groups.pop(0, None)
    for n, places in groups.items():
        step = max(1, _BLOCK // max(n, RESAMPLES))
        for start in range(0, len(places), step):
            some = places[start : start + step]
            yield some, np.array([sample(place) for place in some])


def _intervals(rows: Floats, alpha: float, seed: int) -> list[list[float | None]]:
    """The lows and highs of the expanded percentile interval (Hesterberg, 2015).

    The plain percentile interval is too narrow for few users, so this one takes wider
    percentiles, by the ratio of a t interval's width to the bootstrap's. Where even the whole
    range of the sample would cover too seldom (five users or fewer at 95%), it is the t interval.
    """
    count, n = rows.shape
    if n == 1:
        return [[None] * count] * 2
    t = -special.stdtrit(n - 1, alpha / 2)
    if 0.5 ** (n - 1) > alpha:
        reach = t * rows.std(axis=1, ddof=1) / math.sqrt(n)
        return [(rows.mean(axis=1) + side * reach).tolist() for side in (-1, 1)]
    generator = np.random.default_rng([abs(seed), n])
    centre = rows.mean(axis=1)
    centred = rows - centre[:, None]  # so that a constant sample's interval is exactly its mean
    means = np.empty((count, RESAMPLES))
    step = max(1, _BLOCK // 8 // n)
    for start in range(0, RESAMPLES, step):
        draws = min(step, RESAMPLES - start)
        picks = generator.integers(n, size=(draws, n)) + n * np.arange(draws)[:, None]
        weights = np.bincount(picks.ravel(), minlength=draws * n).reshape(draws, n) / n
        means[:, start : start + draws] = centred @ weights.T
    means.sort(axis=1)
    tail = special.ndtr(-t * math.sqrt(n / (n - 1)))
    place = int(tail * RESAMPLES)
    return [(means[:, side] + centre).tolist() for side in (place, -1 - place)]


def holm(p_values: Sequence[float | None]) -> list[float | None]:
    """Holm's adjusted p-values. A test that could not be made is not in the family."""
    ranked = sorted((p, place) for place, p in enumerate(p_values) if p is not None)
    adjusted: list[float | None] = [None] * len(p_values)
    floor = 0.0
    for rank, (p, place) in enumerate(ranked):
        adjusted[place] = floor = max(floor, min(1.0, (len(ranked) - rank) * p))
    return adjusted


def users_needed(dz: float | None, alpha: float) -> int | None:
    """Pairs with which a t-test finds an effect of this size 80% of the time (Guenther, 1981)."""
    if dz is None or abs(dz) < 1e-6:
        return None
    z = _quantile(1 - alpha / 2)
    return math.ceil(((z + _quantile(POWER)) / dz) ** 2 + z**2 / 2)


def pearson(x: ArrayLike, y: ArrayLike) -> float | None:
    """Over the places where both have a value. None under three, or if a side is constant."""
    sides = np.array([x, y], float)
    sides = sides[:, ~np.isnan(sides).any(axis=0)]
    if sides.shape[1] < 3 or (np.ptp(sides, axis=1) <= _NOISE * np.abs(sides).max(axis=1)).any():
        return None
    return float(np.corrcoef(sides)[0, 1])


def kendall(x: ArrayLike, y: ArrayLike) -> float | None:
    """Kendall's tau-b. None if a side is all ties."""
    a, b = (np.sign(np.subtract.outer(side, side)) for side in np.array([x, y], float))
    scale = math.sqrt((a * a).sum() * (b * b).sum())
    return float((a * b).sum() / scale) if scale else None


def kappa(table: Mapping[tuple[K, K], int]) -> float | None:
    """Cohen's kappa, from counts of (one's label, the other's). None if only one label is used."""
    total = sum(table.values())
    agreed = sum(count for (a, b), count in table.items() if a == b)
    chance = sum(x * y for (a, _), x in table.items() for (_, b), y in table.items() if a == b)
    return (agreed * total - chance) / (total**2 - chance) if chance < total**2 else None
