"""The report of `siminter fidelity`."""

from collections.abc import Iterator
from dataclasses import fields

import numpy as np

from siminter.data.withheld import LADDER, OTHER_USER, PROBE, PROBED, STEPS
from siminter.evaluation.collect import Collected
from siminter.evaluation.context import Context
from siminter.evaluation.fidelity import ACCEPTED, PROBE_METRICS, RUNGS, Fidelity, assess
from siminter.evaluation.results import Cell, Comparison
from siminter.report import appendix
from siminter.report.conversations import sheet, unfinished
from siminter.report.figures import Canvas, Figure, draw, series
from siminter.report.page import Block, Page, Report, Section, caveats, folded, publish
from siminter.report.scores import realism_table
from siminter.report.tables import Entry, P, Table, Value, number, plain
from siminter.report.words import comparisons_table, count, entry, level, listing
from siminter.store.reader import Reader

_RUNG_TITLES = [*(f"{100 * step // STEPS}% random" for step in range(STEPS + 1)), "Other user's"]


def write(reader: Reader) -> Report:
    run = Collected(Context(reader))
    results, manifest = assess(run), reader.manifest
    parts = _Parts(run, results)
    tables = [table for table in (parts.probe, parts.ladder) if table.rows]
    realism = realism_table(run, results.realism) if results.realism else None
    tables += [realism[1]] if realism else []
    page = Page(
        title=f"Fidelity of {listing(run.conditions)} on {manifest.data.name}",
        subtitle=f"{count(len(run.users), 'simulated user')}, each checked against the real one.",
        banners=[*caveats(manifest), *unfinished(results.accounts)],
        findings=list(parts.findings()),
        sections=[
            Section("Held-out probe", list(parts.probe_blocks())),
            Section("Sensitivity", list(parts.ladder_blocks())),
            Section("Realism", realism or []),
            appendix.failures(run, results),
            appendix.cost(reader.usage()),
            appendix.reproduce(manifest),
        ],
    )
    document = {
        "caveats": page.banners,
        "findings": page.findings,
        **{field.name: getattr(results, field.name) for field in fields(results)},
        "usage": [row.model_dump() for row in reader.usage()],
    }
    sheets = [
        sheet("cells", Cell, results.cells),
        sheet("comparisons", Comparison, results.comparisons),
    ]
    return publish(reader.folder, page, document, tables, sheets)


class _Parts:
    def __init__(self, run: Collected, results: Fidelity) -> None:
        self.results = results
        self.titles = {name: run.measures[name].title for name in (*PROBE_METRICS, ACCEPTED)}
        self.cells = {(c.condition, c.crs, c.metric): c for c in results.cells}
        self.failed = {cell: account.failed for cell, account in run.accounts.items()}
        self.probed = [name for name in run.conditions if (name, PROBE) in run.cells]
        self.predicted = run.context.conditions_with("predicted")
        intervals = f"means over users, with {level(results.alpha)} intervals."
        rows: list[list[Entry]] = [
            [self._who(name), *(entry(self.cells[name, PROBE, one]) for one in PROBE_METRICS)]
            for name in (*self.probed, *results.baselines)
        ]
        columns = ["Scores from", *(self.titles[name] for name in PROBE_METRICS)]
        self.probe = Table("probe", f"The held-out probe: {intervals}", columns, rows)
        names = [ladder.condition for ladder in results.ladders]
        rows = [
            [title, *(entry(self.cells[name, rung, ACCEPTED]) for name in names)]
            for title, rung in zip(_RUNG_TITLES, RUNGS, strict=True)
            if names
        ]
        caption = f"Acceptance rate on the ladder: {intervals}"
        self.ladder = Table("ladder", caption, ["Suggestions", *names], rows)

    def _who(self, name: str) -> str:
        return f"{name}'s predictor" if name in self.predicted else name

    def _tests(self, name: str, caption: str, between: str) -> Block:
        tests = [test for test in self.results.comparisons if test.between == between]
        table = comparisons_table(name, caption, tests, self.titles, self.failed)
        return folded("Paired tests", table)

    def probe_blocks(self) -> Iterator[Block]:
        if self.probed:
            yield (
                f"In each split, {PROBED} likes and {PROBED} dislikes of a user are hidden from "
                "their ratings, statistics, conversations and predictor. The simulator is built "
                "from the rest, and scores each. Chance is 0.5. `majority` gives the user's "
                "commoner verdict, `item_mean` is other people's mean rating, and `item_knn` is "
                "collaborative filtering."
            )
            yield self.probe
            caption = "Paired by user. The tests of AUC are one Holm family."
            yield self._tests("probe-tests", caption, "conditions")

    def ladder_blocks(self) -> Iterator[Block]:
        if self.results.ladders:
            yield (
                f"A scripted recommender offers {STEPS} of the user's hidden likes, and at each "
                "step one more gives way to a random item. A useful simulator accepts less at "
                "each. It also accepts fewer of another user's likes, or it only rewards "
                "popularity."
            )
            yield self.ladder
            yield self._figure()
            caption = "Each step against the next, and the control, as one Holm family."
            yield self._tests("ladder-tests", caption, "crs")

    def _figure(self) -> Figure:
        def paint(canvas: Canvas) -> None:
            axes, names = canvas.add_axes((0.08, 0.12, 0.7, 0.84)), self.ladder.columns[1:]
            marks = []
            for place, name in enumerate(names):
                shift, style = 0.3 * ((place + 0.5) / len(names) - 0.5), series(place)
                for rungs in (LADDER, (OTHER_USER,)):
                    cells = [self.cells[name, rung, ACCEPTED] for rung in rungs]
                    x = [RUNGS.index(cell.crs) + shift for cell in cells]
                    mean, low, high = np.array([(c.mean, c.low, c.high) for c in cells], float).T
                    axes.vlines(x, low, high, style["color"], linewidth=1.3)
                    (line,) = axes.plot(x, mean, **style)  # type: ignore[arg-type]
                marks.append(line)
            axes.set_xticks(range(len(RUNGS)), _RUNG_TITLES)
            axes.set(ylim=(0, 1), ylabel=self.titles[ACCEPTED])
            axes.grid(axis="y")
            canvas.legend(marks, names, loc="center left", bbox_to_anchor=(0.79, 0.5))

        return draw("ladder", self.ladder.caption, (9, 3.2), paint)

    def findings(self) -> Iterator[str]:
        auc = PROBE_METRICS[0]
        for test in self.results.comparisons:
            if test.metric == auc and test.p_holm is not None and test.b != "majority":
                side = "above" if test.sign > 0 else "below"
                verdict = side if test.significant else "not shown to differ from"
                gap = plain(Value(test.delta, test.low, test.high))
                yield (
                    f"On the probe, {self._who(test.a)} (AUC {number(test.mean_a)}) is {verdict} "
                    f"{self._who(test.b)} ({number(test.mean_b)}): a difference of {gap} over "
                    f"{count(test.n, 'user')}, Holm p {number(P(test.p_holm))}."
                )
        for ladder in self.results.ladders:
            if ladder.in_order is not None:
                yield (
                    f"{ladder.condition} {'orders' if ladder.in_order else 'does not order'} the "
                    f"ladder, with {ladder.steps_significant} of {STEPS} steps significantly down. "
                    f"It {'accepts' if ladder.personal else 'is not shown to accept'} fewer of "
                    "another user's likes than of the user's own."
                )
