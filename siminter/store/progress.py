"""How far a run has come. It imports little, so that `siminter status` starts at once."""

import json
import sqlite3
import time
from collections import Counter
from typing import Any, TypedDict

STALE_SECONDS = 30  # a writer that has been silent for this long was killed
_JUDGED = """verdicts WHERE part = :part AND unit NOT IN (
    SELECT id FROM units WHERE position IS NULL
    UNION ALL SELECT id FROM units WHERE condition IN (SELECT value FROM json_each(:absent)))"""


class Counts(TypedDict):
    planned: int
    completed: int
    failed: int
    running: int
    pending: int


class Cell(Counts):
    condition: str
    crs: str


class Cause(TypedDict):
    what: str  # "conversation", another kind of unit, or a judge's label
    owner: str
    reason: str
    count: int
    example: str


class Progress(TypedDict):
    state: str  # "running", "finished" or "stopped"
    reasons: list[str]
    conversations: Counts  # in a run of another kind, its own units
    interviews: Counts
    verdicts: dict[str, int]  # due, given and failed, over the completed conversations
    cells: list[Cell]
    failures: list[Cause]
    tokens: int
    usd: float | None  # None when a price is unknown
    seconds_left: float | None


def spending(db: sqlite3.Connection) -> tuple[int, float | None]:
    """All the tokens and dollars, over every launch. No dollars if any price was unknown."""
    query = "SELECT total(prompt_tokens + completion_tokens), total(cost), total(cost IS NULL)"
    tokens, usd, unpriced = db.execute(f"{query} FROM usage").fetchone()
    return int(tokens), None if unpriced else usd


def known_cost(db: sqlite3.Connection) -> float:
    """The dollars of the calls that had a price. It reads the whole journal."""
    return float(db.execute("SELECT total(cost) FROM calls").fetchone()[0])


def _counts(statuses: Counter[str]) -> Counts:
    return Counts(
        planned=statuses.total(),
        completed=statuses["completed"],
        failed=statuses["failed"],
        running=statuses["running"],
        pending=statuses["pending"],
    )


def _meta(db: sqlite3.Connection, key: str) -> Any:
    row = db.execute("SELECT value FROM meta WHERE key = ?", (key,)).fetchone()
    return json.loads(row[0]) if row else {}


def absences(db: sqlite3.Connection) -> str:
    """As a JSON list, "key condition" wherever a judge or observer does not attend."""
    manifest = _meta(db, "manifest")
    roles = (manifest.get("judges", {}) | manifest.get("observers", {})).values()
    return json.dumps([f"{one['key']} {name}" for one in roles for name in one.get("absent", ())])


def _causes(db: sqlite3.Connection, what: str, source: str, values: dict[str, str]) -> list[Cause]:
    rows = db.execute(
        f"SELECT {what}, json_extract(failure, '$.owner'), json_extract(failure, '$.reason'),"
        f" count(*), min(json_extract(failure, '$.message')) FROM {source}"
        " GROUP BY 1, 2, 3 ORDER BY 4 DESC",
        values,
    )
    return [
        Cause(what=kind, owner=owner, reason=reason, count=count, example=example)
        for kind, owner, reason, count, example in rows
    ]


def read_progress(db: sqlite3.Connection) -> Progress:
    pulse, judges = _meta(db, "pulse"), _meta(db, "manifest").get("judges", {})
    live = pulse.get("state") == "running" and time.time() - pulse["time"] < STALE_SECONDS
    cells: dict[tuple[str, str], Counter[str]] = {}
    interviews: Counter[str] = Counter()
    for kind, condition, crs, status, count in db.execute(
        "SELECT kind, condition, crs, status, count(*) FROM units WHERE position IS NOT NULL"
        " GROUP BY condition, crs, kind, status ORDER BY min(position)"
    ):
        tally = interviews if kind == "interview" else cells.setdefault((condition, crs), Counter())
        tally["pending" if status == "running" and not live else status] += count
    total = _counts(sum(cells.values(), Counter()))

    source = "units WHERE status = 'failed' AND position IS NOT NULL"
    failures = _causes(db, "kind", source, {}) if total["failed"] else []
    given = failed = 0
    for label, info in judges.items():
        values = {"label": label, "part": info["key"], "absent": json.dumps(info.get("absent", []))}
        (stored,) = db.execute(f"SELECT count(*) FROM {_JUDGED}", values).fetchone()
        causes = _causes(db, ":label", f"{_JUDGED} AND failure IS NOT NULL", values)
        lost = sum(cause["count"] for cause in causes)
        given, failed, failures = given + stored - lost, failed + lost, failures + causes
    due = sum(
        tally["completed"]
        for (condition, _), tally in cells.items()
        for info in judges.values()
        if condition not in info.get("absent", ())
    )
    unfinished = total["pending"] or given + failed < due or not total["planned"]
    tokens, usd = spending(db)
    return Progress(
        state="running" if live else "stopped" if unfinished else "finished",
        reasons=pulse.get("reasons", []),
        conversations=total,
        interviews=_counts(interviews),
        verdicts={"due": due, "given": given, "failed": failed},
        cells=[
            Cell(condition=condition, crs=crs, **_counts(tally))
            for (condition, crs), tally in cells.items()
        ],
        failures=failures,
        tokens=tokens,
        usd=usd,
        seconds_left=pulse["seconds_left"] if live else None,
    )
