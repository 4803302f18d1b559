"""A run folder under watch, which may be empty, written to, launched again or replaced."""

from pathlib import Path
from typing import NamedTuple

from siminter.core.errors import InputError
from siminter.store.schema import DATABASE
from siminter.viewer.feed import Feed, Filter
from siminter.viewer.ledger import FLAGS, OUTCOMES, Ledger
from siminter.viewer.queries import Queries


class Run(NamedTuple):
    """One launch of a study."""

    queries: Queries
    ledger: Ledger
    feed: Feed

    def choices(self) -> dict[str, list[str]]:
        """The values that each filter can take."""
        manifest = self.queries.manifest
        return {
            "crs": list(manifest.crs),
            "condition": list(manifest.conditions),
            "opening": list(manifest.openings),
            "outcome": list(OUTCOMES),
            "flag": list(FLAGS),
            "kind": list(self.ledger.tagged["kind"]),
        }

    def check(self, keep: Filter) -> None:
        """Refuse a filter that nothing in this run could ever pass."""
        for name, values in self.choices().items():
            if (value := getattr(keep, name)) and value not in values:
                raise InputError(f"--{name} is {value!r}. Choose from: {', '.join(values)}.")
        if keep.user and not self.ledger.having("user", keep.user):
            raise InputError(f"--user is {keep.user!r}, who is not among this run's users.")


class Watched:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._file: int | None = None
        self._queries: Queries | None = None
        self._launch: object = None
        self._run: Run | None = None

    def current(self) -> Run | None:
        """The run as it is now: a new object after each launch, and None before the first."""
        try:
            file = (self.folder / DATABASE).stat().st_ino
        except FileNotFoundError:
            file = None
        if file != self._file:
            self.close()
            self._queries = Queries(self.folder) if file is not None else None
            self._file = file
        if not (self._queries and self._queries.has_tables()):
            return None
        manifest, pulse = self._queries.get("manifest"), self._queries.pulse()
        if manifest is None:
            return None
        launch = (manifest, pulse and pulse.started)
        if self._run is None or launch != self._launch:
            self._queries.db.close()
            self._queries = Queries(self.folder)  # a reader keeps the manifest that it first saw
            ledger = Ledger(self._queries)
            self._run, self._launch = (
                Run(self._queries, ledger, Feed(self._queries, ledger)),
                launch,
            )
        self._run.ledger.refresh()
        return self._run

    def close(self) -> None:
        if self._queries:
            self._queries.db.close()
        self._file = self._queries = self._run = None
