"""Each metric on a case that is small enough to work out on paper."""

import enum
import math
from typing import Literal

from pydantic import BaseModel, Field
from pytest import approx

from siminter.core import verdicts
from siminter.core.history import Rating
from siminter.core.interview import Attempt, Audit, Claim, Flag, Interview, Traits
from siminter.core.records import Note, Stance, Turn
from siminter.evaluation.context import ATTACHED, Attached, launch_of
from siminter.evaluation.track import words
from siminter.store.reader import Reader
from siminter.store.writer import Writer
from tests.evaluation.runs import (
    CRASH,
    MALFORMED,
    Talk,
    aspects,
    crs,
    judge,
    means,
    person,
    results_of,
    user,
    write_run,
)

LN2 = math.log(2)


def measure(folder, talks, **more):
    return means(results_of(write_run(folder, talks, **more)))


def holds(found, **expected):
    assert {name: found[name] for name in expected} == approx(expected)


def mentions(*entries):
    return verdicts.Mentions(
        mentions=[
            {"title": item or "Unknown", "item": item, "speaker": who, "turn": 0, "rating": rating}
            for item, who, rating in entries
        ]
    )


def test_words_are_split_in_any_script_and_keep_their_apostrophes():
    assert words("Don’t say 'Amélie'—it's नमस्ते!") == ["don't", "say", "amélie", "it's", "नमस्ते"]


def test_two_equally_frequent_aspects_give_069_once_generic_words_are_gone(tmp_path):
    talks = [
        Talk(verdicts={"aspects": aspects("Pacing", "the movie", "Overall film", "humor")}),
        Talk(verdicts={"aspects": aspects("the pacing.", "humor", sentiments=["negative"] * 2)}),
    ]
    results = results_of(write_run(tmp_path, talks))
    holds(means(results), aspect_entropy=LN2, aspect_count=2, aspect_mentions=4)
    holds(means(results), aspect_entropy_matched=LN2, sentiment_entropy=LN2, zero_aspect_entropy=0)
    assert results.vocabulary == {"full": [("pacing", 2, 0.5), ("humor", 2, 0.5)]}


def test_no_aspect_scores_zero_and_only_a_failed_extraction_is_missing(tmp_path):
    talks = [
        Talk("a", verdicts={"aspects": aspects("story")}),
        Talk("b", verdicts={"aspects": MALFORMED}),
    ]
    cells = {cell.metric: cell for cell in results_of(write_run(tmp_path, talks)).cells}
    raw, matched = cells["aspect_entropy"], cells["aspect_entropy_matched"]
    assert (raw.mean, raw.n, raw.excluded) == (0, 1, 1)
    assert raw.missing == {"the judge 'aspects' failed": 1}
    assert (matched.mean, matched.missing["fewer than 4 aspect mentions"]) == (None, 1)
    assert cells["zero_aspect_entropy"].mean == 1


def test_copied_aspects_and_the_interview_audit_are_counted(tmp_path):
    turns = [Turn(speaker=who, text="x") for who in ("interviewer", "interviewee") * 3]
    flag = Flag(turn=1, kind="caricature", severity="high", evidence="x")
    audits = [
        Audit(verdict="REGENERATE", flags=[flag] * 3),
        Audit(
            verdict="PARTIAL", flags=[flag.model_copy(update={"kind": "fabrication"})], dropped=[1]
        ),
    ]
    interview = Interview(attempts=[Attempt(turns=turns, audit=audit) for audit in audits])
    claim = Claim(attribute="liked_aspect", value="Relentless pacing", quote="x")
    talk = Talk(
        verdicts={"aspects": aspects("pacing", "slow pacing", "ace", "humor")}, interview="i-u"
    )
    traits = Traits(claims=[claim], dropped=[claim] * 2)
    results = results_of(write_run(tmp_path, [talk], interviews=[("u", interview, traits)]))
    assert means(results)["aspects_copied"] == 0.25
    audit = results.interviews
    assert audit.verdicts == {"REGENERATE": 1, "PARTIAL": 1}
    assert audit.flags == {"caricature": 3, "fabrication": 1}
    assert (audit.turns_dropped, audit.turns_audited) == (1, 3)
    assert (audit.claims_kept, audit.claims_dropped) == (1, 2)


def test_item_entropy_counts_what_the_user_introduced(tmp_path):
    own = [("1", "user", None), ("3", "crs", None)]
    talks = [
        Talk(verdicts={"mentions": mentions(*own, ("2", "user", None))}),
        Talk(verdicts={"mentions": mentions(*own, (None, "user", None))}),
    ]
    # Mentions are (1/2, 1/4, 0, 0, 1/4 outside), and the catalog's (.1, .2, .3, .4, 0).
    ours = 0.5 * math.log2(0.5 / 0.3) + 0.25 * math.log2(0.25 / 0.225) + 0.25
    theirs = 0.1 * math.log2(0.1 / 0.3) + 0.2 * math.log2(0.2 / 0.225) + 0.7
    found = measure(tmp_path, talks)
    holds(found, item_entropy=1.5 * LN2, item_entropy_matched=1.5 * LN2, item_entropy_pooled=1.5)
    holds(found, item_jsd=(ours + theirs) / 2)


def test_without_a_mentions_judge_the_linked_titles_are_used(tmp_path):
    turns = (user("a", "1"), crs("b", "2"), user("c", "2", "3"))
    holds(measure(tmp_path, [Talk(turns=turns)]), item_entropy=LN2)


def test_ratings_are_set_against_movielens_and_the_persons_own_labels(tmp_path):
    given = {"1": 5, "2": 4, "3": 1, "4": 4}
    labels = [Rating(item=item, liked=item != "4") for item in given]
    many = [(str(n), "crs", 1 + n % 5) for n in range(100, 130)]
    talks = [
        Talk(verdicts={"mentions": mentions(*((item, "crs", r) for item, r in given.items()))}),
        Talk(crs="busy", verdicts={"mentions": mentions(*many)}),
    ]
    write_run(tmp_path, talks, users=[person("u", ratings=labels)])
    reference = {"1": 0.75, "2": 0.25, "3": 0.5} | {item: -rating for item, _, rating in many}
    with Reader(tmp_path) as reader, Writer(tmp_path) as writer:
        writer.put(ATTACHED, Attached(launch=launch_of(reader.manifest), mean_ratings=reference))
    results = results_of(tmp_path)
    found = means(results)
    holds(found, rating_correlation_pooled=0.25 / math.sqrt(26 / 3 * 0.125), persona_agreement=0.5)
    holds(
        found, persona_majority_rate=0.75, persona_liked_share=0.75, persona_balanced_accuracy=1 / 3
    )
    assert found["rating_correlation"] is None
    assert means(results, crs="busy")["rating_correlation"] == approx(-1)


def test_variety_reads_the_users_turns_and_no_ngram_spans_two(tmp_path):
    turns = (user("a b c, a b"), crs("x y z"), user("A b c"))
    found = measure(tmp_path, [Talk(turns=turns)], analysis={"matched_words": 2})
    holds(found, type_token_ratio=3 / 8, bigram_monotony=3 / 6, trigram_monotony=1 / 4)
    holds(found, words_per_turn=4, user_turns=2, type_token_ratio_matched=(2 - 7 / 28) / 2)


def reaction(item, turn, outcome):
    answered = None if outcome == "neutral" else turn + 1
    return {
        "title": f"T{item}",
        "item": item,
        "turn": turn,
        "outcome": outcome,
        "answered": answered,
    }


def test_crs_outcomes(tmp_path):
    turns = (
        user("a", "1"),
        crs("b", "1", "2", seconds=1),
        user("c"),
        crs("d", "4", seconds=3),
        user("e"),
    )
    good = [
        reaction("2", 1, "rejected"),
        reaction("4", 3, "accepted"),
        reaction(None, 3, "accepted"),
    ]
    talks = [
        Talk(turns=turns, verdicts={"acceptance": verdicts.Acceptance(reactions=reactions)})
        for reactions in (good, [reaction("2", 1, "neutral")])
    ]
    found = measure(tmp_path, [*talks, Talk(failure=CRASH), Talk(failure=MALFORMED)])
    holds(found, acceptance_rate=2 / 4, rejection_rate=1 / 4, out_of_catalog_rate=1 / 4)
    holds(found, success_rate=1 / 2, turns_to_acceptance=2, successful_round_ratio=1 / 4)
    holds(found, reward_per_turn=1 / 10, repeat_rate=1 / 3, latency=2, catalog_coverage=2 / 4)
    holds(
        found, suggestion_popularity=(3 / 8 + 7 / 8) / 2, crs_failure_rate=1 / 3, verdicts_model=1
    )


STANCES = (
    user("hello"),
    crs("these", "1", "2", "3", "4"),
    user(
        "well",
        stances=[
            Stance(item="1", accepted=True, source="looked_up"),
            Stance(item="2", accepted=False, source="looked_up"),
            Stance(item="3", accepted=False, source="predicted"),
        ],
    ),
)


def test_stances_give_outcomes_with_no_judge_and_a_silent_crs_has_no_success(tmp_path):
    talks = [Talk(turns=STANCES), Talk(crs="silent"), Talk(condition="model", turns=STANCES[:2])]
    results = results_of(write_run(tmp_path, talks))
    found = means(results)
    holds(
        found, acceptance_rate=1 / 3, acceptance_rate_looked_up=1 / 2, acceptance_rate_predicted=0
    )
    holds(found, verdicts_looked_up=2 / 4, verdicts_predicted=1 / 4, verdicts_model=1 / 4)
    silent = means(results, crs="silent")
    assert (silent["acceptance_rate"], silent["success_rate"]) == (None, 0)
    assert means(results, "model")["success_rate"] is None


def test_a_stance_overrules_the_judge_who_decides_the_rest(tmp_path):
    judged = verdicts.Acceptance(reactions=[reaction(item, 1, "accepted") for item in "1234"])
    found = measure(tmp_path, [Talk(turns=STANCES, verdicts={"acceptance": judged})])
    holds(found, acceptance_rate=2 / 4)


def test_the_conversation_audit_is_summed_up(tmp_path):
    findings = [{"kind": "persona_drift", "turn": turn} for turn in (0, 2)]
    audits = [{"verdict": "REJECT", "findings": findings}, {"verdict": "ACCEPT"}]
    talks = [Talk(verdicts={"conversation_audit": verdicts.ConversationAudit(**a)}) for a in audits]
    found = measure(tmp_path, talks, analysis={"audit_filter": True})
    holds(found, audit_reject_rate=0.5, audit_partial_rate=0, persona_drift_rate=0.5)


class Mood(enum.Enum):
    CALM = "calm"
    CROSS = "cross"


class Manners(BaseModel):
    polite: bool = Field(json_schema_extra={"better": "higher"})
    slips: int | None = Field(json_schema_extra={"aggregate": "sum", "better": "lower"})
    tone: Literal["warm", "cold"] = "warm"
    mood: Mood | None = None
    why: str = ""


def test_every_bool_number_and_choice_of_a_verdict_is_a_metric(tmp_path):
    given = [
        Manners(polite=True, slips=2, mood="calm"),
        Manners(polite=False, slips=None, tone="cold"),
        Manners(polite=False, slips=3),
    ]
    talks = [
        Talk(verdicts={"m": m, "satisfaction": verdicts.Satisfaction(satisfaction=4)})
        for m in given
    ]
    results = results_of(write_run(tmp_path, talks))
    assert {
        name: value for name, value in means(results).items() if name.startswith("m.")
    } == approx(
        {"m.polite": 1 / 3, "m.slips": 5, "m.tone.warm": 2 / 3, "m.tone.cold": 1 / 3}
        | {"m.mood.calm": 1, "m.mood.cross": 0}
    )
    assert means(results)["satisfaction"] == 4
    better = {measure.name: measure.better for measure in results.metrics}
    assert [better[name] for name in ("m.polite", "m.slips", "m.tone.warm")] == [
        "higher",
        "lower",
        None,
    ]


def test_an_observers_values_are_aggregated_within_each_conversation(tmp_path):
    def notes(*slips):
        ours = [Note(observer="o", values={"polite": True, "slips": n}) for n in slips]
        return [*ours, Note(observer="other", values={"slips": 99})]

    talks = [Talk(notes=notes(1, 2)), Talk(notes=notes(5)), Talk(notes=notes())]
    found = measure(tmp_path, talks, observers={"o": judge("o", Manners)})
    assert (found["o.slips"], found["o.polite"], found["o.mood.calm"]) == (4, 1, None)


def test_a_verdict_that_only_shares_a_built_ins_name_is_read_by_its_fields(tmp_path):
    class Aspects(BaseModel):
        depth: float

    assert measure(tmp_path, [Talk(verdicts={"mine": Aspects(depth=2)})])["mine.depth"] == 2
