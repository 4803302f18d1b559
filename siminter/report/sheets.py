"""Rating sheets: written for people to fill in, and read back as they save them."""

from collections.abc import Collection, Sequence
from pathlib import Path

from siminter.core.errors import InputError
from siminter.core.studyfile import suggest
from siminter.core.terminal import plain
from siminter.data.table import Row, Table, column_key
from siminter.evaluation.human import Mark, Task
from siminter.report.files import replacing, write_csv

_SHOWN = 4  # the id, the task's two columns and the evidence; the rater fills in the rest


def instructions(task: Task) -> list[str]:
    return [
        task.question,
        "Under `label`, give one of:",
        *(f"    {label}: {meaning}" for label, meaning in task.labels.items()),
        "Optional, from 1 (not at all) to 5 (very):",
        *(f"    {scale}: {meaning}" for scale, meaning in task.scales.items()),
    ]


def write_sheet(path: Path, task: Task, rows: Sequence[Sequence[str]]) -> None:
    header = ["id", *task.columns, "evidence", "label", *task.scales, "comment"]
    if path.suffix.lower() == ".xlsx":
        _write_workbook(path, task, header, rows)
    else:
        write_csv(path, header, ([*row, *[""] * (len(header) - _SHOWN)] for row in rows))


def _write_workbook(
    path: Path, task: Task, header: list[str], rows: Sequence[Sequence[str]]
) -> None:
    from openpyxl import Workbook
    from openpyxl.styles import Alignment, Font
    from openpyxl.worksheet.datavalidation import DataValidation

    book = Workbook()
    guide, sheet = book.active, book.create_sheet("Ratings")
    guide.title = "Instructions"
    for line in instructions(task):
        guide.append([line])
    for row in [header, *rows]:
        sheet.append([plain(text) for text in row])
    for cells in sheet.rows:
        for cell in cells:
            cell.alignment = Alignment(wrap_text=True, vertical="top")
            cell.font = Font(bold=cell.row == 1)
            if cell.value:
                cell.data_type = "s"  # never a formula
    for cell, width in zip(sheet[1], [20, 30, 90, 60, 20, *[12] * len(header)], strict=False):
        sheet.column_dimensions[cell.column_letter].width = width
    choices = DataValidation(type="list", formula1=f'"{",".join(task.labels)}"', allow_blank=True)
    choices.add(f"E2:E{len(rows) + 1}")
    sheet.add_data_validation(choices)
    sheet.freeze_panes = "A2"
    with replacing(path) as draft:
        book.save(draft)


def sheet_rows(path: Path) -> list[Row]:
    if rows := list(Table(path, ["id", "label"])):
        return rows
    raise InputError(f"{path} has no rows below its header.")


def read_marks(rows: Sequence[Row], task: Task, known: Collection[str]) -> dict[str, Mark]:
    labels = {column_key(label): number for number, label in enumerate(task.labels)}
    marks: dict[str, Mark] = {}
    for row in rows:
        id_, label = row.required("id").lower(), row.text("label")
        if id_ not in known:
            raise row.error(
                f"the run has no case {id_[:40]!r}. Give the run that the sheet was exported "
                "from, with its study as it was then, and sheets of one kind."
            )
        if id_ in marks:
            raise row.error(f"{id_} is there twice. Give each rater a sheet of their own.")
        if label and column_key(label) not in labels:
            raise row.error(f"{label[:40]!r} is no label. {suggest(label, task.labels)}")
        given = (name for name in task.scales if column_key(row.text(name)) not in ("", "na"))
        scales = {scale: row.number(scale) for scale in given}
        for scale, value in scales.items():
            if not 1 <= value <= 5:
                raise row.error(f"{scale} is {value:g}. Give 1 to 5, or leave it empty.")
        marks[id_] = Mark(labels.get(column_key(label)), scales)
    if all(mark.label is None for mark in marks.values()):
        raise InputError(f"{rows[0].table.file} has no label filled in. Was it saved?")
    return marks
