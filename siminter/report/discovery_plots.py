"""The figures of a discovery report."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator
from scipy import special

from siminter.discovery.records import Arm
from siminter.report.discovery_results import Scores, key
from siminter.report.figures import COLORS, Canvas, Figure, draw, series
from siminter.report.plots import WIDTH
from siminter.report.words import level

TITLES = {
    "precision": "Precision",
    "precision_all": "Precision over all offers",
    "unrated_share": "Unrated share",
    "recall": "Recall",
    "f_measure": "F",
    "fallout": "Fallout",
    "diversity": "Diversity",
    "offers": "Offers",
    "cases": "Case-base size",
    "friends": "Friends",
    "held_out_accuracy": "Held-out accuracy",
    "held_out_balanced_accuracy": "Held-out balanced accuracy",
}


def _style(place: int) -> dict[str, Any]:
    """Once the colours have run out, markers are hollow."""
    return series(place) | ({"markerfacecolor": "white"} if place >= len(COLORS) else {})


def _panels(
    name: str, caption: str, metrics: Sequence[str], x: str, fill: Callable[[Axes, str], None]
) -> Figure:
    rows = math.ceil(len(metrics) / 2)

    def paint(canvas: Canvas) -> None:
        canvas.set_layout_engine("constrained")
        lines: dict[str, Line2D] = {}
        for place, metric in enumerate(metrics, 1):
            axes = canvas.add_subplot(rows, min(2, len(metrics)), place)
            fill(axes, metric)
            axes.set(xlabel=x, ylabel=TITLES.get(metric, metric))
            axes.grid(axis="y")
            lines |= {str(line.get_label()): line for line in axes.lines}
        canvas.legend(lines.values(), lines, loc="outside upper center", ncols=min(len(lines), 5))

    return draw(name, caption, (WIDTH, 0.6 + 3 * rows), paint)


def along(scores: Scores, name: str, axis: str, arms: Sequence[Arm], held: str) -> Figure:
    """The paper's Figure 4, for any parameter: a line for each recommender."""
    labels = list(dict.fromkeys(arm.label for arm in arms))
    values = [arm.point[axis] for arm in arms if arm.label == labels[0]]
    numeric = all(isinstance(value, int | float) for value in values)
    x = np.array(values if numeric else range(len(values)), float)

    def fill(axes: Axes, metric: str) -> None:
        for place, label in enumerate(labels):
            own = [arm for arm in arms if arm.label == label]
            cells = [scores.cells.get((key(arm), metric)) for arm in own]
            found = [(cell.mean, cell.low, cell.high) if cell else (None,) * 3 for cell in cells]
            mean, low, high = np.array(found, float)[x.argsort()].T
            # Set side by side, so that one interval does not hide another.
            at = np.sort(x) + (place - (len(labels) - 1) / 2) * np.ptp(x) / 200
            flat = len({arm.definition for arm in own}) == 1
            shown, style = slice(1 if flat else None), _style(place)
            style |= {"linestyle": "--" if flat else "-", "markevery": shown}
            axes.plot(at, mean, label=label, linewidth=1.2, **style)
            axes.vlines(
                at[shown], low[shown], high[shown], style["color"], alpha=0.4, linewidth=0.8
            )
        axes.set_xticks(x, [str(value) for value in values])

    metrics = list(dict.fromkeys([*scores.rules.primary, "recall"]))
    caption = (
        f"Final results against {axis}{held}: means over users, with {level(scores.rules.alpha)} "
        "bootstrap intervals. A recommender that the parameter does not affect is dashed."
    )
    return _panels(name, caption, metrics, axis, fill)


def by_day(
    scores: Scores, name: str, what: str, arms: Mapping[str, Arm], metrics: Sequence[str]
) -> Figure:
    """A line for each arm, under its name in `arms`."""
    z = special.ndtri(1 - scores.rules.alpha / 2)

    def fill(axes: Axes, metric: str) -> None:
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
        for place, (label, arm) in enumerate(arms.items()):
            if curve := scores.curves.get((key(arm), metric)):
                days, style = np.arange(len(curve.mean)) + 1, _style(place)
                every = max(1, len(days) // 6)
                marks = (place % every, every)
                axes.plot(days, curve.mean, label=label, linewidth=1.2, markevery=marks, **style)
                low, high = curve.mean - z * curve.error, curve.mean + z * curve.error
                axes.fill_between(days, low, high, color=style["color"], alpha=0.1, linewidth=0)

    caption = (
        f"{what}. Each line is a mean over the users who have joined, counting all their offers up "
        f"to that day, with a {level(scores.rules.alpha)} normal interval."
    )
    return _panels(name, caption, metrics, "Day", fill)
