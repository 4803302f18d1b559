import json
from pathlib import Path
from typing import Annotated

import typer

from siminter.cli.arguments import JsonOption, RunArgument
from siminter.core.terminal import plain

command = typer.Typer(help="Have people check a run's claims or audit.", no_args_is_help=True)


@command.command()
def export(
    run: RunArgument,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The sheet: .xlsx or .csv.")],
    what: Annotated[str, typer.Option(metavar="claims|turns", help="What to rate.")] = "claims",
    size: Annotated[int, typer.Option(min=1, help="How many rows.")] = 105,
    seed: Annotated[int | None, typer.Option(help="By default, the study's.")] = None,
) -> None:
    """Write a blind, stratified sheet for people to rate."""
    from siminter.evaluation.human import TASKS
    from siminter.report.sheets import instructions
    from siminter.workflows.annotate import export_sheet

    strata = export_sheet(run, out, what, size, seed)
    counts = ", ".join(f"{count} {name}" for name, count in strata.items())
    print(f"Wrote {sum(strata.values())} {what} to {out} ({counts}).")
    print("Give each rater a copy, with these instructions:\n")
    print("\n".join(instructions(TASKS[what])))


@command.command()
def score(
    run: RunArgument,
    sheets: Annotated[list[Path], typer.Argument(metavar="SHEET...", help="One for each rater.")],
    as_json: JsonOption = False,
) -> None:
    """Read filled sheets, and give the shares, accuracy and agreement."""
    from siminter.workflows.annotate import score_sheets

    figures = score_sheets(run, sheets)
    if as_json:
        print(json.dumps([figure.model_dump() for figure in figures], indent=1))
        return
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    table = Table("Measure", "Of", Column("Value", justify="right"), "Cases", box=None)
    for measure in dict.fromkeys(figure.measure for figure in figures):
        for row, figure in enumerate(f for f in figures if f.measure == measure):
            value = "-" if figure.value is None else f"{figure.value:.3f}"
            table.add_row("" if row else measure, Text(plain(figure.of)), value, str(figure.n))
    Console().print(table)
