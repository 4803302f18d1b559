"""All of the viewer's SQL. Rows are fetched whole: an open cursor would block checkpoints."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from pydantic import TypeAdapter

from siminter.core.history import Item, Profile
from siminter.core.json import dumps, loads
from siminter.core.records import Stance
from siminter.store.reader import Reader

_PAGE = 5000
_STANCES = TypeAdapter(list[Stance])
_AMONG = "IN (SELECT value FROM json_each(?))"
_STATE = "SELECT id, status, finished, failure FROM units"


class Unit(NamedTuple):
    """What the plan says about a conversation, an interview or another command's work."""

    number: int
    id: str
    kind: str
    user: str
    condition: str
    crs: str
    opening: str
    repeat: int


class State(NamedTuple):
    unit: int
    status: str
    finished: float | None
    failure: str | None


class Said(NamedTuple):
    """A row of the log of turns."""

    id: int
    unit: int
    position: int
    speaker: str
    text: str


class Queries(Reader):
    def _all(self, query: str, *values: object) -> list[Any]:
        return self.db.execute(query, values).fetchall()

    def _among(self, query: str, values: Iterable[object]) -> list[Any]:
        return self._all(query, dumps(list(values)).decode())

    def has_tables(self) -> bool:
        return bool(self._all("PRAGMA user_version")[0][0])

    def units(self) -> list[Unit]:
        query = "SELECT id, key, kind, user, condition, crs, opening, repeat FROM units"
        return list(
            map(
                Unit._make, self._all(f"{query} WHERE position IS NOT NULL ORDER BY kind, position")
            )
        )

    def running(self) -> set[int]:
        return {unit for (unit,) in self._all("SELECT id FROM units WHERE status = 'running'")}

    def states(self, units: Iterable[int]) -> Iterable[State]:
        return map(State._make, self._among(f"{_STATE} WHERE id {_AMONG}", units))

    def finished_since(self, time: float) -> Iterable[State]:
        query = f"{_STATE} WHERE status IN ('completed', 'failed') AND finished >= ?"
        return map(State._make, self._all(query, time))

    def result(self, unit: int) -> Any:
        return loads(self._all("SELECT result FROM units WHERE id = ?", unit)[0][0] or "null")

    def last_verdict(self) -> int:
        """Verdicts have row numbers, and one that is replaced gets a new one."""
        return self._all("SELECT max(rowid) FROM verdicts")[0][0] or 0

    def verdicts(self, after: int, last: int) -> Iterator[tuple[int, str, str | None, str | None]]:
        query = "SELECT unit, part, value, failure FROM verdicts WHERE rowid > ? AND rowid <= ?"
        for start in range(after, last, _PAGE):
            yield from self._all(query, start, min(start + _PAGE, last))

    def last_turn(self) -> int:
        return self._all("SELECT max(id) FROM turns")[0][0] or 0

    def with_stances(self, after: int) -> set[int]:
        """The units in which code has given a verdict on an item since this turn."""
        query = "SELECT unit FROM turns WHERE id > ? AND stances IS NOT NULL"
        return {unit for (unit,) in self._all(query, after)}

    def stances(self, unit: int) -> list[tuple[int, list[Stance]]]:
        """The stances of each turn that has any, with the turn's place."""
        query = "SELECT position, stances FROM turns WHERE unit = ? AND stances IS NOT NULL"
        rows = sorted(self._all(query, unit))
        return [(place, _STANCES.validate_json(stored)) for place, stored in rows]

    def texts(self, start: int, stop: int) -> list[tuple[int, int, str]]:
        return self._all("SELECT id, unit, text FROM turns WHERE id >= ? AND id < ?", start, stop)

    def turns(self, ids: Iterable[int]) -> list[Said]:
        query = f"SELECT id, unit, position, speaker, text FROM turns WHERE id {_AMONG} ORDER BY id"
        return list(map(Said._make, self._among(query, ids)))

    def turn_ids(self, units: Iterable[int]) -> list[int]:
        query = f"SELECT id FROM turns WHERE unit {_AMONG} ORDER BY id"
        return [id_ for (id_,) in self._among(query, units)]

    def stamp(self, units: Iterable[int]) -> list[Any]:
        """Something that changes whenever one of these units does."""
        return self._among(
            "SELECT status, (SELECT max(id) FROM turns WHERE unit = units.id),"
            " (SELECT max(id) FROM calls WHERE unit = units.id),"
            " (SELECT max(rowid) FROM verdicts WHERE unit = units.id)"
            f" FROM units WHERE id {_AMONG}",
            units,
        )

    def some_items(self, ids: Iterable[str]) -> dict[str, Item]:
        rows = self._among(f"SELECT id, item FROM items WHERE id {_AMONG}", ids)
        return {id_: Item.model_validate_json(item) for id_, item in rows}

    def some_profiles(self, users: Iterable[str]) -> dict[str, Profile]:
        rows = self._among(f"SELECT id, profile FROM users WHERE id {_AMONG}", users)
        return {user: Profile.model_validate_json(profile) for user, profile in rows}
