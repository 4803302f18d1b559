import numpy as np
import pytest

from siminter.core.hashing import digest
from siminter.core.json import dumps, loads


def test_a_key_is_what_format_1_runs_hold():
    assert (
        digest({"é": [1, 0.1, 1e-7, None], "a": "x\n\x7f"}, (True, 5.0))
        == "fc70d7b416450c503b940390"
    )


def test_numpys_text_is_text_and_an_unknown_object_is_refused():
    assert dumps([np.str_("a")]) == b'["a"]'
    with pytest.raises(TypeError, match="object cannot be written"):
        dumps(object())


@pytest.mark.parametrize(
    "text", [b"[" * 100_000, b'"\xff"', b"NaN", b"1e999", b"", "\ud800"], ids=lambda t: ascii(t[:5])
)
def test_all_bad_text_is_a_value_error(text):
    with pytest.raises(ValueError):
        loads(text)
