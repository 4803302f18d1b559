"""The examples, declared roles and AutoGen, through the public names."""

import ast
import asyncio
import json
from pathlib import Path

import pytest
from autogen_agentchat.agents import AssistantAgent
from autogen_agentchat.teams import RoundRobinGroupChat

import siminter
from siminter.core.registry import load
from siminter.testing import Contract, ScriptedModel, small_study
from tests.runs import calls, conversations, on, sweep

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_the_examples_run_together_and_reach_the_report(tmp_path, fake):
    study = on(
        fake,
        crs={
            "genres": f"{EXAMPLES}/genre_crs.py:GenreCRS",
            "concierge": f"{EXAMPLES}/autogen_crs.py:Concierge",
        },
        speakers={"friend": {"type": f"{EXAMPLES}/companion.py:Companion", "dislikes": "drama"}},
        judges={
            "pressure": f"{EXAMPLES}/pushiness.py:Pushiness",
            "manners": {"type": "prompt", "prompt": "Polite?", "fields": {"polite": "bool"}},
        },
        observers={"mood": {"type": "prompt", "prompt": "Calm?", "fields": {"calm": "bool"}}},
        analysis={"metrics": {"questions": f"{EXAMPLES}/questions_asked.py:QuestionsAsked"}},
    )
    outcome = siminter.run(study, out=tmp_path)
    assert outcome.complete
    results = json.loads((tmp_path / "report" / "results.json").read_text(encoding="utf-8"))
    compared = {row["metric"] for row in results["comparisons"]}
    assert {"pressure.pushiness", "manners.polite", "mood.calm", "questions"} <= compared
    asked = [
        c["mean"] for c in results["cells"] if (c["metric"], c["crs"]) == ("questions", "genres")
    ]
    assert asked == [1]
    assert "friend" in set(siminter.open_run(outcome).turns["speaker"])
    assert any(call.messages[-1]["role"] == "tool" for call in calls(tmp_path))


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.py")), ids=lambda path: path.name)
def test_an_example_imports_public_names_only(path):
    nodes = ast.walk(ast.parse(path.read_text(encoding="utf-8")))
    modules = [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    assert [module for module in modules if module.startswith("siminter")] == ["siminter"]


def test_every_public_name_loads():
    assert all(callable(getattr(siminter, name)) for name in siminter.__all__)


class TestGenreCRS(Contract):
    plugin = load("genre_crs.py:GenreCRS", EXAMPLES)


def test_the_contract_catches_state_shared_between_conversations(tmp_path):
    class Leaky(siminter.CRS):
        heard = []

        async def respond(self, turns):
            self.heard.append(turns)
            return f"Turn {len(self.heard)}."

    class TestLeaky(Contract):
        plugin = Leaky

    with pytest.raises(AssertionError):
        TestLeaky().test_results_do_not_depend_on_what_else_is_running(tmp_path)


@pytest.mark.parametrize("questions", ["together", "singly"])
def test_a_declared_observer_can_end_a_conversation(tmp_path, questions):
    fields = {"angry": "bool", "heat": {"type": "int", "range": [1, 5]}}
    replies = {
        "false\n- heat": '{"angry": true, "heat": 4}',
        "- angry": '{"angry": true}',
        "- heat: a number from 1 to 5": '{"heat": 4}',
    }
    study = small_study(
        models={"default": {"type": ScriptedModel, "replies": replies, "questions": questions}},
        observers={"o": {"type": "prompt", "prompt": "?", "fields": fields, "end_when": "angry"}},
    )
    sweep(study, tmp_path)
    for one in conversations(tmp_path):
        assert (one.end_reason, one.notes[0].values) == ("o", {"angry": True, "heat": 4})


def test_a_verdict_out_of_its_range_is_a_counted_failure(tmp_path):
    judge = {"type": "prompt", "prompt": "Heat?", "fields": {"n": {"type": "int", "range": [1, 5]}}}
    model = {"type": ScriptedModel, "replies": {"Heat?": '{"n": 9}'}}
    outcome = sweep(small_study(models={"default": model}, judges={"heat": judge}), tmp_path)
    assert outcome.progress["verdicts"] == {"due": 4, "given": 0, "failed": 4}


class Pair(siminter.AutoGen):
    def build(self, client):
        agents = [AssistantAgent(name, client) for name in ("drafter", "editor")]
        return RoundRobinGroupChat(agents, max_turns=2)


@pytest.mark.parametrize(
    ("section", "seat", "turns"),
    [
        ("crs", siminter.CRS, 3),
        ("conditions", siminter.User, 4),
        ("observers", siminter.Observer, 3),
    ],
)
def test_a_team_takes_a_seat_and_its_calls_are_journalled(tmp_path, section, seat, turns):
    class Seated(Pair, seat):
        pass

    assert sweep(small_study(**{section: {"team": Seated}}), tmp_path).complete
    assert sum(call.role == "team" for call in calls(tmp_path)) == 4 * turns * 2


def test_the_budget_stops_a_team_without_failing_it(tmp_path, fake):
    class Seated(Pair, siminter.User):
        pass

    study = on(fake, conditions={"team": Seated}, judges=[])
    progress = sweep(study | {"budget": {"tokens": 1400}}, tmp_path).progress
    assert (progress["state"], progress["failures"]) == ("stopped", [])
    assert sweep(study, tmp_path).complete
    assert fake.stats["requests"] == 4 * 4 * 2


async def test_our_roles_join_an_autogen_team():
    async with siminter.troupe(small_study(conditions=["full"])) as troupe:
        person = troupe.users[0]
        critic = AssistantAgent("critic", troupe.client())
        agents = [await troupe.user("full", person), troupe.crs("popularity", person), critic]
        result = await RoundRobinGroupChat(agents, max_turns=5).run()
    assert [message.source for message in result.messages] == [
        "user",
        "crs",
        "critic",
        "user",
        "crs",
    ]
    assert result.messages[1].content != result.messages[4].content


async def test_run_works_inside_a_running_loop(tmp_path):
    assert asyncio.get_running_loop()
    assert sweep(small_study(), tmp_path).complete


@pytest.mark.parametrize(("questions", "users"), [("together", 2), ("singly", 0)])
def test_a_fault_that_the_audit_never_asks_about_has_no_rate(tmp_path, questions, users):
    model = {"type": ScriptedModel, "questions": questions}
    sweep(small_study(models={"default": model}, judges=["conversation_audit"]), tmp_path)
    counted = siminter.open_run(tmp_path).cells.set_index("metric")["n"]
    assert (counted["role_confusion_rate"], counted["caricature_rate"]) == (users, users)
    assert counted["fabrication_rate"] == 2
