from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from siminter.core.catalog import Catalog
from siminter.core.history import Item
from siminter.data import cache
from siminter.data.redial import ReDial
from siminter.recommenders.base import Ranker, best
from siminter.recommenders.baselines import Popularity, Random
from siminter.recommenders.graph import Graph
from siminter.recommenders.linear import Linear
from siminter.recommenders.recall import measure
from siminter.recommenders.training import Training
from tests.recommenders.planted import (
    CATALOG,
    MOODS,
    crs,
    dataset,
    dialogue,
    group,
    rated,
    spoken,
    user,
)


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SIMINTER_CACHE", str(tmp_path))


def fitted(cls, data, without=(), **options):
    return cls(cls.Options(**options), data.catalog).fit(data, without)


def top(ranker, *turns, count=5):
    return best(ranker.score([turns])[0], count, ranker.positions(turns), 0)


@given(st.lists(st.integers(-2, 2), min_size=1, max_size=12), st.integers(1, 40), st.data())
def test_best_gives_the_highest_scores_that_are_not_skipped(scores, laps, data):
    scores = [score * (lap % 7) for lap in range(1, laps + 1) for score in scores]
    skip = data.draw(st.lists(st.integers(0, len(scores) - 1)))
    count = data.draw(st.integers(1, 14))
    chosen = best(np.array(scores, "f4"), count, skip, 0)
    left = sorted((s for at, s in enumerate(scores) if at not in skip), reverse=True)
    assert [scores[at] for at in chosen] == left[:count]
    assert len(set(chosen) - set(skip)) == len(chosen)


def test_a_score_that_is_not_a_number_is_an_error_and_no_low_score():
    with pytest.raises(ValueError, match="not a number"):
        best(np.array([*range(100), np.nan], "f4"), 3, (), 0)


def test_the_seed_alone_decides_what_random_offers():
    (row,) = fitted(Random, spoken()).score([[user("Hi")]])
    assert best(row, 5, (), 1) == best(row, 5, (), 1)
    assert {best(row, 1, (), seed)[0] for seed in range(300)} == set(range(30))


def test_popularity_counts_neither_held_out_users_in_any_role_nor_the_test_split():
    data = dataset(
        [
            dialogue(crs(0), user("Seen it", 0), seeker="a", recommender="b"),
            dialogue(crs(1), seeker="out", recommender="b"),
            dialogue(crs(2), seeker="a", recommender="out"),
            dialogue(crs(3), seeker="tested", recommender="b", split="test"),
        ],
        likes={"tested": [3], "out": [4], "rater": [0, 5], "other": [6]},
    )
    (scores,) = fitted(Popularity, data, {"out", "other"}).score([[]])
    assert scores.tolist() == [2, 0, 0, 0, 0, 1] + [0] * 24
    assert Training(data, {"out", "other"}).users == {"a", "b", "rater"}


@given(st.lists(st.lists(st.integers(0, 29), unique=True), max_size=5))
def test_likes_become_dialogues_of_one_rater_each(likes):
    by_user = {str(number): items for number, items in enumerate(likes)}
    found = {name: set() for name in by_user}
    for session in Training(dataset(likes=by_user)).dialogues:
        found[session.seeker] |= {int(turn.items[0]) for turn in session.turns}
    assert found == {name: set(items) for name, items in by_user.items()}


def test_a_title_does_not_name_a_genre_but_a_plural_does():
    war = {"genres": ("War", "Comedy"), "facts": {"star": ("Ada Vale",)}}
    graph = Graph(Catalog([Item(id="0", title="Star Wars", **war), Item(id="1", title="B", **war)]))
    found = graph.mentioned([user("Comedies with ADA VALE, like star wars", 0)], 32)
    assert found == [graph.facts["comedy"], graph.facts["ada vale"], 0]


@pytest.mark.parametrize("data", [spoken, rated])
def test_linear_follows_the_items_mentioned(data):
    ranker = fitted(Linear, data())
    found = [(item, at) for item in range(30) for at in top(ranker, user("I liked it", item))]
    assert np.mean([group(item) == group(at) for item, at in found]) > 0.6  # chance is 0.31


def test_linear_learns_what_words_ask_for():
    ranker = fitted(Linear, spoken())
    for number, mood in enumerate(MOODS):
        assert {group(at) for at in top(ranker, user(f"Anything {mood}?"))} == {number}


def test_linear_heeds_facts_that_no_training_dialogue_names():
    ranker = fitted(Linear, rated())
    assert set(top(ranker, user("Anything with Ada Vale?"), count=2)) == {4, 23}
    assert all(at % 2 for at in top(ranker, user("I love westerns")))
    assert top(ranker, user("I liked it", 4), count=1) == [23]


def test_a_row_of_linear_does_not_depend_on_its_batch():
    ranker = fitted(Linear, spoken())
    batch = [[], spoken().dialogues[0].turns, [user("?", "unknown")], [user("loud"), crs(3)]]
    alone = np.concatenate([ranker.score([turns]) for turns in batch])
    np.testing.assert_array_equal(ranker.score(batch), alone)


@pytest.mark.parametrize("catalog", [CATALOG, Catalog([Item(id="0", title="Bare")])])
def test_linear_scores_with_nothing_to_learn_from(catalog):
    assert np.isfinite(fitted(Linear, dataset(catalog=catalog)).score([[user("Hi", 0)]])).all()


def test_linear_is_blind_to_held_out_and_test_dialogues():
    secret = [user("cosy"), crs(29)]
    extra = [dialogue(*secret, recommender="out"), dialogue(*secret, split="test")]
    more = replace(spoken(), dialogues=(*spoken().dialogues, *extra))
    scores = [fitted(Linear, data, {"out"}).score([secret[:1]]) for data in (spoken(), more)]
    np.testing.assert_array_equal(*scores)


def test_a_cached_fit_is_reused_only_for_the_same_content(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "WORTH_KEEPING", 0)
    first = fitted(Linear, spoken(), epochs=1).score([[user("cosy")]])
    (file,) = tmp_path.rglob("*.npz")
    with monkeypatch.context() as patched:
        patched.delattr(Linear, "_fit")
        assert (fitted(Linear, spoken(), epochs=1).score([[user("cosy")]]) == first).all()
    file.write_bytes(file.read_bytes()[:100])
    assert (fitted(Linear, spoken(), epochs=1).score([[user("cosy")]]) == first).all()
    fitted(Linear, spoken(), {"s0"}, epochs=1)
    fitted(Linear, spoken(), epochs=2)
    assert len(list(tmp_path.rglob("*.npz"))) == 3


class InOrder(Ranker):
    def learn(self, training):
        self.seen = []

    def score(self, dialogues):
        self.seen += dialogues
        return np.tile(-np.arange(30, dtype="f4"), (len(dialogues), 1))


def test_recall_removes_mentioned_items_from_targets_and_candidates():
    turns = user("I liked it", 0), crs(0, 1), user("And this", 5), crs(12, 13)
    found = measure(ranker := fitted(InOrder, dataset()), [dialogue(*turns)])
    assert ranker.seen == [turns[:1], turns[:3]]
    # Item 1 comes first, item 12 tenth and item 13 eleventh.
    assert (found.fresh.at, found.fresh.targets) == ({1: 1 / 3, 10: 2 / 3, 50: 1}, 3)
    assert (found.with_repeats.at, found.with_repeats.targets) == ({1: 0.25, 10: 0.5, 50: 1}, 4)


def test_a_tie_counts_as_its_chance():
    found = measure(fitted(Random, dataset()), [dialogue(crs(7))])
    assert found.fresh.at == pytest.approx({1: 1 / 30, 10: 1 / 3, 50: 1})


def test_linear_keeps_its_recall_on_redial(real_data):
    data = ReDial(ReDial.Options(path=real_data / "redial")).load()
    found = measure(fitted(Linear, data), [d for d in data.dialogues if d.split == "test"]).fresh
    assert found.targets == 4495
    assert found.at[10] > 0.185 and found.at[50] > 0.385
