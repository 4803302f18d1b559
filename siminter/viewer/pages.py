"""What each view of the page is sent.

A page is a generator, stepped a few times a second while a browser wants more. It yields
the view's data, or None when nothing has changed.
"""

import random
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice
from typing import Any

from siminter.core.errors import InputError
from siminter.core.interview import Attempt, Traits
from siminter.core.json import Raw, dumps
from siminter.core.records import Turn
from siminter.evaluation.judges import built_in
from siminter.store.reader import Enrichment
from siminter.viewer.feed import Filter
from siminter.viewer.marks import claim_turns, conversation_marks, interview_marks, mark_turns
from siminter.viewer.overview import overview, status
from siminter.viewer.queries import Said, Unit
from siminter.viewer.run import Run

Params = Mapping[str, str]
Json = dict[str, Any]
Page = Iterator[Json | None]

WINDOW = 100  # turns in the feed, or users in the list
WALL, WALL_TURNS = 6, 3  # conversations on the overview, and turns of each
RATINGS, DIALOGUES = 300, 10  # the latest of a user's history


def overview_page(run: Run, _: Params) -> Page:
    wall: list[int] = []
    due, figures, ids = 0.0, overview(run), None
    while True:
        # A place on the wall is kept until its conversation ends, so that it can be read.
        running = run.ledger.having("outcome", "running")
        if len(wall) < WALL or not running.issuperset(wall):
            others = list(running.difference(wall))
            fresh = iter(random.sample(others, min(WALL, len(others))))
            wall = [unit if unit in running else next(fresh, unit) for unit in wall]
            wall += islice(fresh, WALL - len(wall))
        before, ids = ids, run.queries.turn_ids(wall)
        if stale := time.monotonic() >= due:
            due, figures = time.monotonic() + 1, overview(run)
        if ids == before and not stale:
            yield None
            continue
        turns = run.queries.turns(ids)
        talks = [
            {
                "unit": run.ledger.units[n],
                "status": run.ledger.status[n],
                "turns": [t for t in turns if t.unit == n][-WALL_TURNS:],
            }
            for n in wall
        ]
        yield {"overview": figures, "wall": talks}


def feed_page(run: Run, params: Params) -> Page:
    """A gapless window on the log: the newest turns, or those `before` or `after` an id."""
    keep, feed = Filter.of(params), run.feed

    def window(turns: list[Said]) -> Json:
        return {"turns": _rows(run, turns), "window": WINDOW, "choices": run.choices()}

    if "before" in params:
        yield window(feed.before(keep, _number(params, "before"), WINDOW))
    elif "after" in params:
        yield window(feed.after(keep, _number(params, "after"), WINDOW))
    else:
        for turns, afresh in feed.tail(keep, WINDOW):
            yield window(turns) if afresh else {"news": _rows(run, turns)} if turns else None


def _rows(run: Run, turns: list[Said]) -> Raw:
    """As arrays, which take a fraction of the time of objects at a thousand turns a second."""
    return Raw(dumps([(id_, *said, *run.ledger.units[unit][1:]) for id_, unit, *said in turns]))


def _number(params: Params, name: str) -> int:
    try:
        return max(0, int(params.get(name, 0)))
    except ValueError:
        raise InputError(f"`{name}` in the address must be a whole number.") from None


def _whenever_changed(run: Run, units: Iterable[Unit], build: Callable[[], Json]) -> Page:
    numbers, stamp = [unit.number for unit in units], None
    while True:
        before, stamp = stamp, run.queries.stamp(numbers)
        if stamp == before:
            yield None
            continue
        with run.queries.snapshot():
            data = build()
        yield data


def _units_of(run: Run, user: str) -> list[Unit]:
    return [run.ledger.units[number] for number in sorted(run.ledger.having("user", user))]


def _unit(run: Run, params: Params) -> Unit:
    if unit := run.ledger.by_id.get(params.get("id", "")):
        return unit
    raise InputError("The study as last launched has nothing with this id.")


def conversation_page(run: Run, params: Params) -> Page:
    """One conversation, or with `across` its siblings under every CRS or condition."""
    unit, across = _unit(run, params), params.get("across")
    if unit.kind != "conversation":
        raise InputError(f"This id names a unit of the kind {unit.kind}, not a conversation.")
    same = (unit.kind, unit.opening, unit.repeat)
    alike = [u for u in _units_of(run, unit.user) if (u.kind, u.opening, u.repeat) == same]
    siblings = {
        "crs": [u for u in alike if u.condition == unit.condition],
        "condition": [u for u in alike if u.crs == unit.crs],
    }
    shown = siblings.get(across or "", [unit])
    judges = run.queries.manifest.judges

    def build() -> Json:
        talks = [talk for u in shown if (talk := run.queries.conversation(u.id))]
        turns = [turn for talk in talks for turn in talk.turns]
        ids = {id_ for turn in turns for id_ in (*turn.items, *(s.item for s in turn.stances))}
        items = run.queries.some_items(ids)
        return {
            "unit": unit,
            "siblings": {name: len(units) for name, units in siblings.items()},
            "items": items,
            "conversations": [
                {
                    **talk.model_dump(exclude={"turns"}),
                    "judges": {
                        label: built_in(judge)
                        for label, judge in judges.items()
                        if talk.condition not in judge.absent
                    },
                    "turns": mark_turns(talk.turns, items, conversation_marks(talk, judges, items)),
                }
                for talk in talks
            ],
            "calls": None if across else run.queries.calls(unit.id),
        }

    return _whenever_changed(run, shown, build)


def calls_page(run: Run, params: Params) -> Page:
    unit = _unit(run, params)
    return _whenever_changed(
        run, [unit], lambda: {"unit": unit, "calls": run.queries.calls(unit.id)}
    )


def users_page(run: Run, params: Params) -> Page:
    search, start = params.get("search", "").casefold(), _number(params, "start")
    users = [user for user in run.ledger.tagged["user"] if user and search in user.casefold()]
    shown = users[start : start + WINDOW]
    profiles = run.queries.some_profiles(shown)
    talks = {
        user: [unit.number for unit in _units_of(run, user) if unit.kind == "conversation"]
        for user in shown
    }
    progress = None
    while True:
        before, progress = progress, status(run).progress
        rows = (
            {
                "user": user,
                "statistics": profiles[user].statistics if user in profiles else None,
                "conversations": Counter(map(run.ledger.status.get, talks[user])),
            }
            for user in shown
        )
        changed = progress != before
        yield {"users": list(rows), "total": len(users), "window": WINDOW} if changed else None


def user_page(run: Run, params: Params) -> Page:
    user = params.get("id", "")
    units, history = _units_of(run, user), run.queries.history(user)
    if history is None:
        raise InputError(f"This run holds no history for a user called {user!r}.")
    ratings, dialogues = history.ratings[-RATINGS:], history.dialogues[-DIALOGUES:]
    named = {id_ for dialogue in dialogues for turn in dialogue.turns for id_ in turn.items}
    items = run.queries.some_items({rating.item for rating in ratings} | named)
    evidence = {
        "user": user,
        "items": items,
        "ratings": ratings,
        "dialogues": [{"id": d.id, "turns": mark_turns(d.turns, items)} for d in dialogues],
        "totals": {"ratings": len(history.ratings), "dialogues": len(history.dialogues)},
        "profile": run.queries.some_profiles([user])[user],
    }

    def build() -> Json:
        states = {s.unit: s.status for s in run.queries.states(unit.number for unit in units)}
        return {
            **evidence,
            "interviews": [_interview(run, found) for found in run.queries.enrichments(user)],
            "conversations": [
                {"unit": unit, "status": states[unit.number]}
                for unit in units
                if unit.kind == "conversation"
            ],
        }

    return _whenever_changed(run, units, build)


def _interview(run: Run, found: Enrichment) -> Json:
    if found.interview and found.interview.attempts:
        attempts = found.interview.attempts
    else:
        # Until it ends there are only its turns, and each attempt counts them from 0.
        said = run.queries.turns(run.queries.turn_ids([run.ledger.by_id[found.id].number]))
        latest = said[-1 - said[-1].position :] if said else ()
        turns = tuple(Turn(speaker=turn.speaker, text=turn.text) for turn in latest)
        attempts = (Attempt(turns=turns, audit=None),)
    traits = found.traits or Traits()
    return {
        **found.model_dump(exclude={"interview"}),
        "quoted": claim_turns(attempts[-1], traits),
        "attempts": [
            {
                "audit": attempt.audit,
                "turns": mark_turns(
                    attempt.turns,
                    {},
                    interview_marks(attempt, traits if attempt is attempts[-1] else Traits()),
                    attempt.audit.dropped if attempt.audit else (),
                ),
            }
            for attempt in attempts
        ],
    }


PAGES: dict[str, Callable[[Run, Params], Page]] = {
    "overview": overview_page,
    "feed": feed_page,
    "conversation": conversation_page,
    "calls": calls_page,
    "users": users_page,
    "user": user_page,
}
