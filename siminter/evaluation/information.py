"""Entropy and its kin, from counts. All are in nats."""

import math
from collections import Counter
from collections.abc import Collection, Mapping
from functools import lru_cache

BITS = 1 / math.log(2)


def entropy(counts: Collection[int]) -> float:
    """Shannon's entropy. Nothing counted, like one thing counted, gives 0."""
    total = sum(counts)
    return math.fsum(count / total * math.log(total / count) for count in counts if count)


def rarefied_entropy(counts: Collection[int], size: int) -> float:
    """The mean entropy of all subsets of `size` of the counted things, with no sampling."""
    total = sum(counts)
    return math.fsum(_entropy_term(total, count, size) for count in counts)


@lru_cache(maxsize=2**14)
def _entropy_term(total: int, count: int, size: int) -> float:
    drawn = range(1, min(count, size) + 1)
    return sum(_chance(total, count, size, k) * k / size * math.log(size / k) for k in drawn)


def rarefied_types(counts: Collection[int], size: int) -> float:
    """The mean number of distinct things in a subset of `size` (Hurlbert, 1971)."""
    total = sum(counts)
    return math.fsum(
        types * (1 - _chance(total, count, size, 0)) for count, types in Counter(counts).items()
    )


@lru_cache(maxsize=2**14)
def _chance(total: int, count: int, size: int, drawn: int) -> float:
    """The hypergeometric probability that a subset holds `drawn` of a thing's `count`."""
    ways = math.comb(count, drawn) * math.comb(total - count, size - drawn)
    return ways / math.comb(total, size)


def jensen_shannon(sample: Mapping[str, int], reference: Mapping[str, int]) -> float:
    """The divergence (not its root) between two distributions given as counts."""
    sample_total, reference_total = sum(sample.values()), sum(reference.values())
    terms, outside = [], reference_total
    for key, count in sample.items():
        p, q = count / sample_total, reference.get(key, 0) / reference_total
        outside -= reference.get(key, 0)
        terms += [share * math.log(2 * share / (p + q)) for share in (p, q) if share]
    return (math.fsum(terms) + outside / reference_total * math.log(2)) / 2
