"""A run's conversations in the formats of other tools, streamed in the order of the plan."""

from collections.abc import Callable, Iterator
from pathlib import Path

from siminter.core.json import dumps
from siminter.data.dialoguekit import to_dialoguekit
from siminter.report.files import replacing, write_csv
from siminter.store.flat import CELL_COLUMNS, TURN_COLUMNS, Row, transcripts
from siminter.store.reader import Reader


def write_jsonl(reader: Reader, path: Path) -> None:
    """Every planned conversation, whole. Timings are left out, so equal runs give equal files."""
    timings = {"turns": {"__all__": {"seconds"}}}
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="\n") as file:
        for conversation in reader.conversations():
            line = conversation.model_dump_json(exclude=timings)
            # Python's splitlines() and some editors would end the line at these.
            for separator in "\x85\u2028\u2029":
                line = line.replace(separator, f"\\u{ord(separator):04x}")
            file.write(f"{line}\n")


def write_turns(reader: Reader, path: Path) -> None:
    """A row for each turn, and one for each conversation that has none."""

    def rows() -> Iterator[Row]:
        for head, turns in transcripts(reader):
            if not turns:
                yield (*head, *[None] * len(TURN_COLUMNS))
            for position, speaker, text, items, seconds in turns:
                yield (*head, position, speaker, text, "|".join(items), seconds)

    write_csv(path, (*CELL_COLUMNS, "status", "end_reason", "failure", *TURN_COLUMNS), rows())


def write_dialoguekit(reader: Reader, path: Path) -> None:
    """Those that are over: the format has no way to say that a dialogue is still under way."""
    over = (c for c in reader.conversations() if c.status in ("completed", "failed"))
    with replacing(path) as draft, draft.open("wb") as file:
        file.write(b"[")
        for number, conversation in enumerate(over):
            file.write((b",\n" if number else b"\n") + dumps(to_dialoguekit(conversation)))
        file.write(b"\n]\n")


FORMATS: dict[str, Callable[[Reader, Path], None]] = {
    "jsonl": write_jsonl,
    "csv": write_turns,
    "dialoguekit": write_dialoguekit,
}
