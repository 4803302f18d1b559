"""The work that a run folder still lacks."""

import sqlite3
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from siminter.core.json import dumps
from siminter.store.progress import absences

PAGE = 256
# The plan's last units share one place in every queue. Served strictly in order, the very last
# would end alone, and leave most of a rate limit unused.
LAST_TOGETHER = 16


class Job(NamedTuple):
    """A unit, as it stood before this launch touched it."""

    id: int
    key: str
    position: int
    user: str
    condition: str
    crs: str
    opening: str
    repeat: int
    interview: str | None
    status: str
    starts: int


_SELECT = f"SELECT {', '.join(Job._fields)} FROM units"


class Queue:
    """Conversations that have not been held, or that lack the verdict of one of `parts`."""

    def __init__(self, db: sqlite3.Connection, parts: Sequence[str], retry_failed: bool) -> None:
        self.db = db
        self._values = {"parts": dumps(parts).decode(), "absent": absences(db)}
        retried = "json_extract(failure, '$.owner') = 'crs'" if retry_failed else "0"
        self._where = f"""kind = 'conversation' AND position IS NOT NULL AND CASE status
            WHEN 'failed' THEN NOT json_extract(failure, '$.final') OR {retried}
            WHEN 'completed' THEN EXISTS (
                SELECT 1 FROM json_each(:parts) AS due
                WHERE due.value || ' ' || condition NOT IN (SELECT value FROM json_each(:absent))
                AND NOT EXISTS (SELECT 1 FROM verdicts
                    WHERE unit = units.id AND part = due.value AND verdicts.value IS NOT NULL))
            ELSE 1 END"""

    def summary(self) -> list[tuple[str, str, bool, int]]:
        """For each CRS and condition with work: whether it only needs judging, and how much."""
        return self.db.execute(
            "SELECT crs, condition, status = 'completed', count(*) FROM units"
            f" WHERE {self._where} GROUP BY 1, 2, 3 ORDER BY min(position)",
            self._values,
        ).fetchall()

    def jobs(self, crs: str) -> Iterator[Job]:
        """In the plan's order, a page at a time, so that memory does not grow with the sweep."""
        query = f"{_SELECT} WHERE {self._where} AND crs = :crs AND position > :after"
        (end,) = self.db.execute("SELECT max(position) FROM units").fetchone()
        after, last_place = -1, max(0, (end or 0) - LAST_TOGETHER)
        while page := self.db.execute(
            f"{query} ORDER BY position LIMIT {PAGE}", {**self._values, "crs": crs, "after": after}
        ).fetchall():
            for job in map(Job._make, page):
                yield job._replace(position=min(job.position, last_place))
            after = Job._make(page[-1]).position


def has_answered(db: sqlite3.Connection, crs: str) -> bool:
    query = "SELECT 1 FROM units WHERE crs = ? AND status = 'completed' AND position IS NOT NULL"
    return db.execute(f"{query} LIMIT 1", (crs,)).fetchone() is not None


def find_job(db: sqlite3.Connection, key: str) -> Job:
    return Job._make(db.execute(f"{_SELECT} WHERE key = ?", (key,)).fetchone())


def read_outcome(db: sqlite3.Connection, unit: int) -> tuple[str | None, str | None]:
    """A unit's result and failure, as JSON."""
    row = db.execute("SELECT result, failure FROM units WHERE id = ?", (unit,)).fetchone()
    return row[0], row[1]


def read_verdicts(db: sqlite3.Connection, unit: int) -> dict[str, str]:
    """A unit's good verdicts as JSON, by the key of their reader."""
    query = "SELECT part, value FROM verdicts WHERE unit = ? AND value IS NOT NULL"
    return dict(db.execute(query, (unit,)))
