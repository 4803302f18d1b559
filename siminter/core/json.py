"""JSON as UTF-8 bytes. The standard library's would take much of a call's CPU."""

from typing import Any

import msgspec

Raw = msgspec.Raw  # JSON that is already written, to be put inside more


def _text(value: object) -> str:
    if isinstance(value, str):  # such as numpy's, from a plug-in
        return "".join(value)
    raise TypeError(f"a {type(value).__name__} cannot be written as JSON")


dumps = msgspec.json.Encoder(enc_hook=_text).encode
dumps_sorted = msgspec.json.Encoder(enc_hook=_text, order="deterministic").encode


def dumps_indented(value: object) -> bytes:
    return msgspec.json.format(dumps(value))


def loads(text: bytes | str | Raw, shape: Any = Any) -> Any:
    """Whatever is wrong with the text is a ValueError. A `Raw` in `shape` is left unread."""
    try:
        return msgspec.json.decode(text, type=shape)
    except RecursionError:
        raise ValueError("JSON is nested too deeply") from None
