"""One unit's rows, copied to a scratch store in which another process carries the unit on."""

import sqlite3

from siminter.store.queue import Job
from siminter.store.writer import Batch

# Each table, and its column that names the unit.
_TABLES = {"units": "id", "verdicts": "unit", "turns": "unit", "calls": "unit"}


def excerpt(db: sqlite3.Connection, job: Job, settled: bool = False) -> Batch:
    """Rows by table, ids included. What is `settled` will not be replayed, so needs no journal."""
    return {
        table: db.execute(f"SELECT * FROM {table} WHERE {column} = ?", (job.id,)).fetchall()
        for table, column in _TABLES.items()
        if not settled or table in ("units", "verdicts")
    }


def graft(db: sqlite3.Connection, tables: Batch) -> None:
    for table, rows in tables.items():
        if rows:
            db.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(rows[0]))})", rows)


def prune(db: sqlite3.Connection, job: Job) -> None:
    for table, column in _TABLES.items():
        db.execute(f"DELETE FROM {table} WHERE {column} = ?", (job.id,))
