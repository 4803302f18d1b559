"""The shell of every report: one self-contained page, with its tables and figures beside it."""

import base64
import shutil
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import jinja2

from siminter.core.errors import InputError
from siminter.core.json import dumps_indented, loads
from siminter.core.records import Turn
from siminter.report.figures import Figure
from siminter.report.files import write_csv
from siminter.report.tables import Table, Value, interval, number, plain, write_table
from siminter.store.manifest import Manifest


@dataclass(frozen=True)
class Transcript:
    turns: Sequence[Turn]


@dataclass(frozen=True)
class Code:
    text: str


@dataclass(frozen=True)
class Details:
    """Folded away until the reader opens it."""

    summary: str
    blocks: Sequence["Block"]


Block = str | Table | Figure | Transcript | Code | Details  # a str is a paragraph, with `code`


def folded(summary: str, table: Table) -> Block:
    """A long table, folded away."""
    return Details(summary, [table]) if len(table.rows) > 12 else table


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]  # a section with none is left out


@dataclass(frozen=True)
class Page:
    title: str
    subtitle: str
    banners: Sequence[str]  # what a reader must know before any figure
    findings: Sequence[str]
    sections: Sequence[Section]


@dataclass(frozen=True)
class Sheet:
    """Rows for a CSV file that are too many for the page."""

    name: str
    columns: Sequence[str]
    rows: Iterable[Iterable[object]]


@dataclass(frozen=True)
class Report:
    """A written report of any kind."""

    path: Path  # report.html
    page: Page
    headline: Sequence[Table]  # the tables that the terminal shows

    @property
    def results(self) -> dict[str, object]:
        """The content of results.json."""
        results: dict[str, object] = loads(self.path.with_name("results.json").read_bytes())
        return results


def caveats(manifest: Manifest) -> list[str]:
    """Banners for a run whose figures are no evidence."""
    banners = []
    if any(model.fake for model in manifest.models.values()):
        banners.append(
            "Made with the fake endpoint (siminter serve-fake). No real model wrote or judged "
            "its replies, so these figures test the set-up and say nothing about quality."
        )
    small = sorted({model.name for model in manifest.models.values() if model.small})
    causes = [f"a small model ({', '.join(small)})"] if small else []
    causes += ["synthetic users"] if manifest.data.synthetic else []
    if causes:
        banners.append(f"A demonstration, not evidence: this run uses {' and '.join(causes)}.")
    return banners


def publish(
    run: Path,
    page: Page,
    results: object,
    headline: Sequence[Table] = (),
    sheets: Iterable[Sheet] = (),
) -> Report:
    """Write RUN/report. `results` is what `dumps` takes: dicts, lists and dataclasses."""
    folder = run / "report"
    tables, figures = folder / "tables", folder / "figures"
    try:
        for part in (tables, figures):
            if part.exists():
                shutil.rmtree(part)  # an earlier report's files would pass for this one's
            part.mkdir(parents=True)
        (folder / "results.json").write_bytes(dumps_indented(results))
        for sheet in sheets:
            write_csv(tables / f"{sheet.name}.csv", sheet.columns, sheet.rows)
        for block in _walk(block for section in page.sections for block in section.blocks):
            if isinstance(block, Table) and block.name and block.rows:
                write_table(tables, block)
            elif isinstance(block, Figure):
                (figures / f"{block.name}.pdf").write_bytes(block.pdf)
        (folder / "report.html").write_text(_render(page), encoding="utf-8")
    except OSError as error:
        raise InputError(
            f"Cannot write {error.filename or folder}: {error.strerror}. Close it if it is open "
            f"elsewhere, then run: siminter report {run}"
        ) from None
    return Report(folder / "report.html", page, headline)


def _walk(blocks: Iterable[Block]) -> Iterator[Block]:
    for block in blocks:
        yield from _walk(block.blocks) if isinstance(block, Details) else [block]


def _render(page: Page) -> str:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("siminter.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(
        kind=lambda block: type(block).__name__,
        base64=lambda content: base64.b64encode(content).decode(),
        number=number,
        interval=interval,
        plain=plain,
    )
    templates.tests["value"] = lambda entry: isinstance(entry, Value)
    return templates.get_template("page.html").render(page=page)
