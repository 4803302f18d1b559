import math
from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import stats
from scipy.spatial.distance import jensenshannon
from sklearn.metrics import cohen_kappa_score
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.power import TTestPower

from siminter.evaluation import information
from siminter.evaluation.comparisons import compare
from siminter.evaluation.statistics import (
    estimates,
    holm,
    kappa,
    kendall,
    paired,
    pearson,
    users_needed,
)

NAN = math.nan


def test_a_paired_test_is_scipys_on_the_users_who_have_both():
    a, b = np.random.default_rng(0).normal(size=(2, 30))
    a[:3] = b[2:5] = NAN
    (test,) = paired([(a, b)])
    expected = stats.ttest_rel(a[5:], b[5:])
    assert (test.n, test.p) == (25, approx(expected.pvalue))
    assert test.dz == approx(expected.statistic / 5)
    assert (test.mean_a, test.mean_b) == approx((a[5:].mean(), b[5:].mean()))
    assert test.delta == approx(test.mean_a - test.mean_b)


def test_wins_ties_and_losses_ignore_rounding_error():
    (test,) = paired([([0.1 + 0.2, 2, 3, 0], [0.3, 1, 1, 1])])
    assert (test.wins, test.ties, test.losses) == (2, 1, 1)


def test_a_constant_difference_has_no_dz_and_the_sign_tests_p():
    (test,) = paired([([0.3, 0.2, 0.7, 1.1, 0.9], [0.2, 0.1, 0.6, 1.0, 0.8])])
    assert test.dz is None
    assert test.p == approx(stats.binomtest(5, 5).pvalue)
    assert (test.low, test.high) == approx((0.1, 0.1))


def test_no_difference_one_user_and_no_user_invent_nothing():
    same, one, none = paired([([1, 2], [1, 2]), ([3, NAN], [1, 1]), ([NAN, 1], [1, NAN])])
    assert (same.delta, same.dz, same.p) == (0, None, 1)
    assert (one.delta, one.low, one.dz, one.p, one.n) == (2, None, None, None, 1)
    assert (none.delta, none.p, none.n) == (None, None, 0)
    assert estimates([[5], [], [NAN]]) == [(5, None, None, 1), *[(None, None, None, 0)] * 2]


def test_the_interval_is_scipys_bootstrap_on_a_skewed_sample():
    sample = np.random.default_rng(1).exponential(size=300) ** 2
    (ours,) = estimates([sample], alpha=0.1)
    theirs = stats.bootstrap([sample], np.mean, confidence_level=0.9, method="percentile", rng=0)
    assert (ours.low, ours.high) == approx(
        tuple(theirs.confidence_interval), abs=0.15 * theirs.standard_error
    )


@pytest.mark.parametrize("users", [2, 5, 8, 100])
def test_intervals_cover_the_true_mean_95_times_in_100(users):
    found = estimates(np.random.default_rng(2).normal(size=(2000, users)))
    assert 0.93 < np.mean([each.low < 0 < each.high for each in found]) < 0.97


def test_an_interval_does_not_depend_on_the_other_samples():
    samples = np.random.default_rng(3).normal(size=(5, 20))
    assert estimates(samples)[3] == approx(estimates(samples[3:4])[0])


def test_holm_equals_statsmodels_with_ties():
    p_values = [0.01, 0.04, 0.03, 0.005, 0.04, 0.6, 0.011]
    assert holm([None, *p_values]) == [
        None,
        *map(approx, multipletests(p_values, method="holm")[1]),
    ]


@pytest.mark.parametrize(("dz", "alpha"), [(0.1, 0.05), (-0.5, 0.05), (0.955, 0.005)])
def test_users_needed_is_statsmodels_power_analysis(dz, alpha):
    exact = TTestPower().solve_power(abs(dz), alpha=alpha, power=0.8)
    assert users_needed(dz, alpha) == approx(math.ceil(exact), abs=1)


def test_correlations_and_kappa_are_the_libraries():
    x, y = np.random.default_rng(4).integers(4, size=(2, 40))
    assert pearson([*x, NAN], [*y, 1]) == approx(stats.pearsonr(x, y).statistic)
    assert kendall(x, y) == approx(stats.kendalltau(x, y).statistic)
    assert kappa(Counter(zip(x, y, strict=True))) == approx(cohen_kappa_score(x, y))
    assert (
        pearson([0.1] * 3, [1, 2, 3]) is kendall([1, 1], [1, 2]) is kappa({("a", "a"): 5}) is None
    )


@given(st.lists(st.integers(1, 3), min_size=3, max_size=5), st.integers(2, 3))
def test_rarefaction_is_the_mean_over_every_subset(counts, size):
    things = [kind for kind, count in enumerate(counts) for _ in range(count)]
    subsets = [Counter(subset).values() for subset in combinations(things, size)]
    entropies = list(map(information.entropy, subsets))
    assert information.rarefied_entropy(counts, size) == approx(np.mean(entropies))
    assert information.rarefied_types(counts, size) == approx(np.mean(list(map(len, subsets))))


def test_entropy_and_divergence_are_scipys():
    assert information.entropy([3, 0, 1, 7]) == approx(stats.entropy([3, 0, 1, 7]))
    ours = information.jensen_shannon({"a": 3, "b": 1, "x": 2}, {"a": 1, "b": 5, "c": 4})
    assert ours == approx(jensenshannon([3, 1, 0, 2], [1, 5, 4, 0]) ** 2)


def families_with_a_finding(values):
    """`values` is by family, CRS and user. Every pair of CRSs is tested."""
    cells = [("full", str(crs)) for crs in range(values.shape[1])]
    plan = [
        (str(family), "crs", "full", a, b)
        for family in range(len(values))
        for a, b in combinations(cells, 2)
    ]
    columns = {
        (cell, str(family)): column
        for family, rows in enumerate(values)
        for cell, column in zip(cells, rows, strict=True)
    }
    return [test for test in compare(plan, columns, [], 0.05, 0) if test.significant]


@pytest.mark.parametrize("kind", ["normal", "rare events", "zero-inflated"])
def test_with_no_true_difference_at_most_about_5_percent_of_families_show_one(kind):
    draw, shape = np.random.default_rng(5), (1500, 3, 20)
    taste = draw.random((1500, 1, 20))  # users differ, and are the same in every cell
    values = {
        "normal": 3 * taste + draw.normal(size=shape),
        "rare events": draw.binomial(4, 0.3 * taste, shape) / 4,
        "zero-inflated": np.log(1 + draw.poisson(2 * taste, shape)),
    }[kind]
    assert 0.01 < len({test.metric for test in families_with_a_finding(values)}) / 1500 < 0.06


def test_a_planted_difference_is_recovered():
    values = np.random.default_rng(6).normal(size=(100, 2, 100))
    values[:, 0] += 0.76
    found = families_with_a_finding(values)
    assert len(found) >= 99
    assert np.mean([test.delta for test in found]) == approx(0.76, abs=0.04)
    assert np.mean([test.low < 0.76 < test.high for test in found]) > 0.9
