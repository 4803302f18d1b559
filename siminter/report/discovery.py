"""The report of a run of profile discovering."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from siminter.discovery.measures import METRICS
from siminter.discovery.records import Arm
from siminter.evaluation.results import Comparison
from siminter.report.appendix import reproduce
from siminter.report.discovery_findings import findings, noun
from siminter.report.discovery_plots import TITLES, along, by_day
from siminter.report.discovery_results import Scores, key
from siminter.report.page import (
    Block,
    Code,
    Details,
    Page,
    Report,
    Section,
    Sheet,
    caveats,
    publish,
)
from siminter.report.tables import Entry, Table, slug
from siminter.report.words import comparisons_table, count, entry, level, listing
from siminter.store.progress import Progress, read_progress
from siminter.store.reader import Reader

MOST_FIGURES = 4  # for each axis of the grid
MOST_COLUMNS = 8


def write(reader: Reader) -> Report:
    scores, progress = Scores(reader), read_progress(reader.db)
    manifest, design, counts = scores.manifest, scores.design, progress["conversations"]
    banners = caveats(manifest)
    if counts["completed"] < counts["planned"]:
        banners.append(
            f"Only {counts['completed']:,} of {count(counts['planned'], 'simulation')} have "
            f"completed, and {counts['failed']:,} failed. The figures are over the completed ones."
        )
    headline = [_overview(scores, name) for name in scores.rules.primary]
    sections = [Section("Results", headline)]
    if counts["completed"]:
        everything = Details("Every measure", [_means(scores, "measures", scores.metrics)])
        sections = [
            Section("Results", [*_grid_figures(scores), *headline, everything]),
            _learning(scores),
            _forgetting(scores),
            _tests(scores),
        ]
    page = Page(
        "Profile discovering",
        f"{manifest.data.name}: {count(len(design.users), 'user')}, "
        f"{count(len(scores.labels), 'recommender')}, {count(len(scores.points), 'grid point')}",
        banners,
        list(dict.fromkeys(findings(scores)))
        or ["No user has a value yet, so there is nothing to compare."],
        [*sections, _failures(progress), _method(scores), reproduce(manifest)],
    )
    results = {
        "finished": progress["state"] == "finished",
        "users": len(design.users),
        "alpha": scores.rules.alpha,
        "primary": scores.rules.primary,
        "simulations": counts,
        "arms": [arm.model_dump(exclude={"units"}) for arm in design.arms],
        "cells": list(scores.cells.values()),
        "comparisons": scores.comparisons,
        "pooled": list(scores.pooled.values()),
    }
    return publish(reader.folder, page, results, headline, _sheets(scores))


def _overview(scores: Scores, metric: str) -> Table:
    """Narrow enough for a terminal."""
    axes = list(scores.design.arms[0].point)
    if len(axes) != 1 or len(scores.points) > MOST_COLUMNS:
        return _means(scores, metric, [metric])
    values = [str(arms[0].point[axes[0]]) for arms in scores.points.values()]
    rows: list[list[Entry]] = []
    for label in scores.labels:
        cells = [scores.cells[(condition, label), metric] for condition in scores.points]
        rows.append([label, *(cell.mean for cell in cells), min(cell.n for cell in cells)])
    caption = f"{TITLES[metric]} by {axes[0]} on the last day: means over at least n users."
    return Table(metric, caption, ["Recommender", *values, "n"], rows)


def _means(scores: Scores, name: str, metrics: Sequence[str]) -> Table:
    gridded = len(scores.points) > 1
    rows: list[list[Entry]] = []
    for arm in scores.distinct:
        cells = (scores.cells.get((key(arm), metric)) for metric in metrics)
        point = [scores.where(arm) or "any"] * gridded
        means = [entry(cell) if cell else None for cell in cells]
        rows.append([arm.label, *point, *means, scores.pooled[key(arm)].value])
    columns = ["Recommender", *["Grid point"] * gridded, *(TITLES.get(m, m) for m in metrics)]
    columns.append("Pooled precision")
    intervals = f"{level(scores.rules.alpha)} bootstrap intervals"
    return Table(name, f"Means over users on the last day, with {intervals}.", columns, rows)


def _grid_figures(scores: Scores) -> Iterator[Block]:
    for axis in scores.design.arms[0].point:
        slices: dict[str, list[Arm]] = {}
        for arm in scores.design.arms:
            held = ", ".join(f"{name}={value}" for name, value in arm.point.items() if name != axis)
            slices.setdefault(held, []).append(arm)
        for place, (held, arms) in enumerate(islice(slices.items(), MOST_FIGURES), 1):
            if len({arm.condition for arm in arms}) > 1:
                name = f"by-{slug(axis)}" + (f"-{place}" if held else "")
                what = " (the paper's Figure 4)" * (axis == "threshold") + (held and f", at {held}")
                yield along(scores, name, axis, arms, what)


def _learning(scores: Scores) -> Section:
    middle = {}
    for axis in scores.design.arms[0].point:
        values = list(
            {repr(arm.point[axis]): arm.point[axis] for arm in scores.design.arms}.values()
        )
        middle[axis] = values[(len(values) - 1) // 2]
    arms = {arm.label: arm for arm in scores.design.arms if arm.point == middle}
    if not any(scores.completed[key(arm)] for arm in arms.values()):
        return Section("Learning curves", [])
    where = f" at {next(iter(arms.values())).condition}, the middle of the grid" if middle else ""
    third = "held_out_accuracy" if "held_out_accuracy" in scores.metrics else "f_measure"
    metrics = ["precision", "recall", third, "offers"]
    figure = by_day(scores, "learning", f"Learning curves{where}", arms, metrics)
    return Section("Learning curves", [figure, "tables/days.csv has every measure, day and point."])


def _forgetting(scores: Scores) -> Section:
    metrics = list(dict.fromkeys([*scores.rules.primary, "recall", "cases"]))
    tests = [test for test in scores.forgetting() if test.metric in metrics]
    if not tests:
        hint = "To measure it, add `forgetting: [0, 0.02]` to the study's grid."
        return Section("Effect of forgetting", [hint] if "cases" in scores.metrics else [])
    base = scores.sides(tests[0])[1]
    related = [arm for test in tests if base in (sides := scores.sides(test)) for arm in sides]
    arms = {f"{arm.label}, forgetting {arm.options['forgetting']}": arm for arm in related}
    figure = by_day(scores, "forgetting", "The effect of forgetting", arms, [metrics[0], "cases"])
    caption = "Paired t-tests between runs that differ only in the rate of forgetting."
    table = _tests_table(scores, "forgetting", caption, tests)
    return Section("Effect of forgetting", [figure, table])


def _tests_table(scores: Scores, name: str, caption: str, tests: Sequence[Comparison]) -> Table:
    shown = [
        test if any(map(scores.where, scores.sides(test))) else replace(test, within="any point")
        for test in tests
    ]
    return comparisons_table(name, caption, shown, TITLES)


def _tests(scores: Scores) -> Section:
    tests = [test for test in scores.comparisons if test.primary]
    blocks: list[Block] = []
    for between, title in (
        ("crs", "Recommenders at each grid point"),
        ("conditions", "Each value of a parameter against its first"),
    ):
        if some := [test for test in tests if test.between == between]:
            table = _tests_table(scores, f"comparisons-{between}", f"{title}.", some)
            blocks.append(Details(f"{title}: {count(len(some), 'test')}", [table]))
    note = (
        "The unit is the user, and a test pairs the users who have a value on both sides. The "
        f"{count(len(tests), 'test')} of {listing([*map(noun, scores.rules.primary)])} are one "
        "Holm family, in which two simulations meet once however many grid points share them. "
        "results.json also has exploratory tests of every other measure."
    )
    return Section("Paired tests", [note, *blocks] if blocks else [])


def _failures(progress: Progress) -> Section:
    blocks: list[Block] = []
    for cause in progress["failures"]:
        failed = count(cause["count"], "simulation")
        blocks += [
            f"{failed} failed ({cause['owner']}: {cause['reason']}):",
            Code(cause["example"]),
        ]
    return Section("Failures", blocks)


def _method(scores: Scores) -> Section:
    rows = [[TITLES[name], name, METRICS[name]] for name in scores.metrics if name in METRICS]
    note = (
        "The procedure is that of Montaner, López and de la Rosa (ICEIS 2004). Their paper gives "
        "no formulas, so the case-based recommender and its variants are a reconstruction. An "
        "offer is a success if the user's real rating is a like, a failure if it is any other "
        "rating, and unjudged if there is none. Each user's values are averaged over seeds and "
        "folds. A recommender may offer nothing, so read precision together with recall."
    )
    table = Table("", "Measures, for each user.", ["Measure", "Name", "Definition"], rows)
    return Section("Method", [note, table])


def _sheets(scores: Scores) -> list[Sheet]:
    users = (
        [*key(arm), user, *values]
        for arm in scores.distinct
        for user, *values in zip(
            scores.design.users,
            *(
                scores.columns[key(arm), name].tolist()
                if (key(arm), name) in scores.columns
                else [None] * len(scores.design.users)
                for name in scores.metrics
            ),
            strict=True,
        )
    )
    days = (
        [*at, name, day, *values]
        for (at, name), curve in scores.curves.items()
        for day, values in enumerate(zip(curve.mean.tolist(), curve.error.tolist(), strict=True), 1)
    )
    return [
        Sheet("users", ["condition", "crs", "user", *scores.metrics], users),
        Sheet("days", ["condition", "crs", "metric", "day", "mean", "standard_error"], days),
    ]
