"""The figures of a conversation report.

Margins are computed here, because matplotlib's layout engines draw each figure once more.
"""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from siminter.evaluation.collect import Collected
from siminter.evaluation.results import Comparison, Results
from siminter.report.figures import COLORS, GREY, Canvas, Figure, draw, series
from siminter.report.words import heading, level

WIDTH = 9.0  # inches
_CHARACTER = 0.075
_PANELS = 3


def _short(label: str, most: int = 30) -> str:
    return label if len(label) <= most else label[: most - 1] + "…"


def _panel(canvas: Canvas, left: float, bottom: float, width: float, height: float) -> Axes:
    """In inches."""
    across, up = canvas.get_size_inches()
    axes = canvas.add_axes((left / across, bottom / up, width / across, height / up))
    axes.locator_params(nbins=4)
    return axes


def intervals(run: Collected, results: Results) -> Figure | None:
    """A panel for each primary metric, a row for each CRS and a colour for each condition."""
    cells = [cell for cell in results.cells if cell.metric in results.primary and cell.n]
    metrics = [name for name in results.primary if any(cell.metric == name for cell in cells)]
    if not cells:
        return None
    alone = len(run.crs) == 1  # then the conditions are the rows
    rows, lanes = (run.conditions, 1) if alone else (run.crs, len(run.conditions))
    columns = min(len(metrics), _PANELS)
    left = 0.25 + _CHARACTER * max(len(_short(row)) for row in rows)
    width, height = (WIDTH - left) / columns, min(len(rows) * (0.3 + 0.08 * lanes), 14) + 0.1
    legend = 0.22 * math.ceil(lanes / 4) + 0.05 if lanes > 1 else 0
    bands = math.ceil(len(metrics) / columns)

    def paint(canvas: Canvas) -> None:
        for place, metric in enumerate(metrics):
            band, column = divmod(place, columns)
            bottom = (bands - 1 - band) * (height + 0.65) + 0.55
            axes = _panel(canvas, left + column * width, bottom, width - 0.3, height)
            marks = []
            for index, condition in enumerate(run.conditions):
                own = [c for c in cells if (c.metric, c.condition) == (metric, condition)]
                shift = 0 if alone else 0.75 * (index + 0.5) / lanes - 0.375
                y = np.array([rows.index(c.condition if alone else c.crs) + shift for c in own])
                # One line with gaps holds all of a condition's intervals.
                ends = np.array([(c.low, c.high, None) for c in own], float).ravel()
                style = series(index)
                axes.plot(ends, y.repeat(3), color=style["color"], linewidth=1.3)
                marks += axes.plot([c.mean or 0 for c in own], y, linestyle="", **style)  # type: ignore[arg-type]
            axes.hlines(
                np.arange(1, len(rows)) - 0.5,
                0,
                1,
                "#e6e8ec",
                lw=0.8,
                transform=axes.get_yaxis_transform(),
            )
            axes.set_ylim(len(rows) - 0.5, -0.5)
            named = [] if column else rows
            axes.set_yticks(range(len(named)), [_short(row) for row in named])
            axes.tick_params(axis="y", length=0)
            axes.set_xlabel(_short(heading(run.measures[metric]), int(width / _CHARACTER)))
            axes.grid(axis="x")
        if legend:
            labels = [_short(condition, 24) for condition in run.conditions]
            canvas.legend(marks, labels, loc="upper center", ncols=4)

    caption = f"Primary metrics: means over users, with {level(results.alpha)} intervals."
    return draw("intervals", caption, (WIDTH, bands * (height + 0.65) + legend), paint)


def paired_users(run: Collected, results: Results) -> Figure | None:
    """The first comparison of each primary metric in each direction."""
    first: dict[tuple[str, str], Comparison] = {}
    for test in results.comparisons:
        if test.primary and test.n > 1:
            first.setdefault((test.between, test.metric), test)
    tests: Sequence[Comparison] = [
        test
        for key, test in sorted(first.items(), key=lambda pair: pair[0][0])
        if test.between == "conditions" or run.measures[test.metric].better or len(first) == 1
    ][:_PANELS]
    if not tests:
        return None
    side = WIDTH / _PANELS

    def paint(canvas: Canvas) -> None:
        for place, test in enumerate(tests):
            points = np.array([run.column(test.cell(one), test.metric) for one in (test.b, test.a)])
            points = points[:, ~np.isnan(points).any(axis=0)]
            low, high = points.min(), points.max()
            span = high - low or 1.0
            # Users who would overlap share one larger dot, which also bounds the file's size.
            spots, users = np.unique(
                np.round((points - low) / span * 50), axis=1, return_counts=True
            )
            axes = _panel(canvas, place * side + 0.62, 0.5, side - 0.8, side - 0.8)
            limits = (low - span * 0.06, high + span * 0.06)
            axes.plot(limits, limits, color=GREY, linewidth=0.8)
            x, y = low + spots * span / 50
            area = users * min(16, 160 / users.max())
            axes.scatter(x, y, np.maximum(area, 2), COLORS[0], alpha=0.55, linewidths=0)
            axes.set(xlim=limits, ylim=limits, xlabel=_short(test.b), ylabel=_short(test.a))
            title = _short(f"{run.measures[test.metric].title}, {test.within}", 38)
            axes.set_title(
                f"{title}\n{test.wins:,} above, {test.ties:,} on, {test.losses:,} below", y=1
            )

    caption = (
        "Each user on both sides of the first comparisons. A user above the diagonal scores higher "
        "on the vertical side, and a larger dot holds more users."
    )
    return draw("paired_users", caption, (side * len(tests), side + 0.2), paint)
