import unicodedata

from hypothesis import given
from hypothesis import strategies as st

from siminter.core.terminal import plain


def test_escapes_are_written_out():
    assert plain("\x1b[2Jgone\rover\x9b\u202e") == r"\x1b[2Jgone\rover\x9b\u202e"


def test_ordinary_text_is_untouched():
    text = "Amélie\t天空の城\nمی\u200cخواهم 👨\u200d👩 [bold]"
    assert plain(text) == text
    assert plain("one\r\ntwo") == "one\ntwo"


@given(st.text())
def test_no_control_character_but_tab_and_newline_is_left(text):
    assert {c for c in plain(text) if unicodedata.category(c) == "Cc"} <= {"\t", "\n"}
