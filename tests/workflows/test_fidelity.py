"""`siminter fidelity`: what is hidden stays hidden, and the figures say what they claim."""

import json
from dataclasses import replace
from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import siminter
from siminter.core.errors import InputError
from siminter.core.history import Dialogue, History, Rating
from siminter.core.records import USER, Turn
from siminter.data.sample import Sample
from siminter.data.withheld import LADDER, PROBE, Trials, reserve, without
from siminter.evaluation.hidden import Answer, probe_scores
from siminter.recommenders.predictor import Predictor
from siminter.store.reader import Reader
from siminter.testing import ScriptedModel, small_study
from tests.runs import calls, conversations

DATA = Sample(Sample.Options()).load()
TRIALS = Trials(DATA, 7)
PROBE_ONLY = {"splits": 1, "ladder": False, "realism": False}


def check(folder, **settings):
    with mock.patch("siminter.workflows.report.write_report"):
        return siminter.fidelity(small_study(**settings), folder)


def flipped(user, items):
    """The sample, had this user said the opposite of these items."""
    history = DATA.histories[user]
    ratings = tuple(
        r.model_copy(update={"liked": not r.liked}) if r.item in items else r
        for r in history.ratings
    )
    changed = history.model_copy(update={"ratings": ratings})
    return replace(DATA, histories={**DATA.histories, user: changed})


def test_a_hidden_item_reaches_no_prompt_but_in_its_own_offer(tmp_path):
    conditions = ["full", "statistical_only", "direct", "unaudited", "grounded", "cshi"]
    assert check(tmp_path, conditions=conditions, fidelity={**PROBE_ONLY, "splits": 2}).complete
    checked = 0
    with Reader(tmp_path) as reader:
        for one in reader.conversations():
            hidden = [DATA.catalog[item].name for item in TRIALS.of(one.user, one.repeat).hidden]
            told = [call.messages[0] for call in reader.calls(one.id)]  # the rest is the offer
            told += [message for call in reader.calls(one.interview) for message in call.messages]
            for message in told:
                assert [name for name in hidden if name in message["content"]] == []
            checked += len(told)
    assert checked > 200


def test_hidden_verdicts_reach_neither_the_predictor_nor_lookup(tmp_path):
    def stances(folder):
        check(folder, conditions=["lookup"], users={"ids": ["1"]}, fidelity=PROBE_ONLY)
        (probe,) = conversations(folder)
        return [stance for turn in probe.turns for stance in turn.stances]

    trial = TRIALS.of("1", 0)
    real = stances(tmp_path / "real")
    with (
        mock.patch.object(Sample, "load", return_value=flipped("1", trial.probe)),
        mock.patch.object(Trials, "of", return_value=trial),
    ):
        assert stances(tmp_path / "flipped") == real
    assert {stance.source for stance in real} == {"predicted"}
    assert len({stance.score for stance in real}) == 6


@pytest.mark.parametrize("graded", [True, False])
def test_the_predictor_heeds_the_ratings_that_it_is_handed_and_not_the_users_row(graded):
    def scores(dataset, handed):
        with mock.patch("siminter.recommenders.predictor.ONE_SIDED", float(graded)):
            predictor = Predictor(dataset)
        return predictor.scores(predictor.others("1"), handed.histories["1"].ratings)

    other = flipped("1", {rating.item for rating in DATA.histories["1"].ratings})
    assert np.array_equal(scores(DATA, DATA), scores(other, DATA))
    assert np.abs(scores(DATA, DATA) - scores(DATA, other)).max() > 0.1


@pytest.mark.parametrize("user", ["1", "2", "3", "4"])
def test_on_large_data_the_same_sample_is_consulted_but_for_the_user(user):
    ratings = DATA.ratings
    with mock.patch("siminter.recommenders.predictor.MAX_RATINGS", len(ratings) // 2 + 1):
        others = Predictor(DATA).others(user)
    consulted = (ratings.user % 2 == 0) & (ratings.user != ratings.index[user])
    counts = np.bincount(ratings.item[consulted], minlength=len(DATA.catalog))
    assert np.array_equal(others.counts, counts)


def test_a_title_that_was_only_typed_is_withheld_too():
    item = DATA.catalog.resolve("Jurassic Park")
    turns = (Turn(speaker=USER, text="i loved jurassic park"), Turn(speaker=USER, text="bye"))
    said = Dialogue(id="d", seeker="1", recommender="2", turns=turns)
    left = without(History(user="1", ratings=(), dialogues=(said,)), {item.id}, DATA.catalog)
    assert left.dialogues[0].turns == turns[1:]


@given(st.lists(st.booleans(), max_size=12), st.floats(0, 0.99), st.integers(0, 9))
def test_reserving_leaves_a_like_and_a_dislike_to_whoever_had_one(likes, share, seed):
    ratings = tuple(Rating(item=str(n), liked=liked) for n, liked in enumerate(likes))
    kept = reserve(History(user="u", ratings=ratings), share, seed)
    assert {rating.liked for rating in ratings if rating.item not in kept} == set(likes)


@given(st.sampled_from(sorted(DATA.histories)), st.integers(0, 50))
def test_each_step_of_the_ladder_replaces_one_more_real_like(user, split):
    trial = TRIALS.of(user, split)
    liked = {rating.item: rating.liked for rating in DATA.histories[user].ratings}
    assert sorted(liked[item] for item in trial.probe) == [False] * 3 + [True] * 3
    assert all(liked[item] for item in trial.own)
    assert [len({*trial.step(n)} & {*trial.own}) for n in range(5)] == [4, 3, 2, 1, 0]
    assert all(len({*trial.step(n)}) == 4 for n in range(5))


def test_auc_counts_a_tie_half_and_accuracy_weighs_the_classes_alike():
    liked = [Answer(True, 9, True), Answer(True, 5, False)]
    assert probe_scores([[*liked, Answer(False, 5, False)]]) == (0.75, 0.75)


def test_a_model_that_knew_the_truth_would_score_one_and_the_report_says_so(tmp_path):
    users = ["1", "2", "3"]
    said = {user: DATA.histories[user] for user in users}

    def oracle(request):
        briefing, offer = (message["content"] for message in request.messages[:2])
        if '"score"' not in offer:
            return None
        (item,) = DATA.catalog.link(offer)[:1]
        shown = set(DATA.catalog.link(briefing))
        history = max(said.values(), key=lambda one: len(shown & {r.item for r in one.ratings}))
        liked = any(rating.liked for rating in history.ratings if rating.item == item)
        return json.dumps({"score": 9 if liked else 2, "accept": liked})

    study = small_study(
        users={"ids": users},
        models={"default": {"type": ScriptedModel, "script": oracle}},
        conditions=["statistical_only", "lookup"],
        fidelity={"splits": 1},
    )
    outcome = siminter.fidelity(study, tmp_path)
    results = outcome.report.results
    cells = {(c["condition"], c["crs"], c["metric"]): c for c in results["cells"]}
    assert outcome.complete and results["finished"]
    assert cells["statistical_only", PROBE, "probe_auc"]["mean"] == 1
    assert cells["statistical_only", PROBE, "probe_balanced_accuracy"]["mean"] == 1
    assert cells["majority", PROBE, "probe_auc"]["mean"] == 0.5
    assert all(cells["lookup", rung, "acceptance_rate"]["n"] == 3 for rung in LADDER)
    tests = {(t["metric"], t["a"], t["b"]): t for t in results["comparisons"]}
    assert tests["probe_auc", "statistical_only", "majority"]["delta"] == 0.5
    assert {row["condition"] for row in results["realism"]} == {None, "statistical_only", "lookup"}
    run = siminter.open_run(outcome)
    assert run.cells[["condition", "crs", "metric"]].to_records(index=False).tolist() == list(cells)
    assert run.comparisons.delta.tolist() == [test["delta"] for test in results["comparisons"]]
    assert "lookup&#39;s predictor" in outcome.report.path.read_text(encoding="utf-8")


def test_more_splits_add_their_own_calls_alone(tmp_path):
    check(tmp_path, fidelity=PROBE_ONLY)
    assert len(calls(tmp_path)) == 2 * 6
    check(tmp_path, fidelity={**PROBE_ONLY, "splits": 2})
    with Reader(tmp_path) as reader:
        assert sum(row.calls for row in reader.usage()) == 2 * 2 * 6


def test_a_study_with_nothing_to_measure_is_refused(tmp_path):
    with pytest.raises(InputError, match="at least one of probe"):
        check(tmp_path, fidelity={**PROBE_ONLY, "probe": False})


def test_a_study_from_restaurant_ratings_never_speaks_of_films(tmp_path, real_data):
    data = {"type": "restaurants", "path": str(real_data / "uci-restaurants")}
    conditions = ["full", "direct", "grounded", "cshi", "lookup"]
    study = small_study(data=data, conditions=conditions, openings=["movie"], crs=["linear"])
    with mock.patch("siminter.workflows.report.write_report"):
        assert siminter.run(study, tmp_path).complete
    asked = [call.messages[0]["content"] for call in calls(tmp_path)]
    asked += [
        t.text for one in conversations(tmp_path) if one.condition == "lookup" for t in one.turns
    ]
    text = "\n".join(asked).lower()
    assert "restaurant" in text and "cuisine" in text
    assert [word for word in ("movie", "film", "watch", "genre") if word in text] == []
