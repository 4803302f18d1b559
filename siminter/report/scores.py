"""The sections of a conversation report that hold its metrics."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from siminter.evaluation.analysis import ALL_PAIRS
from siminter.evaluation.collect import Collected
from siminter.evaluation.language import REALISM
from siminter.evaluation.results import (
    Cell,
    CellKey,
    Comparison,
    Pooled,
    Realism,
    Results,
    Standing,
)
from siminter.evaluation.track import Measure
from siminter.report import plots
from siminter.report.page import Block, Details, Section, folded
from siminter.report.tables import Entry, Table, Value, number, slug
from siminter.report.words import comparisons_table, count, entry, heading, level, noun

MOST_ROWS = 60  # of exploratory comparisons on the page
SCOPES = {
    False: "all completed conversations",
    True: "the conversations that the audit marked ACCEPT or PARTIAL",
}
DIRECTIONS = {"conditions": "Conditions within each CRS", "crs": "CRSs within each condition"}
VERDICTS = "verdicts_"  # pooled metrics that the realism section shows


class Scores:
    def __init__(self, run: Collected, results: Results) -> None:
        self.run, self.results = run, results
        self.measures = run.measures
        self.cells = {(c.condition, c.crs, c.metric): c for c in results.cells}
        self.measured = {cell.metric for cell in results.cells if cell.n}
        self.intervals = f"{level(results.alpha)} intervals"

    def _grid(self, name: str, caption: str, columns: dict[str, list[Entry]]) -> Table:
        """A figure for each cell under each heading, laid out the way that is narrower."""
        cells = self.run.cells
        if len(cells) < len(columns) > 3:
            rows = [[title, *entries] for title, entries in columns.items()]
            return Table(name, caption, ["", *(" × ".join(cell) for cell in cells)], rows)
        rows = [[*cell, *entries] for cell, *entries in zip(cells, *columns.values(), strict=True)]
        return Table(name, caption, ["Condition", "CRS", *columns], rows if columns else [])

    def _means(self, name: str, caption: str, cells: Sequence[Cell]) -> Table:
        columns: dict[str, list[Entry]] = defaultdict(list)
        for cell in cells:
            columns[heading(self.measures[cell.metric])].append(entry(cell))
        return self._grid(name, f"{caption}: means over users, with {self.intervals}.", columns)

    def primary_table(self, metrics: Sequence[str]) -> Table:
        """With no value at all, it shows why each is missing."""
        names = [name for name in metrics if name in self.measured] or metrics
        cells = [self.cells[*cell, name] for name in names for cell in self.run.cells]
        return self._means("primary", "Primary metrics", cells)

    def _tests(self, name: str, caption: str, tests: Sequence[Comparison]) -> Table:
        titles = {metric: measure.title for metric, measure in self.measures.items()}
        failed = {cell: account.failed for cell, account in self.run.accounts.items()}
        return comparisons_table(name, caption, tests, titles, failed)

    def _standing(self, each: Standing) -> list[Entry]:
        mean = entry(self.cells[each.condition, each.crs, each.metric], each.worst_rank == 1)
        ranks = " to ".join(dict.fromkeys(map(number, (each.best_rank, each.worst_rank))))
        return [each.rank, each.crs, mean, ranks, ", ".join(each.beats)]

    def leaderboard(self) -> Section:
        boards = defaultdict(list)
        for standing in self.results.leaderboard:
            boards[standing.metric, standing.condition].append(self._standing(standing))
        blocks: list[Block] = [
            "Each two CRSs are ranked on the users who have a value for both, so where n differs, "
            "the means can be in another order. A CRS's possible ranks are those that no paired "
            "test rules out, after Holm's correction. Judge a gap by the test: two intervals can "
            "overlap although most users prefer one side."
        ]
        for place, ((metric, condition), rows) in enumerate(boards.items(), 1):
            measure = self.measures[metric]
            caption = f"CRSs by {noun(measure)} for {condition} users, with {self.intervals}."
            columns = ["Rank", "CRS", heading(measure), "Possible ranks", "Significantly ahead of"]
            table = Table(f"leaderboard-{place}-{slug(condition)}", caption, columns, rows)
            blocks.append(Details(f"{measure.title}, {condition}", [table]) if place > 2 else table)
        orders: list[list[Entry]] = []
        for each in self.results.stability:
            turned = "; ".join(" and ".join(pair) for pair in each.reversals) or "none"
            title = self.measures[each.metric].title
            orders.append([title, each.a, each.b, each.crs, each.tau, turned])
        caption = "Whether the ranking holds across conditions."
        columns = ["Metric", "Condition", "Against", "CRSs", "Kendall's tau", "Reversed gaps"]
        blocks.append(folded("Across conditions", Table("stability", caption, columns, orders)))
        return Section("Leaderboard", blocks if boards else [])

    def primary(self) -> Section:
        results = self.results
        tests = [
            test
            for name in self.run.headline
            for test in results.comparisons
            if test.metric == name and name in self.measured
        ]
        family = count(sum(test.primary and test.p is not None for test in tests), "test")
        note = (
            f"The unit is the user, and the analysis takes {SCOPES[results.audit_filter]}. Under "
            "a mean, n counts the users who have a value, and failed and excluded count "
            f"conversations. The primary metrics make one Holm family of {family}."
        )
        if len(self.run.headline) > len(results.primary):
            note += " The same metrics by other judges stand beside them, and are exploratory."
        blocks: list[Block | None] = [
            note,
            plots.intervals(self.run, results),
            folded("Means by cell", self.primary_table(self.run.headline)),
        ]
        for between, title in DIRECTIONS.items():
            caption = (
                f"{title}: paired t-tests, significant ones in bold. W/T/L counts the users who "
                "are higher under A, tied, and lower. Users needed gives 80% power if the observed "
                "dz is the true one."
            )
            some = [test for test in tests if test.between == between]
            blocks.append(folded(title, self._tests(f"comparisons-{between}", caption, some)))
        blocks.append(plots.paired_users(self.run, results))
        if other := results.sensitivity:
            title = f"Sensitivity analysis: {SCOPES[other.audit_filter]}"
            again = [test for test in other.comparisons if test.metric in self.measured]
            tables = [
                self._means("sensitivity", title, other.cells),
                self._tests("sensitivity-comparisons", f"{title}. Paired t-tests.", again),
            ]
            blocks.append(Details(title, tables))
        return Section("Primary results", list(filter(None, blocks)) if results.primary else [])

    def subgroups(self) -> Section:
        found: dict[tuple[str, str], dict[tuple[str, str], dict[CellKey, Value]]] = {}
        alone = len(self.run.crs) == 1
        for each in self.results.subgroups:
            table = found.setdefault((each.metric, "" if alone else each.condition), {})
            value = Value(each.mean, each.low, each.high, f"n={each.n:,}")
            table.setdefault((each.by, each.value), {})[each.condition, each.crs] = value
        blocks: list[Block] = []
        for place, ((metric, condition), groups) in enumerate(found.items()):
            cells = [cell for cell in self.run.cells if alone or cell[0] == condition]
            rows: list[list[Entry]] = [
                [by.replace("_", " "), value, *map(values.get, cells)]
                for (by, value), values in groups.items()
            ]
            title = self.measures[metric].title + (f", {condition} users" if condition else "")
            columns = ["By", "Group", *(cell[0] if alone else cell[1] for cell in cells)]
            caption = f"{title}: means over users, with {self.intervals}."
            name = f"breakdown-{place + 1}-{slug(metric)}"
            means = Table(name, caption, columns, rows)
            blocks.append(Details(title, [means]) if blocks else folded(title, means))
        note = "The primary metrics by opening and by the users' traits: descriptive, with no test."
        return Section("For whom", [note, *blocks] if blocks else [])

    def realism(self) -> Section:
        note, table = realism_table(self.run, self.results.realism)
        shares = [each for each in self.results.pooled_metrics if each.name.startswith(VERDICTS)]
        caption = "Who decided the verdicts on suggested items, as shares of n verdicts."
        sources = self._pooled("verdict-sources", caption, shares, zeros=False)
        return Section("Realism", [note, table, folded("Who decided the verdicts", sources)])

    def _pooled(
        self, name: str, caption: str, measures: Sequence[Measure], zeros: bool = True
    ) -> Table:
        columns: dict[str, list[Entry]] = {}
        for measure in measures:
            found = [each for each in self.results.pooled if each.metric == measure.name]
            if any(each.value or (zeros and each.value == 0) for each in found):
                columns[heading(measure)] = [
                    Value(each.value, note=each.reason or self._note(each)) for each in found
                ]
        return self._grid(name, caption, columns)

    def _note(self, pooled: Pooled) -> str:
        failed = self.run.accounts[pooled.condition, pooled.crs].failed
        return f"n={pooled.n:,}, {failed:,} failed" if failed else f"n={pooled.n:,}"

    def tracks(self) -> Section:
        groups = dict.fromkeys(measure.group for measure in self.measures.values())
        blocks: list[Block] = [
            "All but the primary metrics are exploratory: Holm's correction is applied within each "
            "metric, and not across them. An arrow shows the better direction."
        ]
        if max(len(self.run.conditions), len(self.run.crs)) > ALL_PAIRS:
            blocks.append(
                f"Past {ALL_PAIRS} conditions or CRSs, built-in exploratory metrics compare each "
                "with the first one only. Make a metric primary to compare every pair."
            )
        blocks += [Details(group, list(self._track(group))) for group in groups]
        return Section("All metrics", blocks)

    def _track(self, group: str) -> Iterator[Block]:
        name = slug(group.partition(":")[0]).lower()
        own = [each for each in self.measures.values() if each.group == group]
        shown = [each.name for each in own if each.name in self.measured]
        yield self._means(
            name, group, [self.cells[*cell, m] for m in shown for cell in self.run.cells]
        )
        pooled = [
            each for each in self.results.pooled_metrics
            if each.group == group and not each.name.startswith(VERDICTS)
        ]  # fmt: skip
        caption = (
            f"{group}, pooled over all users: descriptive. n counts mentions, items or labels."
        )
        yield self._pooled(f"{name}-pooled", caption, pooled)
        absent = defaultdict(list)
        for measure in own:
            cells = [self.cells[*cell, measure.name] for cell in self.run.cells]
            if cells and measure.name not in self.measured:
                absent[entry(cells[0]).note].append(noun(measure))
        for measure in pooled:
            reasons = [each.reason for each in self.results.pooled if each.metric == measure.name]
            if all(reasons):
                absent[reasons[0] or ""].append(noun(measure))
        for reason, titles in absent.items():
            yield f"No value for {'; '.join(titles)}: {reason}."
        tests = [t for t in self.results.comparisons if t.metric in shown and t.n and not t.primary]
        caption = "Exploratory paired t-tests."
        if len(tests) > MOST_ROWS:
            caption = (
                f"The {MOST_ROWS} smallest p of {len(tests):,} exploratory paired t-tests. "
                "All are in tables/comparisons.csv."
            )
            tests = sorted(tests, key=lambda test: 2 if test.p is None else test.p)[:MOST_ROWS]
        yield self._tests("", caption, tests)


def realism_table(run: Collected, realism: Sequence[Realism]) -> tuple[str, Table]:
    """With the note that goes before it."""
    attached = run.context.attached
    rows: dict[str | None, list[Entry]] = defaultdict(list)
    for each in realism:
        rows[each.condition].append(Value(each.mean, each.low, each.high, f"n={each.n:,}"))
    real = "Real seekers"
    note = (
        "The real seekers are "
        + (
            "the people whom this run simulates"
            if attached.real_are_simulated
            else "all of the data set's"
        )
        + ". Their rates are the suggestions that they marked liked and disliked on a form, "
        "offered by other people: read them as a reference point."
    )
    if run.context.manifest.data.synthetic:
        real, note = (
            "Seekers in the data",
            "This data set's seekers are synthetic, not real people.",
        )
    if not attached.real:
        rows.pop(None, None)
        note = (
            "This data set has no real dialogues to set beside the simulated ones."
            if attached.launch
            else "The real seekers' figures are stored when the run ends."
        )
    columns = ["Users", *(run.measures[name].title for name in REALISM)]
    caption = f"Length and verdicts: means over users, with {level(run.rules.alpha)} intervals."
    table = Table("realism", caption, columns, [[who or real, *row] for who, row in rows.items()])
    return note, table
