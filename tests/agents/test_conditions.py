"""The conditions beyond the paper's two, through the real orchestrator and store."""

import pytest

from siminter import CRS as Recommender
from siminter.core.errors import InputError
from siminter.core.records import CRS, USER
from siminter.data.sample import Sample
from siminter.data.withheld import reserve, target_of
from siminter.evaluation.analysis import analyse
from siminter.evaluation.collect import Collected
from siminter.evaluation.context import Context
from siminter.store.reader import Reader
from siminter.testing import ScriptedModel, small_study
from tests.runs import calls, conversations, sweep

DATA = Sample(Sample.Options()).load()
EVERY = ["full", "direct", "unaudited", "shuffled", "grounded", "lookup", "cshi"]


def study(**settings):
    return small_study(**{"users": {"sample": 3}, "openings": ["movie"], **settings})


def cells(folder):
    with Reader(folder) as reader:
        results = analyse(Collected(Context(reader)))
    assert results.finished
    return {(cell.condition, cell.crs, cell.metric): cell for cell in results.cells}


def prompts(reader, *units):
    asked = (call for unit in units for call in reader.calls(unit))
    return "\n".join(message["content"] for call in asked for message in call.messages)


class Walker(Recommender):
    """Offers the catalog in order, many at a time, in plain text."""

    needs_model = False

    async def respond(self, turns):
        start = 25 * sum(turn.speaker == CRS for turn in turns)
        names = [item.name for item in self.catalog.items[start : start + 25]]
        return f"Try {' or '.join(names)}."


class Echo(Recommender):
    needs_model = False

    async def respond(self, turns):
        return " or ".join(self.catalog[item].name for item in turns[0].items)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("conditions")
    assert sweep(study(conditions=EVERY, judges=["acceptance", "aspects"]), folder).complete
    with Reader(folder) as reader:
        yield reader


def of(reader, condition):
    return [one for one in reader.conversations() if one.condition == condition]


def test_adding_conditions_changes_no_other_conditions_keys(run, tmp_path):
    sweep(study(conditions=["full", "lookup"], judges=[]), tmp_path)
    assert {one.id for one in conversations(tmp_path)} == {
        one.id for one in of(run, "full") + of(run, "lookup")
    }


def test_a_second_launch_finds_nothing_to_do(run):
    before = len(calls(run.folder))
    again = sweep(study(conditions=EVERY, judges=["acceptance", "aspects"]), run.folder)
    assert again.complete and len(calls(run.folder)) == before


def test_direct_has_traits_from_one_call_and_no_interview(run):
    enrichments = {one.id: one for one in run.enrichments()}
    for one in of(run, "direct"):
        assert [call.role for call in run.calls(one.interview)] == ["direct_enricher"]
        assert enrichments[one.interview].traits.pickiness


def test_unaudited_takes_the_first_attempt_of_the_same_interview_and_asks_for_no_other(run):
    enrichments = {one.id: one.interview for one in run.enrichments()}
    for ours, full in zip(of(run, "unaudited"), of(run, "full"), strict=True):
        (attempt,) = enrichments[ours.interview].attempts
        assert attempt.turns == enrichments[full.interview].attempts[0].turns
        assert attempt.audit is None
        assert {call.role for call in run.calls(ours.interview)} <= {"enricher"}


def test_shuffled_lends_each_interview_once_and_never_to_its_own_user(run):
    own = {one.user: one.interview for one in of(run, "full")}
    lent = {one.user: one.interview for one in of(run, "shuffled")}
    assert sorted(lent.values()) == sorted(own.values())
    assert all(lent[user] != own[user] for user in own)


def test_shuffled_refuses_a_single_user(tmp_path):
    with pytest.raises(InputError, match="two or more"):
        sweep(study(conditions=["shuffled"], users={"sample": 1}), tmp_path)


def test_reserved_ratings_reach_no_prompt_of_grounded_or_its_interview(run):
    checked = 0
    for one in of(run, "grounded"):
        offered = {item for turn in one.turns for item in turn.items}
        asked = prompts(run, one.id, one.interview)
        for item in reserve(DATA.histories[one.user], 0.5, 7) - offered:
            assert DATA.catalog[item].name not in asked
            checked += 1
        assert any(turn.stances for turn in one.turns)
    assert checked > 5


def test_lookup_skips_the_roles_that_need_a_model_and_is_still_measured(run):
    assert not any(run.calls(one.id) or one.verdicts for one in of(run, "lookup"))
    found = cells(run.folder)
    assert found["lookup", "popularity", "acceptance_rate"].n == 3
    assert found["lookup", "popularity", "aspect_entropy"].missing == {
        "'aspects' does not read this condition": 3
    }
    assert found["full", "popularity", "aspect_entropy"].n == 3


def test_a_judge_that_a_condition_names_later_reads_its_old_conversations(tmp_path):
    sweep(study(conditions=["lookup"], judges=["aspects"]), tmp_path)
    before = [one.id for one in conversations(tmp_path)]
    named = {"lookup": {"judges": ["aspects"]}}
    assert sweep(study(conditions=named, judges=["aspects"]), tmp_path).complete
    assert [one.id for one in conversations(tmp_path) if "aspects" in one.verdicts] == before


@pytest.mark.parametrize("unrated", ["predict", "reject"])
def test_lookup_gives_the_real_verdicts_to_a_text_crs_with_no_model(tmp_path, unrated):
    settings = {"conditions": {"lookup": {"unrated": unrated}}, "crs": {"text": {"type": Walker}}}
    assert sweep(study(models={}, max_turns=6, **settings), tmp_path).complete
    for one in conversations(tmp_path):
        real = {r.item: r.liked for r in DATA.histories[one.user].ratings if r.liked is not None}
        stances = [stance for turn in one.turns for stance in turn.stances]
        looked_up = {s.item: s.accepted for s in stances if s.source == "looked_up"}
        assert looked_up.items() <= real.items()
        assert reserve(DATA.histories[one.user], 0.5, 7) <= looked_up.keys()
        others = {(s.source, s.accepted) for s in stances if s.item not in real}
        predicted = {("predicted", True), ("predicted", False)}
        assert others == (predicted if unrated == "predict" else {("unrated", False)})


def test_a_crs_that_echoes_the_users_likes_wins_nothing(tmp_path):
    sweep(study(conditions=["lookup"], crs={"echo": {"type": Echo}, "random": {}}), tmp_path)
    assert all(one.turns[1].items for one in conversations(tmp_path))
    assert cells(tmp_path)["lookup", "echo", "success_rate"].mean == 0


def test_cshi_has_ten_turns_and_is_never_told_its_targets_title(run):
    missed = [one for one in of(run, "cshi") if one.end_reason == "max_turns"]
    assert missed
    for one in missed:
        target = DATA.catalog[target_of(DATA.histories[one.user], 7, one.opening)]
        assert sum(turn.speaker == CRS for turn in one.turns) == 10
        assert target.name not in prompts(run, one.id)
        assert "termination" not in {call.role for call in run.calls(one.id)}


def test_cshi_accepts_its_target_alone_and_a_leaked_title_is_counted(tmp_path):
    user = "1"
    target = DATA.catalog[target_of(DATA.histories[user], 7, "movie")]
    model = {"type": ScriptedModel, "replies": {"[Open the chat,": f"I want {target.name}."}}
    settings = {"conditions": ["cshi"], "crs": {"text": {"type": Walker}}, "judges": []}
    sweep(study(users={"ids": [user, "2"]}, models={"default": model}, **settings), tmp_path)
    for one in conversations(tmp_path):
        wanted = target_of(DATA.histories[one.user], 7, "movie")
        accepted = [s.item for turn in one.turns for s in turn.stances if s.accepted]
        assert (accepted, one.end_reason) == ([wanted], USER)
    assert cells(tmp_path)["cshi", "text", "title_leakage"].mean == 0.5
