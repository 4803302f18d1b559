import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from siminter.core.errors import InputError
from siminter.core.history import Item
from siminter.data.sample import Sample
from siminter.discovery import features as features_module
from siminter.discovery import population as population_module
from siminter.discovery.features import Features
from siminter.discovery.population import Population, Procedure, Split, items_of
from siminter.discovery.recommender import Verdicts
from tests.discovery.small import pairs, population

seeds = st.integers(0, 10**6)


@given(seeds, st.integers(2, 5), st.sampled_from(["training_set", "stereotype", "empty"]))
def test_the_folds_hold_out_every_rating_exactly_once(seed, folds, initial):
    people, procedure = population(seed), Procedure(folds=folds, initial=initial)
    splits = [Split(people, procedure, seed, fold) for fold in range(folds)]
    assert sorted(pair for split in splits for pair in pairs(split.held_out)) == sorted(
        pairs(people.real)
    )
    for split in splits:
        parts = [*pairs(split.initial), *pairs(split.hidden), *pairs(split.held_out)]
        assert sorted(parts) == sorted(pairs(people.real))


@given(seeds, st.integers(1, 12))
def test_a_training_set_leaves_at_least_half_to_discover(seed, size):
    people = population(seed)
    split = Split(people, Procedure(initial={"size": size, "order": "earliest"}), seed)
    for user in range(len(people.users)):
        own = items_of(people.real, user).tolist()
        assert items_of(split.initial, user).tolist() == own[: min(size, len(own) // 2)]


def test_a_stereotype_starts_with_what_users_of_the_same_genre_rated_most():
    items = tuple(
        Item(id=str(at), title="", genres=(genre,)) for at, genre in enumerate("aaaabbbb")
    )
    rated = [[0, 1, 2, 4], [0, 3], [4, 5, 7], [4, 6, 7], [5, 7]]
    user = np.repeat(range(5), list(map(len, rated)))
    real = Verdicts(user, np.concatenate(rated), np.ones(len(user), "f4"), np.ones(len(user), bool))
    procedure = Procedure(initial={"type": "stereotype", "size": 1})
    for seed in range(5):
        initial = Split(Population(tuple("vwxyz"), items, real), procedure, seed).initial
        assert initial.item.tolist() == [0, 0, 7, 7, 7]


def given_in(tmp_path, text):
    (path := tmp_path / "given.csv").write_text(text, encoding="utf-8")
    return Procedure(initial={"type": "given", "path": path})


def test_a_given_profile_takes_its_items_from_the_file_and_its_ratings_from_the_data(tmp_path):
    people = population(0)
    row = people.real.where([3])
    text = f"User;Item;Rating\nu{row.user[0]};i{row.item[0]};99\nnot in the study;i0;1\n"
    np.testing.assert_equal(Split(people, given_in(tmp_path, text), 0).initial, row)


@pytest.mark.parametrize(
    ("rows", "message"),
    [("u0,nothing", "line 2: user 'u0' has not rated item 'nothing'"), ("x,i0", "none of the")],
)
def test_a_given_profile_that_is_not_the_users_own_is_refused(tmp_path, rows, message):
    with pytest.raises(InputError, match=message):
        Split(population(0), given_in(tmp_path, f"user,item\n{rows}\n"), 0)


def test_users_join_at_an_even_rate():
    split = Split(population(0, users=12), Procedure(arrival_days=4), 0)
    assert np.bincount(split.arrival).tolist() == [3, 3, 3, 3]


def test_a_population_hides_popularity_and_has_a_limit(monkeypatch):
    dataset = Sample(Sample.Options()).load()
    assert any(item.popularity for item in dataset.catalog.items)
    assert not any(item.popularity for item in Population.of(dataset, ["1"]).items)
    monkeypatch.setattr(population_module, "MAX_USERS", 1)
    with pytest.raises(InputError, match=r"Set users\.sample"):
        Population.of(dataset, ["1", "2"])


def test_similarity_uses_genres_and_categories_but_not_names(monkeypatch):
    monkeypatch.setattr(features_module, "FEW_VALUES", 2)
    items = [
        Item(id=chef, title="", genres=genres, facts={"chef": (chef,), "price": (price,)})
        for chef, genres, price in [("a", ("x",), "low"), ("b", ("x",), "high"), ("c", (), "low")]
    ]
    assert Features(items).similarity[0] == pytest.approx([1, 0.5, 0.5**0.5])
    by_genre = Features(items, ["genres"])
    assert by_genre.kind.tolist() == [0, 0, 1]
    assert by_genre.similarity.tolist() == [[1, 0], [0, 0]]
    with pytest.raises(InputError, match="Did you mean 'price'"):
        Features(items, ["prize"])
