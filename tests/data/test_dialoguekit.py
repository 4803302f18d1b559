import json

import pytest

from siminter.core.errors import InputError
from siminter.data.dialoguekit import read_dialoguekit


def test_a_file_that_dialoguekit_wrote_is_read(tmp_path):
    from dialoguekit.core.dialogue import Dialogue
    from dialoguekit.core.utterance import Utterance
    from dialoguekit.participant import DialogueParticipant as Who

    dialogue = Dialogue("bot", "007", "first")
    for text, who in [("Hi.", Who.AGENT), ("A", Who.USER), (" ", Who.AGENT), ("film?", Who.USER)]:
        dialogue.add_utterance(Utterance(text, participant=who))
    text = json.dumps([dialogue.to_dict()], indent=1)
    (tmp_path / "a.json").write_text(text, encoding="utf-8-sig", newline="\r\n")
    (found,) = (read() for read in read_dialoguekit(tmp_path / "a.json"))
    assert (found.id, found.crs, found.user, found.status) == ("first", "bot", "007", "completed")
    assert [(t.speaker, t.text) for t in found.turns] == [("crs", "Hi."), ("user", "A\nfilm?")]


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ('[\n{"conversation": [}]', "line 2"),
        ("{}", "JSON array"),
        ("[3]", "dialogue 1: Input should be an object"),
        ('[{"conversation": []}, {"turns": []}]', "dialogue 2: conversation: Field required"),
        ('[{"conversation": [{"participant": "BOT", "utterance": ""}]}]', "1 participant"),
    ],
)
def test_a_faulty_file_is_refused_with_the_place(tmp_path, text, problem):
    (tmp_path / "a.json").write_text(text, encoding="utf-8")
    with pytest.raises(InputError, match=problem):
        [read() for read in read_dialoguekit(tmp_path / "a.json")]
