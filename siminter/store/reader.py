"""Typed records from a run folder: running, stopped or finished."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from siminter.core.errors import InputError
from siminter.core.history import History, Item, Profile
from siminter.core.interview import Interview, Traits
from siminter.core.json import dumps, loads
from siminter.core.progress import counted
from siminter.core.records import Conversation, Failure, Record, Status, Turn
from siminter.store.journal import Call, read_calls
from siminter.store.manifest import Manifest, Pulse, RoleInfo
from siminter.store.schema import connect

_COLUMNS = (
    *("user", "condition", "crs", "opening", "repeat", "status", "end_reason"),
    *("interview", "restarts", "crs_errors"),
)
_SELECT = f"SELECT id, key, failure, result, {', '.join(_COLUMNS)} FROM units"
PLANNED = "kind = 'conversation' AND position IS NOT NULL"


class Enrichment(Record):
    """One user's way through stages 3 to 5, as far as it has come."""

    id: str
    user: str
    status: Status
    interview: Interview | None
    traits: Traits | None
    failure: Failure | None


class UsageRow(Record):
    """Interviews are shared by the cells, so their `condition` and `crs` are empty."""

    role: str
    model: str
    condition: str
    crs: str
    calls: int
    prompt_tokens: int
    cached_tokens: int
    completion_tokens: int
    cost: float | None


class Reader:
    """Sees the study as last launched, and never the results of an earlier definition."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.db = connect(folder)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.db.close()

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Inside, every read sees the same moment of a running sweep."""
        self.db.execute("BEGIN")
        try:
            yield
        finally:
            self.db.rollback()

    def get(self, key: str) -> bytes | str | None:
        """What `Writer.put` kept under this name."""
        return read_meta(self.db, key)

    @cached_property
    def manifest(self) -> Manifest:
        if (stored := self.get("manifest")) is None:
            raise InputError(f"No run has started in {self.folder} yet.")
        return Manifest.model_validate_json(stored)

    def pulse(self) -> Pulse | None:
        stored = self.get("pulse")
        return Pulse.model_validate_json(stored) if stored else None

    @cached_property
    def items(self) -> dict[str, Item]:
        rows = self.db.execute("SELECT id, item FROM items")
        return {id_: Item.model_validate_json(item) for id_, item in rows}

    def profiles(self) -> dict[str, Profile]:
        rows = self.db.execute("SELECT id, profile FROM users ORDER BY rowid")
        return {user: Profile.model_validate_json(profile) for user, profile in rows}

    def history(self, user: str) -> History | None:
        row = self.db.execute("SELECT history FROM users WHERE id = ?", (user,)).fetchone()
        return History.model_validate_json(row[0]) if row else None

    def conversations(self) -> Iterator[Conversation]:
        """All that are planned, one at a time, with each user's together."""
        rows = self.db.execute(f"{_SELECT} WHERE {PLANNED} ORDER BY position")
        return counted(map(self._conversation, rows), "Conversations read", self.planned())

    def planned(self) -> int:
        """The number of conversations."""
        return int(self.db.execute(f"SELECT count(*) FROM units WHERE {PLANNED}").fetchone()[0])

    def conversation(self, id: str) -> Conversation | None:
        row = self.db.execute(
            f"{_SELECT} WHERE kind = 'conversation' AND key = ?", (id,)
        ).fetchone()
        return self._conversation(row) if row else None

    @cached_property
    def _judges(self) -> dict[str, RoleInfo]:
        return self.manifest.judges | self.manifest.observers

    def _conversation(self, row: tuple[Any, ...]) -> Conversation:
        unit, key, failure, notes, *columns = row
        query = "SELECT part, value, failure FROM verdicts WHERE unit = ?"
        found = {part: rest for part, *rest in self.db.execute(query, (unit,))}
        judged = [
            (label, *found[role.key])
            for label, role in self._judges.items()
            if role.key in found and columns[1] not in role.absent
        ]
        verdicts = {label: _loads(value) for label, value, _ in judged if value}
        notes = _loads(notes) or []
        for observer in self.manifest.observers:
            notes += verdicts.pop(observer, {}).get("notes", ())
        return Conversation(
            id=key,
            **dict(zip(_COLUMNS, columns, strict=True)),
            turns=_turns(self.db, unit),
            notes=notes,
            failure=_loads(failure),
            verdicts=verdicts,
            judge_failures={label: _loads(failed) for label, _, failed in judged if failed},
        )

    def enrichments(self, user: str | None = None) -> Iterator[Enrichment]:
        parts = dumps([role.key for role in self.manifest.interview.values()]).decode()
        for key, whose, status, result, failure, traits, unread in self.db.execute(
            "SELECT key, user, status, result, units.failure, value, verdicts.failure FROM units"
            " LEFT JOIN verdicts ON unit = units.id"
            " AND part IN (SELECT value FROM json_each(:parts)) WHERE kind = 'interview'"
            " AND position IS NOT NULL AND (:user IS NULL OR user = :user) ORDER BY position",
            {"parts": parts, "user": user},
        ):
            yield Enrichment(
                id=key,
                user=whose,
                status="failed" if unread else status,
                interview=_loads(result),
                traits=_loads(traits),
                failure=_loads(failure or unread),
            )

    def results(self, kind: str) -> Iterator[tuple[str, str]]:
        """The key and JSON result of each completed unit of another command's kind."""
        return self.db.execute(
            "SELECT key, result FROM units WHERE kind = ? AND position IS NOT NULL"
            " AND status = 'completed' ORDER BY position",
            (kind,),
        )

    def calls(self, id: str) -> list[Call]:
        """The calls of a conversation or interview, with their exact prompts."""
        row = self.db.execute("SELECT id FROM units WHERE key = ?", (id,)).fetchone()
        return read_calls(self.db, row[0]) if row else []

    def usage(self) -> list[UsageRow]:
        fields = list(UsageRow.model_fields)
        rows = self.db.execute(f"SELECT {', '.join(fields)} FROM usage ORDER BY 1, 2, 3, 4")
        return [UsageRow(**dict(zip(fields, row, strict=True))) for row in rows]


def read_meta(db: sqlite3.Connection, key: str) -> bytes | str | None:
    row = db.execute("SELECT value FROM meta WHERE key = ?", (key,)).fetchone()
    return row[0] if row else None


def read_turns(db: sqlite3.Connection, unit: int) -> tuple[Turn, ...]:
    return tuple(map(Turn.model_validate, _turns(db, unit)))


def _turns(db: sqlite3.Connection, unit: int) -> Any:
    """As dicts, which pydantic turns into records faster than a Python loop does."""
    query = "SELECT speaker, text, items, stances, seconds FROM turns WHERE unit = ? ORDER BY id"
    return [
        {
            "speaker": speaker,
            "text": text,
            "items": loads(items) if items else (),
            "stances": loads(stances) if stances else (),
            "seconds": seconds,
        }
        for speaker, text, items, stances, seconds in db.execute(query, (unit,))
    ]


def _loads(stored: str | None) -> Any:
    return loads(stored) if stored else None
