import pytest
from hypothesis import given
from hypothesis import strategies as st

from siminter.core.records import Turn
from siminter.viewer.marks import Mark, locate, mark_turns
from tests.viewer.script import HEAT, UP


@pytest.mark.parametrize(
    ("needle", "text", "start", "stop"),
    [
        ("Up", "Give up? Upon my word, Up is good", 23, 25),
        ("i don't care", "Well, I  don’t care.", 6, 19),
        ("Heat (1995)", "🎬 Heat (1995)!", 2, 13),
        ("节奏很慢", "我觉得节奏很慢啊", 3, 7),
        ("absent", "Well", 0, 0),
        ("", "Well", 0, 0),
    ],
)
def test_words_are_found_where_they_stand(needle, text, start, stop):
    assert locate(needle, text) == range(start, stop)


def test_a_quote_may_overlap_a_title_and_an_unnamed_item_is_still_shown():
    turn = Turn(speaker="user", text="I love Heat (1995) dearly", items=("1", "2"))
    mark = Mark(turn=0, by="judge", label="fond", quote="love Heat")
    (marked,) = mark_turns([turn], {"1": HEAT, "2": UP}, [mark])
    assert [(piece.text, piece.item, piece.marks) for piece in marked.pieces] == [
        ("I ", None, ()),
        ("love ", None, (0,)),
        ("Heat", "1", (0,)),
        (" (1995)", "1", ()),
        (" dearly", None, ()),
    ]
    assert marked.unplaced == ("2",)


@given(st.text("ab )Up"), st.lists(st.text("ab )Up")))
def test_marking_never_changes_the_text(text, quotes):
    marks = [Mark(turn=0, by="judge", label="", quote=quote) for quote in quotes]
    (marked,) = mark_turns([Turn(speaker="crs", text=text, items=("2",))], {"2": UP}, marks)
    assert "".join(piece.text for piece in marked.pieces) == text
