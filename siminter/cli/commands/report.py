from typing import Annotated

import typer

from siminter.cli.arguments import RunArgument


def command(
    run: RunArgument,
    embeddings: Annotated[
        bool, typer.Option("--embeddings", help="First embed the users' turns, for T4. Done once.")
    ] = False,
) -> None:
    """Write RUN/report again from the stored run, with no model call."""
    from siminter.cli.summary import show
    from siminter.workflows.report import write_report

    show(write_report(run, embeddings=embeddings))
