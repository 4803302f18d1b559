"""A report's banners, main tables and findings, in the terminal."""

from rich import box
from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from siminter.core.terminal import plain
from siminter.report import tables
from siminter.report.page import Report


def _text(text: str, style: str = "") -> Text:
    return Text(plain(text), style)


def _entry(entry: tables.Entry) -> Text:
    note = entry.note if isinstance(entry, tables.Value) else ""
    return _text(tables.plain(entry)) + _text(note and f"\n{note}", "dim")


def show(report: Report) -> None:
    console = Console(highlight=False)
    for banner in report.page.banners:
        console.print(Padding(_text(banner, "yellow"), (1, 0, 0, 0)))
    for table in report.headline:
        shown = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        for column, is_text in zip(table.columns, table.text_columns, strict=True):
            shown.add_column(_text(column), justify="left" if is_text else "right", overflow="fold")
        for row in table.rows:
            shown.add_row(*map(_entry, row))
        console.print(Text(), _text(table.caption, "bold"), shown, sep="\n")
    console.print()
    findings = Table.grid(padding=(0, 1))
    findings.add_column()
    findings.add_column(overflow="fold")
    for finding in report.page.findings:
        findings.add_row("-", _text(finding))
    console.print(findings)
    console.print(_text(f"\nReport: {report.path}", "bold"), soft_wrap=True)
