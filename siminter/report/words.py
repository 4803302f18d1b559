"""Results as phrases and table entries."""

from collections.abc import Mapping, Sequence

from siminter.evaluation.results import Cell, CellKey, Comparison
from siminter.evaluation.track import Measure
from siminter.report.tables import Entry, P, Table, Value


def count(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'' if n == 1 else 's'}"


def listing(names: Sequence[str], most: int = 4) -> str:
    names = [*names[: most - 1], f"{len(names) - most + 1} others"] if len(names) > most else names
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def heading(measure: Measure) -> str:
    arrow = {"higher": "\N{NBSP}↑", "lower": "\N{NBSP}↓", None: ""}[measure.better]
    return f"{measure.title} ({measure.unit}){arrow}" if measure.unit else measure.title + arrow


def noun(measure: Measure) -> str:
    """The title inside a sentence. A name of the study's own, or an acronym, keeps its case."""
    title = measure.title
    return title if title == measure.name or title[1:2].isupper() else title[0].lower() + title[1:]


def level(alpha: float) -> str:
    return f"{100 * (1 - alpha):g}%"


def entry(cell: Cell, strong: bool = False) -> Value:
    """A mean with what it leaves out, or the commonest reason why there is none."""
    if not cell.n:
        return Value(None, note=next(iter(cell.missing), ""))
    undefined = sum(cell.missing.values())
    notes = [f"n={cell.n:,} of {cell.n + undefined:,}" if undefined else f"n={cell.n:,}"]
    notes += [f"{cell.failed:,} failed"] if cell.failed else []
    notes += [f"{cell.excluded:,} excluded"] if cell.excluded else []
    return Value(cell.mean, cell.low, cell.high, ", ".join(notes), strong)


def comparisons_table(
    name: str,
    caption: str,
    tests: Sequence[Comparison],
    titles: Mapping[str, str],
    failed: Mapping[CellKey, int] | None = None,
) -> Table:
    """`titles` are by metric, and `failed` counts each cell's failed conversations."""
    rows: list[list[Entry]] = []
    for test in tests:
        a, b = ((failed or {}).get(test.cell(side), 0) for side in (test.a, test.b))
        note = test.reason or (f"{a:,} and {b:,} failed" if a or b else "")
        rows.append(
            [
                titles[test.metric],
                test.within,
                f"{test.a} − {test.b}",
                Value(test.delta, test.low, test.high, note, test.significant),
                test.dz,
                test.n,
                f"{test.wins}/{test.ties}/{test.losses}",
                None if test.p_holm is None else P(test.p_holm),
                test.users_needed,
            ]
        )
    columns = ["Metric", "Within", "A − B", "Difference", "dz", "Users", "W/T/L"]
    return Table(name, caption, [*columns, "Holm p", "Users needed"], rows)
