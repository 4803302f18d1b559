"""A table, and the same table as CSV and LaTeX. Text stays text in each."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from siminter.report.files import write_csv

MISSING = "–"


class Value(NamedTuple):
    """A figure with its interval, and a short note such as its n or why it is missing."""

    value: float | None
    low: float | None = None
    high: float | None = None
    note: str = ""
    strong: bool = False


class P(float):
    """A p-value, which is never rounded to zero."""


Entry = str | int | float | Value | None


@dataclass(frozen=True)
class Table:
    name: str  # of its .csv and .tex files; a table without one is only on the page
    caption: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Entry]]

    @property
    def text_columns(self) -> list[bool]:
        places = range(len(self.columns))
        return [all(isinstance(row[place], str) for row in self.rows) for place in places]


def number(value: float | None, sign: str = "") -> str:
    """Three decimals below 10, fewer above, and two digits of what would round to zero."""
    if value is None:
        return MISSING
    size = abs(value)
    if isinstance(value, P):
        return "<0.001" if value < 0.001 else f"{value:.3f}"
    if isinstance(value, int) or size >= 1000:
        return f"{value:{sign},.0f}".replace("-", "−")
    form = ".2g" if 1e-9 < size < 0.001 else "z.3f" if size < 10 else ".2f"
    return f"{value:{sign}{form}}".replace("-", "−")


def interval(value: Value) -> str:
    return "" if value.low is None else f"[{number(value.low)}, {number(value.high)}]"


def plain(entry: Entry) -> str:
    """An entry as one line of text, without its note."""
    if isinstance(entry, Value):
        return f"{number(entry.value)} {interval(entry)}".rstrip()
    return entry if isinstance(entry, str) else number(entry)


def write_table(folder: Path, table: Table) -> None:
    """Write NAME.tex, and NAME.csv, where an interval and a note get columns of their own."""
    names, columns = [], []
    for place, name in enumerate(table.columns):
        entries = [row[place] for row in table.rows]
        values = [entry if isinstance(entry, Value) else Value(None) for entry in entries]
        names.append(name)
        columns.append([entry.value if isinstance(entry, Value) else entry for entry in entries])
        for part in ("low", "high", "note"):
            extra = [getattr(value, part) for value in values]
            if any(entry not in (None, "") for entry in extra):
                names.append(f"{name} {part}")
                columns.append(extra)
    write_csv(folder / f"{table.name}.csv", names, zip(*columns, strict=True))
    (folder / f"{table.name}.tex").write_text(latex(table), encoding="utf-8")


_LATEX = str.maketrans(
    {
        **{chr(code): " " for code in (*range(32), 127)},
        **{char: rf"\{char}" for char in "&%$#_{}"},
        **{char: f"{{{char}}}" for char in "[]*"},  # after \\ they would be its arguments
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "−": "$-$",
        "×": r"$\times$",
        "↑": r"$\uparrow$",
        "↓": r"$\downarrow$",
        "–": "--",
        "\N{NBSP}": "~",
    }
)
_BEYOND_PDFLATEX = re.compile("[^ -~À-ÏÑ-ÖØ-Ýß-ïñ-öø-ýÿ‘’“”—…]+")


def _escape(text: str) -> str:
    """pdfLaTeX stops at a character that it lacks, so it gets the code; XeLaTeX gets the text."""

    def either(found: re.Match[str]) -> str:
        codes = " ".join(f"U+{ord(char):04X}" for char in found[0])
        return rf"{{\ifdefined\Umathcode{{}}{found[0]}\else({codes})\fi}}"

    return _BEYOND_PDFLATEX.sub(either, text.translate(_LATEX))


def _latex_entry(entry: Entry) -> str:
    if not isinstance(entry, Value):
        return _escape(plain(entry))
    text = _escape(number(entry.value))
    text = rf"\textbf{{{text}}}" if entry.strong else text
    note = "" if entry.value is None else entry.note  # a reason is too long for a paper's table
    small = _escape(f"{interval(entry)} {note}".strip())
    return rf"{text} {{\scriptsize {small}}}" if small else text


def latex(table: Table) -> str:
    """A `table` environment, shrunk to the line if it is wider."""
    align = "".join("l" if text else "r" for text in table.text_columns)
    head, *body = (
        " & ".join(map(_latex_entry, row)) + r" \\" for row in (table.columns, *table.rows)
    )
    lines = [
        r"% Needs \usepackage{booktabs,graphicx}",
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{_escape(table.caption)}}}",
        rf"\label{{tab:{table.name}}}",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{align}}}",
        *(r"\toprule", head, r"\midrule", *body, r"\bottomrule"),
        r"\end{tabular}}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def slug(name: str) -> str:
    """A label as part of a file's name."""
    return re.sub(r"[^A-Za-z0-9_]+", "-", name).strip("-")[:80]
