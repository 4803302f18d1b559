import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special

from siminter.evaluation.calibration.scores import Mark, balanced_accuracy, correlation, f1, share


def independent(hits, kind=""):
    return [Mark(f"{kind}{at}", bool(hit), kind) for at, hit in enumerate(hits)]


def test_balanced_accuracy_weighs_the_classes_alike():
    marks = independent([1] * 9 + [0], "common") + independent([1, 0], "rare")
    assert balanced_accuracy("", marks, ("common", "rare")).value == pytest.approx(0.7)


def test_f1_counts_each_false_positive_and_negative_once():
    assert f1("", independent([1, 1, 1, 0, 0])).value == pytest.approx(6 / 8)


@pytest.mark.parametrize("hits", [10, 7])
def test_independent_marks_get_jeffreys_interval_even_when_perfect(hits):
    score = share("", independent([1] * hits + [0] * (10 - hits)))
    expected = special.betaincinv(hits + 0.5, 10.5 - hits, [0.025, 0.975])
    assert [score.low, score.high] == pytest.approx(expected, abs=0.02)


def test_labels_of_one_dialogue_do_not_count_as_independent():
    grouped = share("", independent([1, 0] * 10) * 10)
    apart = share("", independent([1, 0] * 100))
    assert grouped.high - grouped.low > 2.5 * (apart.high - apart.low)


def test_the_interval_covers_the_truth_with_unequal_dialogues():
    random, covered = np.random.default_rng(1), 0
    for _ in range(150):
        marks = [
            Mark(str(group), bool(random.random() < skill), kind)
            for group, skill in enumerate(random.beta(4, 1, size=30))
            for kind in "a" * random.integers(1, 6) + "b"
        ]
        score = balanced_accuracy("", marks, ("a", "b"))
        covered += score.low <= 0.8 <= score.high
    assert covered / 150 >= 0.9


@given(st.lists(st.tuples(st.sampled_from("xyz"), st.booleans(), st.sampled_from("ab"))))
def test_a_score_lies_in_its_interval_or_says_why_it_is_missing(marks):
    score = balanced_accuracy("", map(Mark._make, marks), ("a", "b"))
    assert (score.value is None) == bool(score.missing) == (len({m[2] for m in marks}) < 2)
    assert score.low is None or 0 <= score.low <= score.value <= score.high <= 1


def test_a_correlation_has_fishers_interval():
    score = correlation("", [1, 2, 3, 4, 5], [2, 1, 4, 3, 5])
    assert [score.value, score.low, score.high] == pytest.approx([0.8, -0.280, 0.986], abs=0.001)
