import pytest
from hypothesis import given
from hypothesis import strategies as st

from siminter.core.errors import InputError
from siminter.data.users import UserOptions, select_users


@given(size=st.integers(1, 12), seed=st.integers(0, 99))
def test_a_smaller_sample_is_a_prefix_of_a_larger(sample, size, seed):
    everyone = select_users(sample, UserOptions(), seed)
    assert sorted(everyone) == sorted(sample.histories)
    assert select_users(sample, UserOptions(sample=size), seed) == everyone[:size]


def test_the_seed_changes_the_order(sample):
    assert select_users(sample, UserOptions(), 1) != select_users(sample, UserOptions(), 2)


def test_eligibility_starts_at_the_minimum(sample):
    count = len(sample.histories["4"].ratings)
    assert "4" in select_users(sample, UserOptions(min_ratings=count), 0)
    assert "4" not in select_users(sample, UserOptions(min_ratings=count + 1), 0)


def test_an_id_with_a_split_accent_is_the_same_user():
    assert UserOptions(ids=["Zoe\u0301"]).ids == ("Zo\xe9",)


def test_named_users_keep_their_order(sample):
    assert select_users(sample, UserOptions(ids=(9, 2, 5), sample=2), 0) == ["9", "2"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sample": 13}, "is 13, but .* has 12 users"),
        ({"ids": ["x"]}, "no user 'x'"),
        ({"ids": ["1", "1"]}, "listed 2 times"),
        ({"ids": ["1"], "min_ratings": 99}, "min_ratings is 99"),
        ({"min_ratings": 99}, "has 0 users"),
    ],
)
def test_users_who_are_not_there_are_an_error(sample, options, message):
    with pytest.raises(InputError, match=message):
        select_users(sample, UserOptions(**options), 0)
