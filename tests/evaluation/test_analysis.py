import math
import random
from dataclasses import replace

from pydantic import BaseModel
from pytest import approx
from scipy import stats

from siminter.core.verdicts import ConversationAudit, Satisfaction
from siminter.evaluation.statistics import holm
from siminter.report.findings import findings, gap
from tests.evaluation.runs import (
    ASPECTS,
    BUILT_IN,
    CRASH,
    Talk,
    aspects,
    judge,
    means,
    person,
    reactions,
    results_of,
    write_run,
)


def accepted(k, of=4):
    return {"acceptance": reactions(*["accepted"] * k, *["rejected"] * (of - k))}


def compared(results, metric):
    return {(t.within, t.a, t.b): t for t in results.comparisons if t.metric == metric}


def test_talking_more_gains_on_raw_entropy_and_not_at_a_matched_count(tmp_path):
    draw = random.Random(0)
    talks = [
        Talk(str(n), condition, verdicts={"aspects": aspects(*draw.choices(ASPECTS, k=k))})
        for n in range(150)
        for condition, k in (("wordy", 16), ("terse", 5))
    ]
    results = results_of(write_run(tmp_path, talks))
    (raw,) = compared(results, "aspect_entropy").values()
    (matched,) = compared(results, "aspect_entropy_matched").values()
    assert raw.significant and raw.delta > 0.4
    assert not matched.significant and abs(matched.delta) < 0.05


def test_cells_with_different_users_are_paired_on_those_in_both(tmp_path):
    scores = {"full": {"a": 4, "b": 3, "c": 3, "d": 0}, "small": {"a": 1, "b": 2, "c": 0, "e": 4}}
    talks = [
        Talk(who, condition, verdicts=accepted(scores[condition][who]))
        for who in "abcde"
        for condition in scores
        if who in scores[condition]
    ]
    results = results_of(
        write_run(tmp_path, [*talks, Talk("f", crs="other", verdicts=accepted(1))])
    )
    tests = compared(results, "acceptance_rate")
    assert set(tests) == {("chat", "full", "small"), ("full", "chat", "other")}
    test = tests["chat", "full", "small"]
    assert (test.n, test.delta) == (3, approx(7 / 12))
    assert test.p == test.p_holm == approx(stats.ttest_rel([4, 3, 3], [1, 2, 0]).pvalue)
    assert test.users_needed > 3
    assert means(results)["acceptance_rate"] == 10 / 16
    assert tests["full", "chat", "other"].reason == "no user has a value on both sides"


def grid(extra=lambda draw: {}):
    draw, other = random.Random(1), random.Random(2)
    return [
        Talk(
            str(n),
            condition,
            crs,
            verdicts=accepted(draw.randint(0, 4))
            | {"aspects": aspects(*draw.choices(ASPECTS, k=3))}
            | extra(other),
        )
        for n in range(8)
        for condition in "fs"
        for crs in "xy"
    ]


def test_the_primary_metrics_are_one_family_that_another_judge_does_not_move(tmp_path):
    def more(draw):
        return {
            "satisfaction": Satisfaction(satisfaction=draw.randint(1, 5)),
            "conversation_audit": ConversationAudit(verdict=draw.choice(["ACCEPT", "REJECT"])),
            "a_second": aspects(*draw.choices(ASPECTS, k=3)),
        }

    before = results_of(write_run(tmp_path / "a", grid()))
    judges = {"a_second": BUILT_IN["aspects"], **BUILT_IN, "satisfaction": Satisfaction}
    del judges["mentions"]
    after = results_of(write_run(tmp_path / "b", grid(more), judges))
    family = [test for test in before.comparisons if test.primary]
    assert len(family) == 8
    assert [test.p_holm for test in family] == holm([test.p for test in family])
    assert [test.p_holm for test in after.comparisons if test.primary] == [t.p_holm for t in family]
    assert [test.primary for test in compared(after, "satisfaction").values()] == [False] * 4


def test_each_judge_model_is_filtered_by_its_own_audit_and_their_agreement_is_given(tmp_path):
    judges = {
        f"{name}{suffix}": judge(f"{name}{suffix}", BUILT_IN[name], model)
        for suffix, model in (("", "gpt"), ("2", "deepseek"))
        for name in ("aspects", "conversation_audit")
    }

    def talk(aspect, first, second):
        audits = {"conversation_audit": first, "conversation_audit2": second}
        found = dict.fromkeys(("aspects", "aspects2"), aspects(aspect))
        return Talk(verdicts=found | {k: ConversationAudit(verdict=v) for k, v in audits.items()})

    talks = [
        talk("a", "ACCEPT", "ACCEPT"),
        talk("b", "PARTIAL", "REJECT"),
        talk("c", "REJECT", "REJECT"),
    ]
    results = results_of(write_run(tmp_path, talks, judges, analysis={"audit_filter": True}))
    assert means(results)["aspect_entropy"] == approx(math.log(2))
    assert means(results)["aspects2.aspect_entropy"] == 0
    everything = {cell.metric: cell.mean for cell in results.sensitivity.cells}
    assert everything["aspects2.aspect_entropy"] == approx(math.log(3))
    assert [c.excluded for c in results.cells if c.metric.endswith(".aspect_entropy")] == [2]
    (agreement,) = (each for each in results.judge_agreement if each.statistic == "kappa")
    assert (agreement.value, agreement.n) == (approx(0.5), 3)


def test_the_leaderboard_shows_open_places_and_a_reversal(tmp_path):
    draw = random.Random(3)
    levels = {"f": {"x": 7, "y": 7, "z": 1}, "s": {"x": 1, "y": 4, "z": 7}}
    talks = [
        Talk(str(n), condition, crs, verdicts=accepted(level + draw.randint(0, 2), 10))
        for n in range(20)
        for condition in levels
        for crs, level in levels[condition].items()
    ]
    results = results_of(write_run(tmp_path, talks))
    places = {(s.condition, s.crs): (s.best_rank, s.worst_rank) for s in results.leaderboard}
    assert [places["f", crs] for crs in "xyz"] == [(1, 2), (1, 2), (3, 3)]
    assert [places["s", crs] for crs in "zyx"] == [(1, 1), (2, 2), (3, 3)]
    (stability,) = results.stability
    assert set(stability.reversals) == {("x", "z"), ("y", "z")}
    assert stability.tau < 0


def test_failing_on_the_hard_users_gains_no_place(tmp_path):
    talks = [
        Talk(str(n), crs=crs, verdicts=accepted(level + 5 * (n < 10), 10))
        if crs != "fragile" or n < 10
        else Talk(str(n), crs=crs, failure=CRASH)
        for n in range(20)
        for crs, level in (("fragile", 2), ("good", 3), ("poor", 1))
    ]
    results = results_of(write_run(tmp_path, talks, analysis={"primary": ["acceptance_rate"]}))
    rates = [means(results, crs=crs)["acceptance_rate"] for crs in ("fragile", "good")]
    assert rates == approx([0.7, 0.55])
    places = [(one.crs, one.rank, one.best_rank, one.worst_rank) for one in results.leaderboard]
    assert places == [("good", 1, 1, 1), ("fragile", 2, 2, 2), ("poor", 3, 3, 3)]
    assert "`good` has the highest acceptance rate (0.550 over its own" in findings(results, ())[0]


def test_a_gap_that_only_the_correction_leaves_open_is_worded_so(tmp_path):
    talks = [
        Talk(str(n), crs=crs, verdicts=accepted(k + n % 2))
        for n in range(4)
        for crs, k in (("x", 1), ("y", 2))
    ]
    test = results_of(write_run(tmp_path, talks)).comparisons[0]
    for p, said in ((0.04, True), (0.06, False)):
        sentence = gap(replace(test, p=p, p_holm=0.5, significant=False), "it", 0.05)
        assert ("once the number of tests is allowed for" in sentence) == said


def test_crss_that_share_no_user_are_ranked_by_their_means(tmp_path):
    talks = [Talk(crs, crs=crs, verdicts=accepted(k)) for crs, k in (("x", 1), ("y", 3), ("z", 3))]
    ranks = {one.crs: one.rank for one in results_of(write_run(tmp_path, talks)).leaderboard}
    assert ranks == {"y": 1, "z": 1, "x": 3}


def test_a_metric_where_lower_is_better_ranks_the_lowest_first(tmp_path):
    talks = [
        Talk(str(n), crs=crs, verdicts=accepted(k))
        for n in range(9)
        for crs, k in (("x", 1), ("y", 3))
    ]
    results = results_of(write_run(tmp_path, talks, analysis={"primary": ["rejection_rate"]}))
    assert [(each.crs, each.beats) for each in results.leaderboard] == [("y", ("x",)), ("x", ())]


def test_breakdowns_show_for_whom_a_crs_fails(tmp_path):
    talks = [
        Talk(who, opening=opening, verdicts=accepted(k + (opening == "mood")))
        for who, k in (("easy", 3), ("picky", 0))
        for opening in ("mood", "movie")
    ]
    results = results_of(write_run(tmp_path, talks, users=[person("easy", 1), person("picky", 5)]))
    assert {(each.by, each.value): each.mean for each in results.subgroups} == {
        ("opening", "mood"): 5 / 8,
        ("opening", "movie"): 3 / 8,
        ("pickiness", "1"): 7 / 8,
        ("pickiness", "5"): 1 / 8,
    }


def test_a_half_done_user_waits_and_an_unjudged_run_is_unfinished(tmp_path):
    done = {"aspects": aspects("a", "b")}
    talks = [Talk("a", verdicts=done), Talk("b", verdicts=done), Talk("b", pending=True), Talk("c")]
    results = results_of(write_run(tmp_path, talks))
    (cell,) = (cell for cell in results.cells if cell.metric == "aspect_entropy")
    assert (cell.n, sum(cell.missing.values()), cell.excluded) == (1, 2, 0)
    (account,) = results.accounts
    assert (account.pending, account.unjudged, results.finished) == (1, 1, False)


def test_a_large_grid_compares_every_pair_only_on_the_metrics_that_the_study_chose(tmp_path):
    verdicts = accepted(1) | {"satisfaction": Satisfaction(satisfaction=3)}
    results = results_of(write_run(tmp_path, [Talk(crs=crs, verdicts=verdicts) for crs in "abcde"]))
    sizes = [len(compared(results, m)) for m in ("acceptance_rate", "satisfaction", "success_rate")]
    assert sizes == [10, 10, 4]


def test_two_judges_agreement_is_given_question_by_question(tmp_path):
    class Manners(BaseModel):
        polite: bool
        brief: bool

    talks = [
        Talk(verdicts={"a": Manners(polite=True, brief=x), "b": Manners(polite=True, brief=y)})
        for x in (True, False)
        for y in (True, False)
    ]
    found = results_of(write_run(tmp_path, talks)).judge_agreement
    kappas = {each.on: each.value for each in found if each.statistic == "kappa"}
    assert kappas == {"polite": None, "brief": 0}
