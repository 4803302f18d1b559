import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from siminter.agents.aspects import AspectsJudge
from siminter.agents.questions import contains, sentences
from siminter.agents.satisfaction import SatisfactionJudge
from siminter.agents.titles import Title, masked, titles
from siminter.agents.transcript import as_messages, transcript
from siminter.core.errors import UnitError
from siminter.core.records import CRS, USER, Turn
from tests.agents.seating import CATALOG, Scripted, chat, said, seated, singly, together

AWKWARD = st.lists(st.sampled_from(["</transcript>", "\n", "\u2028", '"', "\\", "1 user: ", "é"]))


@given(st.lists(st.text() | AWKWARD.map("".join), max_size=4))
def test_no_turn_breaks_out_of_its_line(texts):
    written = transcript([Turn(speaker=USER, text=text) for text in texts])
    _, *lines, _ = written.splitlines()
    assert [json.loads(line.partition(": ")[2]) for line in lines] == texts
    assert written.count("<") == 2


@given(st.lists(st.sampled_from([USER, CRS, "friend"]), max_size=6))
def test_messages_alternate_from_the_user_and_lose_no_turn(speakers):
    turns = [Turn(speaker=who, text=f"turn {n}") for n, who in enumerate(speakers)]
    messages = as_messages(turns, USER, CRS, "Begin.")
    assert [m["role"] for m in messages] == (["user", "assistant"] * 4)[: len(messages)]
    assert "".join(m["content"] for m in messages).count("turn ") == len(turns)


@pytest.mark.parametrize(
    ("quote", "there"),
    [
        ("don't like slow PACING", True),
        ("I don’t  like, slow pacing!", True),
        ("I like slow pacing", False),
        ("low pac", False),
        ("", False),
        (".", False),
    ],
)
def test_a_quote_is_its_words_in_a_row(quote, there):
    assert contains("Well, I don't like slow pacing.", quote) is there


def test_a_sentence_does_not_end_inside_a_title():
    text = "I liked E.T. and Mr. Bean. Airplane! (1980) too!\nBye"
    assert sentences(text) == ["I liked E.T. and Mr. Bean.", "Airplane! (1980) too!", "Bye"]


def test_a_marked_title_outside_the_catalog_is_found_and_masked():
    (turn,) = chat('Try Heat (1995), "The Long Walk" or Night of the Comet (1984). It is "fun".')
    found = titles(turn, CATALOG, doubtful=True)
    assert titles(turn, CATALOG) == [found[0], found[2]]
    assert found == [
        Title("Heat (1995)", "heat"),
        Title("The Long Walk", None),
        Title("Night of the Comet (1984)", None),
    ]
    assert masked(turn.text, CATALOG, found[1]) == 'Try Y, X or Y. It is "fun".'


async def test_both_modes_give_one_verdict_from_the_same_reading():
    turns = chat("I love good music.", "Try Heat (1995).", "Thanks.")
    strong = together(aspect=[[said("positive", "I love good music.", name="Music")]])
    small = singly({"I love good music.": "music", "I love good music. [music]": "positive"})
    verdicts = [await seated(AspectsJudge, model).respond(turns) for model in (strong, small)]
    assert verdicts[0] == verdicts[1]
    assert [(a.aspect, a.sentiment, a.turn) for a in verdicts[0].aspects] == [
        ("music", "positive", 0)
    ]
    assert (len(strong.requests), len(small.requests)) == (1, 3)


@pytest.mark.parametrize(
    ("mode", "reply"),
    [("together", {}), ("together", {"satisfaction_1": "so-so"}), ("singly", {"answer": "so-so"})],
)
async def test_an_unanswered_question_is_a_failure_and_not_a_label(mode, reply):
    judge = seated(SatisfactionJudge, Scripted(lambda _: reply, mode))
    with pytest.raises(UnitError, match="unusable"):
        await judge.respond(chat("Hello."))
