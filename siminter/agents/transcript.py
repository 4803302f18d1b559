"""A dialogue as a model sees it: as chat messages to go on with, or as data to read."""

import re
from collections.abc import Iterable, Sequence

from siminter.core.json import dumps
from siminter.core.records import CRS, Turn
from siminter.llm.model import Message, assistant, user

_NAMES = {CRS: "recommender"}
_UNSAFE = re.compile("[<\x85\u2028\u2029]")  # JSON leaves these alone


def quoted(text: str) -> str:
    """Text as a JSON string that can neither start a line nor write a tag."""
    literal = dumps(text).decode()
    if literal.isascii() and "<" not in literal:
        return literal
    return _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", literal)


def transcript(turns: Iterable[Turn]) -> str:
    """One numbered turn a line, between tags that no turn can close."""
    lines = [
        f"{number} {_NAMES.get(turn.speaker, turn.speaker)}: {quoted(turn.text)}"
        for number, turn in enumerate(turns)
    ]
    return "\n".join(["<transcript>", *lines, "</transcript>"])


def since_last(turns: Sequence[Turn], speaker: str) -> Sequence[Turn]:
    """What the others have said since `speaker` last spoke."""
    spoke = max((at for at, turn in enumerate(turns) if turn.speaker == speaker), default=-1)
    return turns[spoke + 1 :]


def as_messages(turns: Sequence[Turn], me: str, partner: str, cue: str) -> list[Message]:
    """The dialogue with `me` as the assistant, in strict alternation and with the user first.

    `cue` is said first where `me` opens. Voices other than `partner` are named.
    """
    messages = [user(cue)] if not turns or turns[0].speaker == me else []
    for turn in turns:
        named = turn.text if turn.speaker in (me, partner) else f"({turn.speaker}: {turn.text})"
        message = assistant(named) if turn.speaker == me else user(named)
        if messages and messages[-1]["role"] == message["role"]:
            message = {**message, "content": f"{messages.pop()['content']}\n{named}"}
        messages.append(message)
    return messages
