from contextlib import ExitStack
from typing import Annotated

import typer

from siminter.cli.arguments import OutOption, SameSystemOption, SetOption, StudyArgument
from siminter.core.progress import log


def command(
    study: StudyArgument,
    out: OutOption,
    overrides: SetOption = None,
    turns: Annotated[
        bool | None,
        typer.Option(help="Print turns as they come. By default, small studies do."),
    ] = None,
    web: Annotated[bool, typer.Option("--web", help="Serve the live viewer alongside.")] = False,
    port: Annotated[int | None, typer.Option(help="The viewer's port.")] = None,
    retry_failed: Annotated[
        bool,
        typer.Option("--retry-failed", help="Also retry conversations that a CRS's error ended."),
    ] = False,
    same_system: SameSystemOption = False,
) -> None:
    """Run or resume a study, then write its report."""
    from siminter.cli.display import Display, conclude
    from siminter.workflows.run import run

    with ExitStack() as stack:
        if web:
            from siminter.workflows.watch import watching

            log.info("Watch the run at %s", stack.enter_context(watching(out, port)))
        with Display(run=out, turns=turns) as display:
            outcome = run(
                study,
                out,
                overrides=overrides or (),
                retry_failed=retry_failed,
                same_system=same_system,
                hooks=display.hooks,
            )
    # A verdict that failed is counted and shown, but its conversation was completed.
    progress = outcome.progress
    conclude(outcome, progress["state"] == "finished" and not progress["conversations"]["failed"])
