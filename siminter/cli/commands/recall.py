import json
from typing import TYPE_CHECKING

import typer

from siminter.cli.arguments import JsonOption, SetOption, StudyArgument
from siminter.core.progress import log

if TYPE_CHECKING:
    from siminter.workflows.recall import RecallTable


def command(study: StudyArgument, as_json: JsonOption = False, overrides: SetOption = None) -> None:
    """Measure Recall@k of a study's rankers on the test dialogues."""
    from siminter.workflows.recall import recall

    table = recall(study, overrides=overrides or ())
    if as_json:
        figures = {
            label: found.fresh.figures()
            | {
                "with_repeats": found.with_repeats.figures(),
                "held_out": table.held_out.get(label, 0),
            }
            for label, found in table.scores.items()
        }
        typer.echo(json.dumps(figures, indent=2))
    else:
        _show(table)
    for label, users in table.held_out.items():
        log.info(
            f"{label} was trained without {users:,} users, so on less than the training split."
        )
    for label, kind in table.unscored.items():
        log.info(f"{label} is not scored: type {kind} gives replies, not a ranking of the catalog.")


def _show(table: "RecallTable") -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    for title, recalls in (
        ("Repeats removed", {label: found.fresh for label, found in table.scores.items()}),
        ("With repeats", {label: found.with_repeats for label, found in table.scores.items()}),
    ):
        first = next(iter(recalls.values()))
        typer.echo(f"{title}: {first.targets:,} targets in {table.dialogues:,} test dialogues")
        grid = Table("CRS", *(f"Recall@{k}" for k in first.at), box=box.SIMPLE_HEAD)
        for label, found in recalls.items():
            grid.add_row(Text(label), *(f"{value:.3f}" for value in found.at.values()))
        Console().print(grid)
