import csv
import json
from types import SimpleNamespace

import pytest

from siminter.core.errors import InputError
from siminter.data.dialoguekit import read_dialoguekit
from siminter.report.export import write_jsonl
from siminter.workflows.export import export
from tests.workflows.stored import HOSTILE, USERS, write_run


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return write_run(tmp_path_factory.mktemp("run"))


def test_jsonl_has_every_planned_conversation_in_order(run, tmp_path):
    text = export(run, tmp_path / "new" / "all.jsonl").read_text(encoding="utf-8")
    lines = [json.loads(line) for line in text.splitlines()]
    assert [line["user"] for line in lines] == USERS
    assert [line["status"] for line in lines[9:]] == ["completed", "failed", "pending"]
    first = lines[0]
    assert first["turns"][0] == {"speaker": "user", "text": HOSTILE, "items": [], "stances": []}
    assert first["verdicts"]["satisfaction"] == {"satisfaction": 3}
    assert (first["end_reason"], first["notes"][0]["text"]) == ("termination", "done")


def test_csv_keeps_formulas_as_text_and_drops_no_conversation(run, tmp_path):
    with export(run, tmp_path / "all.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 22 and rows[0]["text"] == f"'{HOSTILE}"
    assert [(row["status"], row["failure"]) for row in rows[-2:]] == [
        ("failed", "No text."),
        ("pending", ""),
    ]


def test_dialoguekit_reads_the_export_with_ids_intact(run, tmp_path):
    from dialoguekit.utils.dialogue_reader import json_to_dialogues

    dialogues = json_to_dialogues(str(export(run, tmp_path / "all.json")))
    assert [one.conversation_id for one in dialogues] == [f"c{user}" for user in USERS[:11]]
    first = dialogues[0]
    assert (first.agent_id, first.user_id) == ("mine", "1")
    assert [u.utterance_id for u in first.utterances] == ["c1_0", "c1_1"]
    assert [u.participant.name for u in first.utterances] == ["USER", "AGENT"]
    assert first.utterances[0].text == HOSTILE
    assert dialogues[10].metadata["error"]["reason"] == "empty"


def test_we_read_our_own_dialoguekit_export(run, tmp_path):
    found = [read() for read in read_dialoguekit(export(run, tmp_path / "all.json"))]
    assert (found[0].condition, found[0].opening, found[0].turns[0].text) == (
        "full",
        "mood",
        HOSTILE,
    )
    assert [one.status for one in found[9:]] == ["completed", "failed"]


@pytest.mark.parametrize("name", ["run.sqlite", "run.sqlite-wal", "run.lock", "report/a", "."])
def test_the_runs_own_files_are_never_overwritten(run, name):
    before = (run / "run.sqlite").read_bytes()
    with pytest.raises(InputError, match="--out"):
        export(run, run / name)
    assert (run / "run.sqlite").read_bytes() == before


def test_a_broken_export_leaves_the_earlier_file(tmp_path):
    (path := tmp_path / "all.jsonl").write_text("earlier", encoding="utf-8")
    with pytest.raises(AttributeError):
        write_jsonl(SimpleNamespace(conversations=lambda: [SimpleNamespace()]), path)
    assert [file.read_text(encoding="utf-8") for file in tmp_path.iterdir()] == ["earlier"]
