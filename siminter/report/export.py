"""A run's conversations in the formats of other tools, streamed in the order of the plan."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from siminter.core.json import dumps
from siminter.core.records import Conversation
from siminter.data.dialoguekit import to_dialoguekit
from siminter.report.files import replacing, write_csv

CELL_COLUMNS = ("id", "user", "condition", "crs", "opening", "repeat")
_OUTCOME_COLUMNS = ("status", "end_reason", "failure")
_TURN_COLUMNS = ("turn", "speaker", "text", "items", "seconds")


def write_jsonl(conversations: Iterable[Conversation], path: Path) -> None:
    """Every planned conversation, whole. Timings are left out, so equal runs give equal files."""
    timings = {"turns": {"__all__": {"seconds"}}}
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="\n") as file:
        for conversation in conversations:
            line = conversation.model_dump_json(exclude=timings)
            # Python's splitlines() and some editors would end the line at these.
            for separator in "\x85\u2028\u2029":
                line = line.replace(separator, f"\\u{ord(separator):04x}")
            file.write(f"{line}\n")


def write_turns(conversations: Iterable[Conversation], path: Path) -> None:
    """A row for each turn, and one for each conversation that has none."""

    def rows() -> Iterator[tuple[object, ...]]:
        for c in conversations:
            head = (*cell_of(c), c.status, c.end_reason, c.failure and c.failure.message)
            if not c.turns:
                yield (*head, *[None] * len(_TURN_COLUMNS))
            for position, turn in enumerate(c.turns):
                yield (*head, position, turn.speaker, turn.text, "|".join(turn.items), turn.seconds)

    write_csv(path, (*CELL_COLUMNS, *_OUTCOME_COLUMNS, *_TURN_COLUMNS), rows())


def write_dialoguekit(conversations: Iterable[Conversation], path: Path) -> None:
    """Those that are over: the format has no way to say that a dialogue is still under way."""
    over = (c for c in conversations if c.status in ("completed", "failed"))
    with replacing(path) as draft, draft.open("wb") as file:
        file.write(b"[")
        for number, conversation in enumerate(over):
            file.write((b",\n" if number else b"\n") + dumps(to_dialoguekit(conversation)))
        file.write(b"\n]\n")


def cell_of(conversation: Conversation) -> tuple[object, ...]:
    return tuple(getattr(conversation, column) for column in CELL_COLUMNS)


FORMATS: dict[str, Callable[[Iterable[Conversation], Path], None]] = {
    "jsonl": write_jsonl,
    "csv": write_turns,
    "dialoguekit": write_dialoguekit,
}
