"""The one writer of a run folder."""

import sqlite3
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple, Self

from filelock import FileLock, Timeout
from pydantic import BaseModel

from siminter.core.errors import Halt, InputError
from siminter.core.history import History, Item, Profile
from siminter.core.json import dumps
from siminter.core.records import Failure, Turn
from siminter.store.manifest import Manifest
from siminter.store.schema import DATABASE, FORMAT, SCHEMA, connect

COMMIT_SECONDS = 0.05

# A commit runs these in order, so a unit's start comes before its turns and its end after them.
STATEMENTS = {
    "clear": "DELETE FROM turns WHERE unit = ?",
    "start": "UPDATE units SET status = 'running', starts = starts + 1, restarts = restarts + ?,"
    " end_reason = NULL, failure = NULL WHERE id = ?",
    "text": "INSERT OR IGNORE INTO texts VALUES (?, ?)",
    "call": "INSERT INTO calls VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
    "usage": "INSERT INTO usage VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET"
    " calls = calls + excluded.calls, prompt_tokens = prompt_tokens + excluded.prompt_tokens,"
    " cached_tokens = cached_tokens + excluded.cached_tokens,"
    " completion_tokens = completion_tokens + excluded.completion_tokens,"
    " cost = cost + excluded.cost",
    "turn": "INSERT INTO turns VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
    "finish": "UPDATE units SET status = ?, end_reason = ?, result = ?, failure = ?, finished = ?,"
    " crs_errors = crs_errors + ? WHERE id = ?",
    "verdict": "INSERT OR REPLACE INTO verdicts VALUES (?, ?, ?, ?)",
    "meta": "INSERT OR REPLACE INTO meta VALUES (?, ?)",
}
Batch = dict[str, list[tuple[Any, ...]]]


class Planned(NamedTuple):
    """A unit of work, as a plan names it."""

    key: str
    kind: str  # "conversation", "interview", or another command's own
    user: str = ""
    condition: str = ""
    crs: str = ""
    opening: str = ""
    repeat: int = 0
    interview: str | None = None


class Writer:
    """Queues rows and commits them in groups. Use it in a `with` block."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.batch: Batch = {name: [] for name in STATEMENTS}
        self.usage: dict[tuple[str, str, str, str], list[Any]] = {}
        self.texts: dict[str, int] = {}  # system prompts stored lately
        if (folder / DATABASE).exists():
            connect(folder).close()  # refuses a newer format before anything is touched
        self._lock = FileLock(folder / "run.lock", thread_local=False)
        try:
            folder.mkdir(parents=True, exist_ok=True)
            self._lock.acquire(timeout=0)
        except Timeout:
            raise InputError(
                f"Another process is writing to {folder}. Wait for it, or choose another --out."
            ) from None
        except OSError as error:
            raise InputError(f"Cannot write to {folder}: {error.strerror}.") from None
        self.db = sqlite3.connect(folder / DATABASE, check_same_thread=False)
        with self._transaction():
            self.db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;")
            if self.db.execute("PRAGMA user_version").fetchone() == (0,):
                self.db.executescript(f"BEGIN; {SCHEMA} PRAGMA user_version = {FORMAT}; COMMIT;")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        try:
            self.commit()
            # Leave one whole file, which opens from a read-only place too. While a viewer is
            # attached the mode cannot change, but the checkpoint has moved everything over.
            with suppress(sqlite3.OperationalError):
                self.db.executescript(
                    "PRAGMA wal_checkpoint(TRUNCATE); PRAGMA busy_timeout = 0;"
                    " PRAGMA journal_mode = DELETE;"
                )
        finally:
            self.db.close()
            self._lock.release()

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        try:
            with self.db:
                yield
        except sqlite3.OperationalError as error:
            fix = "Close what is reading it" if "locked" in str(error) else "Free some disk space"
            raise Halt(
                f"Cannot write to {self.folder}: {error}. {fix}, then run the same command again."
            ) from None

    def commit(self) -> None:
        """Store all that is queued, or none of it: after a full disk it is still queued."""
        self._queue_usage()
        with self._transaction():
            for name, rows in self.batch.items():
                if rows:
                    self.db.executemany(STATEMENTS[name], rows)
        for rows in self.batch.values():
            rows.clear()

    def take(self) -> Batch:
        """All that is queued, for another writer to `extend` its own queue with."""
        self._queue_usage()
        taken = {name: rows for name, rows in self.batch.items() if rows}
        self.batch |= {name: [] for name in taken}
        return taken

    def extend(self, batch: Batch) -> None:
        for name, rows in batch.items():
            if name == "finish":  # by this machine's clock, which a viewer follows
                rows = [(*row[:4], time.time(), *row[5:]) for row in rows]
            self.batch[name] += rows

    def _queue_usage(self) -> None:
        self.batch["usage"] += [(*key, *totals) for key, totals in self.usage.items()]
        self.usage.clear()

    def plan(
        self,
        manifest: Manifest,
        units: Iterable[Planned],
        items: Iterable[Item] = (),
        users: Iterable[tuple[Profile, History]] = (),
    ) -> None:
        """Make these the run's units. Earlier ones keep their results, outside the plan."""
        query = "SELECT json_extract(value, '$.kind') FROM meta WHERE key = 'manifest'"
        for (kind,) in self.db.execute(query).fetchall():
            if kind != manifest.kind:
                raise InputError(f"{self.folder} holds a run of {kind}. Choose another --out.")
        with self._transaction():
            self.db.execute("UPDATE units SET position = NULL WHERE position IS NOT NULL")
            self.db.executemany(
                "INSERT INTO units (position, key, kind, user, condition, crs, opening, repeat,"
                " interview) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)"
                " ON CONFLICT (key) DO UPDATE SET position = excluded.position",
                ((position, *unit) for position, unit in enumerate(units)),
            )
            self.db.execute("DELETE FROM items")
            self.db.executemany(
                "INSERT INTO items VALUES (?, ?)", ((item.id, _json(item)) for item in items)
            )
            self.db.execute("DELETE FROM users")
            self.db.executemany(
                "INSERT INTO users VALUES (?, ?, ?)",
                ((profile.user, _json(profile), _json(history)) for profile, history in users),
            )
            self.db.execute(STATEMENTS["meta"], ("manifest", manifest.model_dump_json()))
        self.release()

    def release(self) -> None:
        """Put the units that were cut short back in the queue."""
        self.commit()
        with self._transaction():
            self.db.execute("UPDATE units SET status = 'pending' WHERE status = 'running'")

    def put(self, key: str, value: BaseModel | bytes) -> None:
        """Keep something that a report needs, such as embeddings, under a name."""
        self.batch["meta"].append((key, value if isinstance(value, bytes) else _json(value)))

    def start(self, unit: int, again: bool = False, restart: bool = False) -> None:
        if again:
            self.batch["clear"].append((unit,))
        self.batch["start"].append((restart, unit))

    def turn(self, unit: int, position: int, turn: Turn) -> None:
        items = dumps(turn.items).decode() if turn.items else None
        stances = _json(turn.stances) if turn.stances else None
        row = (unit, position, turn.speaker, turn.text, items, stances, turn.seconds)
        self.batch["turn"].append(row)

    def finish(
        self,
        unit: int,
        result: BaseModel | Sequence[BaseModel] | None,
        end_reason: str | None = None,
        failure: Failure | None = None,
    ) -> None:
        status, reason = ("failed", "failure") if failure else ("completed", end_reason)
        crs_error = failure is not None and failure.owner == "crs" and failure.final
        row = (status, reason, _json(result), _json(failure), time.time(), crs_error, unit)
        self.batch["finish"].append(row)

    def verdict(self, unit: int, part: str, value: BaseModel | Failure) -> None:
        pair = (None, _json(value)) if isinstance(value, Failure) else (_json(value), None)
        self.batch["verdict"].append((unit, part, *pair))


def _json(value: BaseModel | Sequence[BaseModel] | None) -> str | None:
    if value is None:
        return None
    if isinstance(value, BaseModel):
        return value.model_dump_json()
    return f"[{','.join(entry.model_dump_json() for entry in value)}]"
