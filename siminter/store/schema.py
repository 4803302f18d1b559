"""The layout of a run folder. It imports little, so that `siminter status` starts at once."""

import sqlite3
from pathlib import Path

from siminter.core.errors import InputError

FORMAT = 1
DATABASE = "run.sqlite"

SCHEMA = """
CREATE TABLE meta (key TEXT PRIMARY KEY, value BLOB NOT NULL);
CREATE TABLE items (id TEXT PRIMARY KEY, item TEXT NOT NULL);
CREATE TABLE users (id TEXT PRIMARY KEY, profile TEXT NOT NULL, history TEXT NOT NULL);

-- Every unit of work ever planned here. Those of an earlier definition have no position.
CREATE TABLE units (
    id INTEGER PRIMARY KEY,
    key TEXT NOT NULL UNIQUE,
    kind TEXT NOT NULL,
    position INTEGER,
    user TEXT NOT NULL,
    condition TEXT NOT NULL,
    crs TEXT NOT NULL,
    opening TEXT NOT NULL,
    repeat INTEGER NOT NULL,
    interview TEXT,
    status TEXT NOT NULL DEFAULT 'pending',
    starts INTEGER NOT NULL DEFAULT 0,
    restarts INTEGER NOT NULL DEFAULT 0,
    crs_errors INTEGER NOT NULL DEFAULT 0,
    end_reason TEXT,
    finished REAL,
    failure TEXT,
    result TEXT
);
CREATE INDEX units_planned ON units (kind, position) WHERE position IS NOT NULL;
CREATE INDEX units_by_status ON units (status, finished);
-- This and verdicts_by_part let `status` count without reading a result.
CREATE INDEX units_by_cell ON units (condition, crs, kind, status, position);

-- Ids only ever grow, so that a viewer can follow them. A unit that starts again loses its turns.
CREATE TABLE turns (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    unit INTEGER NOT NULL,
    position INTEGER NOT NULL,
    speaker TEXT NOT NULL,
    text TEXT NOT NULL,
    items TEXT,
    stances TEXT,
    seconds REAL
);
CREATE INDEX turns_of_unit ON turns (unit);

-- What a reader of a finished unit made of it, by that reader's key: a judge, or the enricher.
CREATE TABLE verdicts (
    unit INTEGER NOT NULL,
    part TEXT NOT NULL,
    value TEXT,
    failure TEXT,
    UNIQUE (unit, part)
);
CREATE INDEX verdicts_by_part ON verdicts (part, failure, unit);

-- The journal. `part` is '' for the scene itself; a reply with an error was paid for but not used.
CREATE TABLE calls (
    id INTEGER PRIMARY KEY,
    unit INTEGER NOT NULL,
    part TEXT NOT NULL,
    request INTEGER NOT NULL,
    role TEXT NOT NULL,
    model TEXT NOT NULL,
    prompt BLOB NOT NULL,
    reply TEXT NOT NULL,
    error TEXT,
    prompt_tokens INTEGER NOT NULL,
    cached_tokens INTEGER NOT NULL,
    completion_tokens INTEGER NOT NULL,
    cost REAL,
    seconds REAL NOT NULL
);
CREATE INDEX calls_of_unit ON calls (unit);
CREATE TABLE texts (id INTEGER PRIMARY KEY, text TEXT NOT NULL);

-- Running totals of `calls`, earlier definitions included: all that this folder has cost.
CREATE TABLE usage (
    role TEXT NOT NULL,
    model TEXT NOT NULL,
    condition TEXT NOT NULL,
    crs TEXT NOT NULL,
    calls INTEGER NOT NULL,
    prompt_tokens INTEGER NOT NULL,
    cached_tokens INTEGER NOT NULL,
    completion_tokens INTEGER NOT NULL,
    cost REAL,
    PRIMARY KEY (role, model, condition, crs)
);
"""


def connect(folder: Path) -> sqlite3.Connection:
    """A read-only connection, which works while another process writes."""
    path = folder.resolve() / DATABASE
    if not path.is_file():
        raise InputError(f"{folder} is not a run folder: it has no {DATABASE}. Check the path.")
    try:
        connection = sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True, check_same_thread=False)
        (found,) = connection.execute("PRAGMA user_version").fetchone()
    except sqlite3.DatabaseError as error:
        raise InputError(f"Cannot read {path}: {error}.") from None
    if found > FORMAT:
        connection.close()
        raise InputError(
            f"{folder} has run format {found}, and this SimInter reads up to {FORMAT}. "
            "Upgrade SimInter; the folder is untouched."
        )
    return connection
