"""What metrics need besides conversations, read from the run folder when first asked for."""

from functools import cached_property
from typing import Any

from siminter.core.catalog import percentiles
from siminter.core.hashing import digest
from siminter.core.json import loads
from siminter.core.records import Record
from siminter.evaluation.interviews import Interviews, read_interviews
from siminter.evaluation.options import Rules
from siminter.evaluation.track import Measure, Reading
from siminter.store.manifest import Manifest
from siminter.store.reader import Reader

ATTACHED = "attached"
EMBEDDING = "embedding/{}"  # by conversation: the sum of its user turns' unit vectors, as float32
PLUGINS = "metrics/{}"  # by user: the readings of plug-in metrics


class Attached(Record):
    """What `attach` brought in from outside the run."""

    launch: str = ""
    real: dict[str, list[float]] = {}  # by metric, one value for each real seeker who has one
    real_are_simulated: bool = False  # they are the very people whom the study simulates
    mean_ratings: dict[str, float] = {}  # MovieLens's, by the id in this run's catalog
    plugins: tuple[Measure, ...] = ()


def launch_of(manifest: Manifest) -> str:
    return digest(manifest.model_dump(mode="json"))


class Context:
    """Profiles, histories and items are large, so SQLite picks out the few fields in use."""

    def __init__(self, reader: Reader) -> None:
        self.reader = reader
        self.manifest = reader.manifest
        self.rules = Rules.of(self.manifest)
        self.generic = {word.casefold() for word in self.manifest.domain.generic_words}
        self._plugins: tuple[str | None, dict[str, Reading]] = (None, {})

    @cached_property
    def attached(self) -> Attached:
        """Empty if the study was launched again, in another form, and has not ended since."""
        found = Attached.model_validate_json(self.reader.get(ATTACHED) or "{}")
        return found if found.launch == launch_of(self.manifest) else Attached()

    @cached_property
    def interviews(self) -> Interviews:
        return read_interviews(self.reader.enrichments())

    @cached_property
    def popularity(self) -> dict[str, int]:
        query = "SELECT id, json_extract(item, '$.popularity') FROM items"
        return dict(self.reader.db.execute(query))

    @cached_property
    def percentiles(self) -> dict[str, float]:
        return percentiles(self.popularity)

    @cached_property
    def decided_by_code(self) -> set[str]:
        return self.conditions_with("")

    def conditions_with(self, source: str) -> set[str]:
        """The conditions whose turns carry stances from this source, or with "" from any."""
        query = (
            "SELECT DISTINCT condition FROM units WHERE position IS NOT NULL AND EXISTS"
            " (SELECT 1 FROM turns WHERE unit = units.id AND instr(stances, ?))"
        )
        return {name for (name,) in self.reader.db.execute(query, (f'"source":"{source}',))}

    def statistics(self, user: str) -> dict[str, Any]:
        return self._of_user(user, "profile", "statistics") or {}

    def likes(self, user: str) -> dict[str, bool]:
        ratings = self._of_user(user, "history", "ratings") or ()
        return {each["item"]: each["liked"] for each in ratings if each["liked"] is not None}

    def _of_user(self, user: str, column: str, field: str) -> Any:
        query = f"SELECT json_extract({column}, '$.{field}') FROM users WHERE id = ?"
        row = self.reader.db.execute(query, (user,)).fetchone()
        return loads(row[0]) if row else None

    def plugin_readings(self, user: str) -> dict[str, Reading]:
        if self._plugins[0] != user:
            self._plugins = (user, loads(self.reader.get(PLUGINS.format(user)) or "{}"))
        return self._plugins[1]
