"""`siminter annotate`: blind sheets for people to rate, and the figures that their ratings give."""

from collections import Counter
from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from siminter.core.errors import InputError
from siminter.core.studyfile import suggest
from siminter.evaluation.human import TASKS, Case, Figure, Task, evidence, figures, sample
from siminter.report.sheets import read_marks, sheet_rows, write_sheet
from siminter.store.reader import Reader

StrPath = str | PathLike[str]


def export_sheet(
    run: StrPath, out: StrPath, what: str = "claims", size: int = 105, seed: int | None = None
) -> dict[str, int]:
    """Write one sheet, to be copied for each rater, and return the size of each stratum in it."""
    path = Path(out)
    if what not in TASKS:
        raise InputError(f"There is no sheet of '{what}'. {suggest(what, TASKS)}")
    if path.suffix.lower() not in (".xlsx", ".csv"):
        raise InputError(f"{path} should end in .xlsx or .csv.")
    if path.exists():
        raise InputError(f"{path} exists, and may hold someone's ratings. Choose another name.")
    with Reader(Path(run)) as reader, reader.snapshot():
        cases, profiles = _cases(reader, TASKS[what]), reader.profiles()
        chosen = sample(cases.values(), size, reader.manifest.seed if seed is None else seed)
    if not chosen:
        raise InputError(f"{run} has no {what} to rate. They come from the condition `full`.")
    rows = [(case.id, *case.shown, evidence(profiles[case.user])) for case in chosen]
    write_sheet(path, TASKS[what], rows)
    return dict(sorted(Counter(case.stratum for case in chosen).items()))


def score_sheets(run: StrPath, sheets: Sequence[StrPath]) -> list[Figure]:
    """The figures from filled sheets, one for each rater."""
    paths = [Path(sheet) for sheet in sheets]
    if not paths or len({path.resolve() for path in paths}) < len(paths):
        raise InputError("Give each rater's sheet once.")
    distinct = len({path.stem for path in paths}) == len(paths)
    rows = {path.stem if distinct else str(path): sheet_rows(path) for path in paths}
    first = next(iter(rows.values()))[0].text("id")
    task = TASKS["turns" if first.lower().startswith("turn") else "claims"]
    with Reader(Path(run)) as reader:
        cases = _cases(reader, task)
    return figures(task, cases, {rater: read_marks(rows[rater], task, cases) for rater in rows})


def _cases(reader: Reader, task: Task) -> dict[str, Case]:
    return {case.id: case for enrichment in reader.enrichments() for case in task.cases(enrichment)}
