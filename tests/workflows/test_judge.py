import json
from pathlib import Path

import pytest

import siminter.data
from siminter.agents.seats import Judge
from siminter.core.errors import InputError
from siminter.core.verdicts import Satisfaction
from siminter.workflows.judge import judge
from siminter.workflows.open_run import open_run
from tests.crs_adapters.seating import sample
from tests.workflows.stored import write_run


class Thanks(Judge):
    Verdict, needs_model, read = Satisfaction, False, []

    async def respond(self, turns):
        Thanks.read.append(turns)
        return Satisfaction(satisfaction=5 if "Thanks" in turns[-1].text else 1)


class Knowing(Thanks):
    sees_profile = True


STUDY = {"data": "sample", "judges": {"satisfaction": Thanks, "knowing": Knowing}}


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    """Drawing the report is tested elsewhere, and takes most of the time."""
    monkeypatch.setattr("siminter.workflows.report.write_report", lambda folder: None)
    Thanks.read.clear()


def dialogue(user, last, agent="bot", **metadata):
    said = [("AGENT", f"Try {sample().catalog.items[0].name}."), ("USER", last)]
    return {
        "conversation ID": "same",
        "agent": {"id": agent},
        "user": {"id": user},
        "conversation": [{"participant": who, "utterance": text} for who, text in said],
        "metadata": metadata,
    }


def saved(path, *dialogues):
    path.write_text(json.dumps(dialogues), encoding="utf-8")
    return path


def test_sources_stand_side_by_side_and_no_dialogue_is_lost(tmp_path):
    twins = [dialogue("ann", "Thanks")] * 2
    others = [dialogue("bo", "No"), dialogue("cy", "Thanks", error="KeyError"), dialogue("di", "")]
    first = saved(tmp_path / "arena.json", *twins, *others)
    second = saved(tmp_path / "b.json", dialogue("ann", "No"), dialogue("bo", "No", agent="other"))
    judge(STUDY, [first, f"sim={second}"], tmp_path / "run")
    run = open_run(tmp_path / "run")
    assert run.conversations.id.nunique() == 7 and set(run.notes.text) == {"same"}
    assert sorted(run.conversations.failure_reason.dropna()) == ["crashed", "empty"]
    cells = run.cells.query("metric == 'satisfaction'")
    assert cells[["condition", "crs", "mean", "n", "failed"]].values.tolist() == [
        ["arena", "bot", 3, 2, 2],
        ["sim", "bot", 1, 1, 0],
        ["sim", "other", 1, 1, 0],
    ]
    assert list(run.manifest.judges) == ["satisfaction"]
    assert all(turns[0].items == (sample().catalog.items[0].id,) for turns in Thanks.read)


def test_judging_again_reads_only_what_is_new(tmp_path):
    path = saved(tmp_path / "a.json", *(dialogue("simulator", f"No {n}") for n in range(6)))
    for size, total in ((2, 2), (5, 5), (5, 5), (None, 6)):
        judge(STUDY, [path], tmp_path / "run", sample=size)
        assert len(Thanks.read) == total
    run = open_run(tmp_path / "run")
    assert run.conversations.user.nunique() == 6 and len(run.turns) == 12


def test_the_studys_own_people_and_a_redial_file_are_sources(tmp_path):
    file = next(Path(siminter.data.__file__).parent.rglob("train_data.jsonl"))
    assert judge({**STUDY, "users": {"ids": ["3"]}}, ["data", file], tmp_path).complete
    table = open_run(tmp_path).conversations
    assert table.query("condition == 'data'").user.tolist() == ["3"] * len(
        sample().histories["3"].dialogues
    )
    assert len(table.query("condition == 'train_data'")) == len(file.read_bytes().splitlines())


def test_a_simulated_run_is_not_replaced(tmp_path):
    with pytest.raises(InputError, match="holds a simulated run"):
        judge(STUDY, ["data"], write_run(tmp_path))
    assert len(open_run(tmp_path).conversations) == 12
