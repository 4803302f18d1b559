"""Conversations and turns as flat rows, without the cost of a record for each."""

from collections.abc import Iterator
from typing import Any

from siminter.core.json import loads
from siminter.core.progress import counted
from siminter.store.reader import PLANNED, Reader

Row = tuple[Any, ...]

CELL_COLUMNS = ("id", "user", "condition", "crs", "opening", "repeat")
OUTLINE_COLUMNS = (
    *CELL_COLUMNS,
    *("status", "end_reason", "turns", "restarts", "crs_errors"),
    *("failure_owner", "failure_reason", "failure"),
)
TURN_COLUMNS = ("turn", "speaker", "text", "items", "seconds")
_CELL = "key, user, condition, crs, opening, repeat, status, end_reason"
_MESSAGE = "json_extract(failure, '$.message')"


def outlines(reader: Reader) -> Iterator[Row]:
    """OUTLINE_COLUMNS for every planned conversation."""
    return reader.db.execute(
        f"SELECT {_CELL}, (SELECT count(*) FROM turns WHERE unit = units.id), restarts, crs_errors,"
        f" json_extract(failure, '$.owner'), json_extract(failure, '$.reason'), {_MESSAGE}"
        f" FROM units WHERE {PLANNED} ORDER BY position"
    )


def transcripts(reader: Reader) -> Iterator[tuple[Row, list[Row]]]:
    """Each conversation's CELL_COLUMNS, status, end reason and failure, with its turns."""
    query = f"SELECT id, {_CELL}, {_MESSAGE} FROM units WHERE {PLANNED} ORDER BY position"
    said = "SELECT speaker, text, items, seconds FROM turns WHERE unit = ? ORDER BY id"
    for row in counted(reader.db.execute(query), "Conversations read", reader.planned()):
        turns = [
            (at, speaker, text, tuple(loads(items)) if items else (), seconds)
            for at, (speaker, text, items, seconds) in enumerate(reader.db.execute(said, row[:1]))
        ]
        yield row[1:], turns
