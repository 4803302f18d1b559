from pathlib import Path
from typing import Annotated

import typer

from siminter.cli.arguments import RunArgument


def command(
    run: RunArgument,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The file to write.")],
    format: Annotated[
        str | None,
        typer.Option(metavar="jsonl|csv|dialoguekit", help="By default, from the file's ending."),
    ] = None,
) -> None:
    """Write a run's conversations for other tools."""
    from siminter.workflows.export import export

    export(run, out, format)
