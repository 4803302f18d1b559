import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn.metrics import cohen_kappa_score
from statsmodels.stats import inter_rater

from siminter.evaluation.agreement import (
    fleiss_kappa,
    gwet_ac1,
    majority,
    unanimity,
    weighted_kappa,
)

VOTES = st.lists(st.lists(st.integers(0, 3), min_size=3, max_size=3), min_size=2, max_size=30)


@given(VOTES)
def test_weighted_kappa_matches_scikit_learn(votes):
    first, second, _ = zip(*votes, strict=True)
    assume(len({*first, *second}) > 1)
    expected = cohen_kappa_score(first, second, labels=range(4), weights="quadratic")
    assert weighted_kappa([row[:2] for row in votes], 4) == pytest.approx(expected, abs=1e-9)


@given(VOTES)
def test_fleiss_kappa_matches_statsmodels(votes):
    assume(np.ptp(votes) > 0)
    table, _ = inter_rater.aggregate_raters(votes, n_cat=4)
    assert fleiss_kappa(votes, 4) == pytest.approx(inter_rater.fleiss_kappa(table), abs=1e-9)


def test_ac1_stays_high_where_one_label_dominates_and_kappa_does_not():
    votes = [[0, 0]] * 118 + [[0, 1]] * 5 + [[1, 0]] * 2
    chance = 2 * (7 / 250) * (243 / 250)
    assert gwet_ac1(votes, 2) == pytest.approx((118 / 125 - chance) / (1 - chance))
    assert fleiss_kappa(votes, 2) < 0


def test_a_missing_vote_is_left_out_and_not_guessed():
    votes = [[0, 0, None], [0, 1, 1], [None, 1, None]]
    # Observed (1 + 1/3) / 2; shares (2/3, 1/3), so chance is 5/9 and 4/9.
    assert fleiss_kappa(votes, 2) == pytest.approx(0.25)
    assert gwet_ac1(votes, 2) == pytest.approx(0.4)
    assert unanimity(votes, 2) == 0.5


def test_what_is_undefined_is_missing():
    assert weighted_kappa([[1, 1], [1, 1]], 3) is None
    assert fleiss_kappa([[1, 1], [1, 1]], 3) is None
    assert gwet_ac1([[1]], 3) is None
    assert [majority(row) for row in ([0, 1, 2], [0, 1], [0, 2, 2], [None, 0])] == [
        None,
        None,
        2,
        0,
    ]
