"""Resume by replay: each good reply is kept under its unit and request, with the exact prompt.

A unit's prompts repeat one another, so each line is stored once a unit and later named by its
number. A system prompt repeats across units, so it is stored once a run.
"""

import hashlib
import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from siminter.core.json import dumps, loads
from siminter.store.writer import Writer

Messages = Sequence[Mapping[str, Any]]
TEXTS_REMEMBERED = 4096


class Usage(NamedTuple):
    prompt_tokens: int = 0  # the cached ones included
    cached_tokens: int = 0
    completion_tokens: int = 0
    cost: float | None = 0.0  # US dollars; None when the price is unknown


class Call(NamedTuple):
    """A journalled call, read back."""

    part: str
    role: str
    model: str
    messages: Messages
    reply: str
    error: str | None
    usage: Usage
    seconds: float


def _number(content: bytes) -> int:
    return int.from_bytes(hashlib.sha256(content).digest()[:8], signed=True)


class Journal:
    """The calls of one unit, its judges' included."""

    __slots__ = ("_asked", "_cell", "_lines", "_replies", "_spoiled", "_unit", "_writer")

    def __init__(
        self, writer: Writer, unit: int, condition: str = "", crs: str = "", resumed: bool = False
    ) -> None:
        self._writer, self._unit, self._cell = writer, unit, (condition, crs)
        self._lines: dict[str, int] = {}
        self._replies: dict[int, tuple[str, float]] = {}
        self._spoiled: dict[int, int] = {}
        self._asked: set[int] = set()
        if resumed:
            query = "SELECT request, prompt, reply, error, seconds FROM calls WHERE unit = ?"
            for request, prompt, reply, error, seconds in writer.db.execute(
                f"{query} ORDER BY id", (unit,)
            ):
                for line in _new_lines(loads(prompt)):
                    self._lines[line] = len(self._lines)
                if error is None:
                    self._replies[request] = (reply, seconds)
                else:
                    self._spoiled[request] = self._spoiled.get(request, 0) + 1

    def key(self, *request: object) -> int:
        """The number of a request. Asking the very same thing again gets a new one."""
        key = _number(dumps(request))
        while key in self._asked:
            key = _number(str(key).encode())
        self._asked.add(key)
        return key

    def recall(self, key: int) -> tuple[str, float] | None:
        """The reply from before an interruption, and the seconds that it took."""
        return self._replies.get(key)

    def spoiled(self, key: int) -> int:
        """How many unusable replies earlier launches got to this request."""
        return self._spoiled.get(key, 0)

    def record(
        self,
        key: int,
        part: str,
        role: str,
        model: str,
        messages: Messages,
        reply: str,
        usage: Usage,
        seconds: float,
        error: str | None = None,
    ) -> None:
        prompt = dumps([self._pack(message) for message in messages])
        row = (self._unit, part, key, role, model, prompt, reply, error, *usage, seconds)
        self._writer.batch["call"].append(row)
        totals = self._writer.usage.setdefault((role, model, *self._cell), [0, 0, 0, 0, 0.0])
        totals[0] += 1
        totals[1] += usage.prompt_tokens
        totals[2] += usage.cached_tokens
        totals[3] += usage.completion_tokens
        totals[4] = None if usage.cost is None or totals[4] is None else totals[4] + usage.cost

    def _pack(self, message: Mapping[str, Any]) -> object:
        """A number for a system prompt, `[role, *lines]` for plain text, or else the message."""
        content = message.get("content")
        if len(message) != 2 or not isinstance(content, str):
            return message
        if message["role"] == "system":
            return self._writer.texts.get(content) or self._store_text(content)
        known = self._lines
        packed = [message["role"][0]]
        for line in content.split("\n"):
            number = known.get(line)
            if number is None:
                known[line] = len(known)
            packed.append(line if number is None else number)
        return packed

    def _store_text(self, text: str) -> int:
        texts = self._writer.texts
        if len(texts) >= TEXTS_REMEMBERED:
            texts.clear()
        number = texts[text] = _number(text.encode())
        self._writer.batch["text"].append((number, text))
        return number


_ROLES = {"u": "user", "a": "assistant", "t": "tool", "d": "developer"}


def _new_lines(prompt: Iterable[object]) -> list[str]:
    messages = (packed[1:] for packed in prompt if isinstance(packed, list))
    return [line for lines in messages for line in lines if isinstance(line, str)]


def read_calls(db: sqlite3.Connection, unit: int) -> list[Call]:
    lines: list[str] = []

    def unpack(packed: Any) -> Mapping[str, Any]:
        if isinstance(packed, int):
            (text,) = db.execute("SELECT text FROM texts WHERE id = ?", (packed,)).fetchone()
            return {"role": "system", "content": text}
        if isinstance(packed, dict):
            return packed
        content = "\n".join(line if isinstance(line, str) else lines[line] for line in packed[1:])
        return {"role": _ROLES[packed[0]], "content": content}

    calls = []
    for part, role, model, stored, reply, error, seconds, *usage in db.execute(
        "SELECT part, role, model, prompt, reply, error, seconds, prompt_tokens, cached_tokens,"
        " completion_tokens, cost FROM calls WHERE unit = ? ORDER BY id",
        (unit,),
    ).fetchall():
        prompt = loads(stored)
        lines += _new_lines(prompt)
        messages = [unpack(packed) for packed in prompt]
        calls.append(Call(part, role, model, messages, reply, error, Usage(*usage), seconds))
    return calls
