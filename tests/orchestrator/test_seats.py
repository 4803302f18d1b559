"""Each seat gets only what it may know."""

import pytest

import siminter
from siminter.store.reader import Reader
from siminter.testing import ScriptedModel, small_study
from tests.runs import calls, conversations, sweep

CONDITION, SYSTEM = "zzcondition", "zzsystem"
JUDGES = ["mentions", "acceptance", "aspects", "conversation_audit", "satisfaction"]


def terse(request):
    """Nothing of a profile can reach a prompt through what someone says."""
    return None if request.schema else f"Let us try something else, such as number {request.seed}."


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    study = small_study(
        models={"default": {"type": ScriptedModel, "script": terse}},
        conditions={CONDITION: "full", "plain": "statistical_only"},
        crs={SYSTEM: "llm"},
        judges=JUDGES,
        users={"sample": 1},
        max_turns=5,
    )
    assert sweep(study, folder).complete
    with Reader(folder) as reader:
        (profile,) = reader.profiles().values()
    prompts = {}
    for call in calls(folder):
        prompts.setdefault(call.role, []).extend(one["content"] for one in call.messages)
    return profile, {role: "\n".join(texts) for role, texts in prompts.items()}


@pytest.mark.parametrize("role", ["interviewer", SYSTEM, "termination", "mentions", "aspects"])
def test_a_blind_seat_is_sent_nothing_of_the_profile(run, role):
    profile, prompts = run
    secrets = [item.name for item in profile.liked + profile.disliked]
    secrets += [line for line in profile.conversation if len(line) > 30]
    assert any(secret in prompts["interviewee"] for secret in secrets)
    assert [secret for secret in secrets if secret in prompts[role]] == []


def test_no_prompt_names_the_condition_or_the_crs(run):
    _, prompts = run
    assert {"aspects", "conversation_audit", "satisfaction"} <= prompts.keys()
    assert [role for role, text in prompts.items() if CONDITION in text or SYSTEM in text] == []


def test_only_the_enriched_user_is_told_of_pickiness(run):
    _, prompts = run
    assert "pick" in prompts[CONDITION].lower()
    assert "picki" not in prompts["plain"].lower()


@pytest.mark.parametrize(
    ("section", "seat"),
    [
        ("crs", siminter.CRS),
        ("judges", siminter.Judge),
        ("observers", siminter.Observer),
        ("speakers", siminter.Speaker),
    ],
)
def test_a_plug_in_in_a_blind_seat_has_no_profile_to_read(tmp_path, section, seat):
    class Nosy(seat):
        Verdict = siminter.Note

        async def respond(self, turns):
            assert self.seat.history is None
            return self.profile

    outcome = sweep(small_study(**{section: {"nosy": Nosy}}), tmp_path)
    (cause,) = outcome.progress["failures"]
    assert "may not see the user's profile" in cause["example"]
    assert cause["count"] == len(conversations(tmp_path))
