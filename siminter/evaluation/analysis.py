"""From each user's values to the results: intervals, paired tests, rankings and breakdowns."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np
from threadpoolctl import threadpool_limits

from siminter.evaluation.collect import MAIN, OTHER, Collected, View
from siminter.evaluation.comparisons import compare
from siminter.evaluation.language import REALISM
from siminter.evaluation.ranking import leaderboard, stability
from siminter.evaluation.results import (
    Agreement,
    Between,
    Cell,
    CellKey,
    Comparison,
    Pooled,
    Realism,
    Results,
    Sensitivity,
    Subgroup,
)
from siminter.evaluation.statistics import (
    Estimate,
    Floats,
    estimates,
    kappa,
    pearson,
)
from siminter.evaluation.track import Measure

ALL_PAIRS = 4  # past this many, an exploratory built-in compares each with the first one only
TOP_ASPECTS = 20


def analyse(run: Collected) -> Results:
    rules, accounts = run.rules, [run.accounts[cell] for cell in run.cells]
    # One thread sums in one order, so a rebuild gives the same bytes.
    with threadpool_limits(1, "blas"):
        cells = _every_cell(run, list(run.measures), MAIN)
        measured = list(dict.fromkeys(cell.metric for cell in cells if cell.n))
        tested = [name for name in run.measures if name in measured or name in run.primary]
        comparisons = _comparisons(run, tested, MAIN)
        sensitivity = None
        if run.auditors:
            again = _every_cell(run, run.headline, OTHER), _comparisons(run, run.headline, OTHER)
            sensitivity = Sensitivity(not rules.audit_filter, *again)
        subgroups, realism = _subgroups(run), realism_of(run, run.cells)
    pooled = list(_pooled(run))
    standings = leaderboard([run.measures[name] for name in run.primary], cells, comparisons)
    return Results(
        finished=not any(account.pending or account.unjudged for account in accounts),
        users=len(run.users),
        alpha=rules.alpha,
        primary=run.primary,
        audit_filter=rules.audit_filter,
        metrics=list(run.measures.values()),
        cells=cells,
        comparisons=comparisons,
        sensitivity=sensitivity,
        pooled_metrics=list({measure.name: measure for measure, _ in pooled}.values()),
        pooled=[figure for _, figure in pooled],
        leaderboard=standings,
        stability=stability(standings),
        subgroups=subgroups,
        realism=realism,
        judge_agreement=list(_agreement(run)),
        vocabulary=_vocabulary(run),
        accounts=accounts,
        interviews=run.context.interviews.audit,
    )


def _estimates(run: Collected, samples: Iterator[Floats]) -> list[Estimate]:
    return estimates(samples, run.rules.alpha, run.context.manifest.seed)


def _every_cell(run: Collected, metrics: Sequence[str], view: View) -> list[Cell]:
    return cells_of(run, [(cell, metric) for metric in metrics for cell in run.cells], view)


def cells_of(run: Collected, keys: Sequence[tuple[CellKey, str]], view: View) -> list[Cell]:
    found = _estimates(run, (run.column(*key, view) for key in keys))
    cells = []
    for (cell, metric), estimate in zip(keys, found, strict=True):
        readings = run.store(cell, run.track_of[metric], view)
        missing = dict(readings.missing[metric].most_common())
        failed = run.accounts[cell].failed
        cells.append(
            Cell(
                *cell,
                metric,
                **estimate._asdict(),
                missing=missing,
                failed=failed,
                excluded=readings.excluded,
            )
        )
    return cells


def _pairs(run: Collected, every: bool) -> Iterator[tuple[Between, str, CellKey, CellKey]]:
    sides: tuple[tuple[Between, list[str], int], ...] = (
        ("conditions", run.crs, 1),
        ("crs", run.conditions, 0),
    )
    for between, fixed, axis in sides:
        for within in fixed:
            cells = [cell for cell in run.cells if cell[axis] == within]
            for a, b in combinations(cells, 2):
                if every or len(cells) <= ALL_PAIRS or a == cells[0]:
                    yield between, within, a, b


def _comparisons(run: Collected, metrics: Sequence[str], view: View) -> list[Comparison]:
    plan = [
        (metric, *pair)
        for metric in metrics
        for pair in _pairs(run, metric in run.headline or run.track_of[metric].own)
    ]
    columns = {(cell, name): run.column(cell, name, view) for cell in run.cells for name in metrics}
    return compare(plan, columns, run.primary, run.rules.alpha, run.context.manifest.seed)


def _pooled(run: Collected) -> Iterator[tuple[Measure, Pooled]]:
    for track in run.tracks:
        for cell in run.cells:
            readings = run.store(cell, track)
            for measure, reading, n in track.pooled(readings.tally, run.context):
                measure = track.named(measure)
                reading = reading if readings.used else "no conversation could be analysed"
                value, reason = (None, reading) if isinstance(reading, str) else (reading, None)
                yield measure, Pooled(*cell, measure.name, value, n, reason)


def _subgroups(run: Collected) -> list[Subgroup]:
    members = defaultdict(list)
    for user, place in run.users.items():
        statistics = run.context.statistics(user)
        traits = {name: statistics.get(name) for name in ("pickiness", "reference_style")}
        for name, value in (traits | run.context.interviews.traits.get(user, {})).items():
            if value is not None:
                members[name, str(value)].append(place)
    levels = Counter(name for name, _ in members)
    groups = sorted(group for group in members if levels[group[0]] > 1)
    openings = run.context.manifest.openings
    keys, samples = [], []
    for metric in run.primary:
        for cell in run.cells:
            for opening in openings if len(openings) > 1 else ():
                keys.append((metric, *cell, "opening", opening))
                samples.append(run.column(cell, metric, ("opening", opening)))
            column = run.column(cell, metric)
            for name, value in groups:
                keys.append((metric, *cell, name, value))
                samples.append(column[members[name, value]])
    found = zip(keys, _estimates(run, iter(samples)), strict=True)
    return [Subgroup(*key, **estimate._asdict()) for key, estimate in found if estimate.n]


def realism_of(run: Collected, cells: Sequence[CellKey]) -> list[Realism]:
    """Each user is averaged over the CRSs first, so that the user stays the unit."""
    samples: dict[tuple[str, str | None], Floats] = {}
    for metric in REALISM:
        samples[metric, None] = np.array(run.context.attached.real.get(metric, []))
        for condition in run.conditions:
            columns = np.array([run.column(cell, metric) for cell in cells if cell[0] == condition])
            counts = np.isfinite(columns).sum(axis=0)
            samples[metric, condition] = np.nansum(columns, axis=0)[counts > 0] / counts[counts > 0]
    found = zip(samples, _estimates(run, iter(samples.values())), strict=True)
    return [Realism(*key, **estimate._asdict()) for key, estimate in found]


def _agreement(run: Collected) -> Iterator[Agreement]:
    for (a, b), confusion in run.confusions.items():
        judges = (a.judge or "", b.judge or "")
        for question, table in confusion.items():
            yield Agreement(*judges, question, "kappa", kappa(table), table.total())
        for ours, theirs in zip(a.measures, b.measures, strict=True):
            x, y = (
                np.ravel([run.column(cell, measure.name) for cell in run.cells])
                for measure in (ours, theirs)
            )
            if n := int(np.isfinite(x + y).sum()):
                yield Agreement(*judges, ours.name, "r", pearson(x, y), n)


def _vocabulary(run: Collected) -> dict[str, list[tuple[str, int, float]]]:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for cell in run.cells if "aspect_entropy" in run.measures else ():
        counts[cell[0]].update(run.store(cell, run.track_of["aspect_entropy"]).tally["aspects"])
    return {
        condition: [(aspect, n, n / found.total()) for aspect, n in found.most_common(TOP_ASPECTS)]
        for condition, found in counts.items()
    }
