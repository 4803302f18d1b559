import gc
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from siminter.discovery import procedure as procedure_module
from siminter.discovery.population import Population, Procedure, Split
from siminter.discovery.procedure import Simulation
from siminter.discovery.recommender import Recommender
from tests.discovery.reference import Reference
from tests.discovery.small import (
    BUILT_INS,
    VARIANTS,
    history,
    offers,
    pairs,
    population,
    simulation,
)

few = settings(max_examples=25)
seeds = st.integers(0, 10**6)
procedures = st.builds(
    Procedure,
    days=st.just(8),
    per_day=st.integers(1, 3),
    arrival_days=st.integers(1, 4),
    candidates=st.sampled_from(["all", "rated"]),
    initial=st.sampled_from(["training_set", {"size": 3}, "stereotype", "empty"]),
    folds=st.sampled_from([None, 3]),
)
splits = st.builds(
    Split, st.builds(population, seeds, grades=st.sampled_from([2, 3, 10])), procedures, seeds
)
options = st.fixed_dictionaries(
    {
        "threshold": st.sampled_from([0.5, 0.4, 0.7, 0.8]),
        "forgetting": st.sampled_from([0.2, 0, 0.5]),
        "contacts": st.sampled_from(["playing_agents", "direct"]),
        "search_every": st.integers(1, 4),
        "min_answers": st.integers(1, 2),
        "phi": st.sampled_from([0.6, 0.9, 1]),
    }
)


@pytest.mark.parametrize("variant", VARIANTS)
@few
@given(splits, options)
def test_arrays_agree_with_plain_loops(variant, split, options):
    fast = simulation(split, variant, **options)
    slow = Reference(split, variant, fast.recommender.options)
    for day, rounds in enumerate(fast.days()):
        assert offers(rounds) == slow.day(day)
    measures = fast.measures()
    for user in slow.users:
        found = {name: values[user] for name, values in measures.items()}
        assert found == pytest.approx(slow.measures(user), abs=1e-5, nan_ok=True)


@given(splits, st.sampled_from(BUILT_INS))
def test_a_profile_holds_the_users_own_ratings_of_initial_and_offered_items(split, name):
    run, real = simulation(split, name), split.people.real
    own = dict(zip(zip(real.user, real.item, strict=True), real.value, strict=True))
    offered = set()
    for rounds in run.days():
        offered.update(*map(pairs, rounds))
        for pair in zip(*np.nonzero(~np.isnan(run.profiles.ratings)), strict=True):
            assert run.profiles.ratings[pair] == own[pair]
    assert pairs(run.profiles.known) == pairs(split.initial) | offered & pairs(split.hidden)
    assert not pairs(run.profiles.known) & pairs(split.held_out)


@given(splits, st.sampled_from(BUILT_INS))
def test_nothing_is_offered_twice_or_already_known_or_before_a_user_joins(split, name):
    made = [
        (user, item, day)
        for day, today in enumerate(history(simulation(split, name)))
        for user, items in today.items()
        for item in items
    ]
    distinct = {(user, item) for user, item, _ in made}
    assert len(distinct) == len(made)
    assert not distinct & pairs(split.initial)
    assert all(day >= split.arrival[user] for user, _, day in made)
    assert split.procedure.candidates == "all" or distinct <= pairs(split.hidden)


@given(splits, st.sampled_from(BUILT_INS))
def test_reversing_every_undiscovered_rating_changes_no_offer(split, name):
    run, real = simulation(split, name, threshold=0.5), split.people.real
    before = history(run)
    unseen = np.isnan(run.profiles.ratings[real.user, real.item])
    reversed_ = real._replace(
        value=np.where(unseen, 1 - real.value, real.value), liked=real.liked ^ unseen
    )
    other = Split(replace(split.people, real=reversed_), split.procedure, split.seed)
    assert history(simulation(other, name, threshold=0.5)) == before


def test_no_reference_leads_from_a_recommender_to_the_real_profiles():
    split = Split(population(1), Procedure(days=3, folds=3), 1)
    run = simulation(split, "cf")
    history(run)
    secret = [split, split.people, run, *split.people.real, *split.hidden, *split.held_out]
    reached, queue = {}, [run.recommender]
    while queue:
        thing = queue.pop()
        if id(thing) not in reached and not callable(thing):
            reached[id(thing)] = thing
            queue += [*gc.get_referents(thing), getattr(thing, "base", None)]
    assert id(run.profiles.ratings) in reached
    assert not reached.keys() & set(map(id, secret))


@few
@given(splits, options, st.sampled_from(VARIANTS[1:]))
def test_at_threshold_one_each_variant_equals_cbf(split, options, variant):
    options |= {"threshold": 1.0}
    alone, together = (simulation(split, name, **options) for name in ("cbf", variant))
    assert history(together) == history(alone)
    np.testing.assert_equal(together.measures(), alone.measures())


def test_below_threshold_one_all_five_variants_differ():
    split = Split(population(3, users=20, items=60), Procedure(days=12), 0)
    assert len({repr(history(simulation(split, name))) for name in VARIANTS}) == 5


@few
@given(seeds, procedures, st.sampled_from(BUILT_INS))
def test_a_seed_fixes_the_result(seed, procedure, name):
    first, again, other = (
        history(simulation(Split(population(0), procedure, value), name))
        for value in (seed, seed, seed + 1)
    )
    assert first == again != other


@pytest.mark.parametrize("name", BUILT_INS)
@pytest.mark.parametrize("candidates", ["all", "rated"])
def test_how_users_are_grouped_changes_nothing(name, candidates, monkeypatch):
    split = Split(population(2), Procedure(days=8, arrival_days=3, candidates=candidates), 0)
    together = history(simulation(split, name))
    monkeypatch.setattr(procedure_module, "BLOCK", 3 * len(split.people.items))
    assert history(simulation(split, name)) == together


@pytest.mark.parametrize("name", BUILT_INS)
def test_an_empty_profile_grows(name):
    run = simulation(Split(population(4), Procedure(days=5, initial="empty"), 0), name)
    history(run)
    assert len(run.profiles.known.user) > len(run.split.people.users)


def test_a_user_with_no_judged_offer_has_no_precision_and_a_recall_of_zero():
    class Silent(Recommender):
        def score(self, users, items):
            return np.zeros(len(items))

    run = Simulation(Split(population(0, items=60), Procedure(days=2), 0), Silent, None)
    assert history(run) == [{}, {}]
    assert np.isnan(run.measures()["precision"]).all()
    assert np.nanmax(run.measures()["recall"]) == 0


@pytest.mark.parametrize(
    ("scores", "message"),
    [
        (lambda users, items: np.full(len(items), np.nan), "returned NaN"),
        (lambda users, items: np.ones((len(items), len(users))), "shape"),
        (lambda users, items: None, "should return numbers"),
    ],
)
def test_scores_that_make_no_sense_are_refused(scores, message):
    broken = type("Broken", (Recommender,), {"score": staticmethod(scores)})
    with pytest.raises(ValueError, match=message):
        history(Simulation(Split(population(0), Procedure(), 0), broken, None))


def test_a_held_out_item_counts_as_offered_whichever_source_would_offer_it():
    class Generous(Recommender):
        def score(self, users, items):
            return np.zeros(len(items))

        def sources(self, users, items):
            return [np.ones(len(items)), self.score(users, items)]

    split = Split(population(0), Procedure(days=1, folds=2), 0)
    history(run := Simulation(split, Generous, None))
    liked = [split.held_out.liked[split.held_out.user == user].mean() for user in range(8)]
    assert run.measures()["held_out_accuracy"] == pytest.approx(liked)


def test_popularity_offers_what_others_are_known_to_like():
    split = Split(population(5, users=30), Procedure(days=1, per_day=1), 0)
    likes = np.bincount(split.initial.item[split.initial.liked], minlength=24)
    for user, (item,) in history(simulation(split, "popularity"))[0].items():
        assert likes[item] == likes[split.candidates(user)].max()


def test_item_knn_follows_its_formula():
    people: Population = population(6, users=30)
    run = simulation(Split(people, Procedure(days=1), 0), "item_knn", neighbours=3)
    run.profiles.add(people.real)
    run.recommender.begin_day(people.real)
    ratings = run.profiles.ratings.astype(float)
    means = np.nanmean(ratings, axis=1, keepdims=True)
    deviations = np.nan_to_num(ratings - means)
    unit = deviations / (np.linalg.norm(deviations, axis=0) + 0.5)
    cosines = (unit.T @ unit * (1 - np.eye(24))).clip(0)
    cosines *= cosines >= np.sort(cosines, axis=0)[-3]
    expected = means + deviations @ cosines / (~np.isnan(ratings) @ cosines + 0.5) - 0.7
    assert run.recommender.score(np.arange(30), np.arange(24)) == pytest.approx(expected, abs=1e-5)
