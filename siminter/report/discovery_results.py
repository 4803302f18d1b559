"""The results of profile discovering: each user's values, their means and the paired tests."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from threadpoolctl import threadpool_limits

from siminter.core.errors import InputError
from siminter.discovery.measures import METRICS, ratio
from siminter.discovery.records import KIND, Analysis, Arm, Design, Result, Series
from siminter.evaluation.comparisons import compare
from siminter.evaluation.results import Between, Cell, CellKey, Comparison, Pooled
from siminter.evaluation.statistics import Floats, estimates
from siminter.store.reader import Reader

_UNDEFINED = {
    "precision": "no judged offer",
    "precision_all": "no offer",
    "unrated_share": "no offer",
    "recall": "no liked item to discover",
    "diversity": "fewer than two offers with attributes",
}


@dataclass(frozen=True)
class Curve:
    """A metric's mean over users on each day, with its standard error."""

    mean: Floats
    error: Floats


def key(arm: Arm) -> CellKey:
    return arm.condition, arm.label


def _average(repeats: Sequence[Series]) -> Floats:
    """Over the seeds and folds in which there is a value."""
    values = np.array(repeats, float)
    return ratio(np.nansum(values, axis=0), np.isfinite(values).sum(axis=0))


def _pooled(at: CellKey, results: Sequence[Result]) -> Pooled:
    """Precision over all judged offers together, where a user weighs as much as they got."""
    offers, hit, unrated = (
        np.array([result.final[name] for result in results], float)
        for name in ("offers", "precision_all", "unrated_share")
    )
    successes, judged = (round(np.nansum(offers * share)) for share in (hit, 1 - unrated))
    value, reason = (successes / judged, None) if judged else (None, _UNDEFINED["precision"])
    return Pooled(*at, "precision", value, judged, reason)


class Scores:
    def __init__(self, reader: Reader) -> None:
        if (design := reader.get(KIND)) is None:
            raise InputError(f"No run has started in {reader.folder} yet.")
        self.design, self.manifest = Design.model_validate_json(design), reader.manifest
        self.rules = Analysis(**self.manifest.analysis)
        self.arms = {key(arm): arm for arm in self.design.arms}
        self.points: dict[str, list[Arm]] = {}
        first: dict[tuple[str, str], Arm] = {}
        for arm in self.design.arms:
            self.points.setdefault(arm.condition, []).append(arm)
            first.setdefault((arm.label, arm.definition), arm)
        self.labels = list(dict.fromkeys(label for label, _ in first))
        # Each recommender at only those grid points that make a difference to it.
        self.distinct = sorted(first.values(), key=lambda arm: self.labels.index(arm.label))
        self.columns: dict[tuple[CellKey, str], Floats] = {}
        self.curves: dict[tuple[CellKey, str], Curve] = {}
        self.pooled: dict[CellKey, Pooled] = {}
        self.completed: dict[CellKey, int] = {}
        stored = dict(reader.results(KIND))
        for at, arm in self.arms.items():
            done = [
                Result.model_validate_json(stored[unit]) for unit in arm.units if unit in stored
            ]
            self.completed[at] = len(done)
            self.pooled[at] = _pooled(at, done)
            for name in done[0].final if done else ():
                self.columns[at, name] = _average([result.final[name] for result in done])
            for name in done[0].daily if done else ():
                self.curves[at, name] = Curve(
                    _average([result.daily[name] for result in done]),
                    _average([result.errors[name] for result in done]),
                )
        for at in self.arms:
            for name in self.rules.primary:
                self.columns.setdefault((at, name), np.full(len(self.design.users), np.nan))
        measured = dict.fromkeys(name for _, name in self.columns)
        self.metrics = [name for name in METRICS | measured if name in measured]
        query = "SELECT key FROM units WHERE position IS NOT NULL AND status = 'failed'"
        self.failed = {unit for (unit,) in reader.db.execute(query)}
        # One thread sums in one order, so a rebuild gives the same bytes.
        with threadpool_limits(1, "blas"):
            self.cells = self._cells()
            self.comparisons = self._comparisons()

    def _cells(self) -> dict[tuple[CellKey, str], Cell]:
        found = estimates(self.columns.values(), self.rules.alpha, self.manifest.seed)
        cells = {}
        for (at, name), estimate in zip(self.columns, found, strict=True):
            why = _UNDEFINED.get(name, "nothing to count") if self.completed[at] else "no result"
            missing = {why: n} if (n := len(self.design.users) - estimate.n) else {}
            failed = len(self.failed.intersection(self.arms[at].units))
            mean, low, high, users = estimate
            cells[at, name] = Cell(*at, name, mean, low, high, users, missing, failed, excluded=0)
        return cells

    def _pairs(self) -> Iterator[tuple[Between, str, Arm, Arm]]:
        """Every two recommenders at a point, and each grid value against its axis's first."""
        for condition, arms in self.points.items():
            yield from (("crs", condition, b, a) for a, b in combinations(arms, 2))
        start = self.design.arms[0].point
        by_point = {repr(arms[0].point): arms for arms in self.points.values()}
        for arms in self.points.values():
            for axis, first in start.items():
                bases = by_point[repr(arms[0].point | {axis: first})]
                for arm, base in zip(arms, bases, strict=True):
                    yield "conditions", arm.label, arm, base

    def _comparisons(self) -> list[Comparison]:
        # A test is made once, however many grid points leave its two sides as they are.
        distinct: dict[frozenset[str], tuple[Between, str, CellKey, CellKey]] = {}
        for between, within, a, b in self._pairs():
            if a.definition != b.definition:
                sides = frozenset((a.definition, b.definition))
                distinct.setdefault(sides, (between, within, key(a), key(b)))
        plan = [
            (name, between, within, a, b)
            for name in self.metrics
            for between, within, a, b in distinct.values()
            if (a, name) in self.columns and (b, name) in self.columns
        ]
        return compare(plan, self.columns, self.rules.primary, self.rules.alpha, self.manifest.seed)

    def where(self, arm: Arm) -> str:
        """The arm's grid point, or nothing if the grid does not affect its recommender."""
        return arm.condition if sum(one.label == arm.label for one in self.distinct) > 1 else ""

    def forgetting(self) -> list[Comparison]:
        """The tests between arms that differ in the rate of forgetting alone."""

        def rest(arm: Arm) -> object:
            return arm.type, arm.point | {"forgetting": None}, arm.options | {"forgetting": None}

        pairs = ((test, *self.sides(test)) for test in self.comparisons if test.n)
        return [test for test, a, b in pairs if "forgetting" in a.options and rest(a) == rest(b)]

    def sides(self, test: Comparison) -> tuple[Arm, Arm]:
        return self.arms[test.cell(test.a)], self.arms[test.cell(test.b)]
