from pathlib import Path
from typing import Annotated

import typer

from siminter.cli.arguments import OutOption, SameSystemOption, SetOption, StudyArgument


def command(
    study: StudyArgument,
    out: OutOption,
    labels: Annotated[
        Path,
        typer.Option(
            metavar="FOLDER", help="Holds any of redial/, iard/, mams/, begin/ and ab-redial/."
        ),
    ],
    tasks: Annotated[
        list[str] | None,
        typer.Option(
            "--task",
            help="mentions, plain_mentions, ratings, stance, acceptance, aspects, satisfaction, "
            "unsupported or auditor. Repeat it for several. The default is all that have labels.",
        ),
    ] = None,
    models: Annotated[
        list[str] | None,
        typer.Option("--model", help="A label in the study's `models`. The default is all."),
    ] = None,
    sample: Annotated[int, typer.Option(min=1, help="The most cases for each task.")] = 200,
    split: Annotated[
        str, typer.Option(metavar="dev|test", help="Tune prompts on dev, and report on test.")
    ] = "test",
    overrides: SetOption = None,
    same_system: SameSystemOption = False,
) -> None:
    """Score a study's models as judges against people's labels."""
    from siminter.cli.display import Display, conclude
    from siminter.workflows.calibrate import calibrate

    with Display("cases") as display:
        outcome = calibrate(
            study,
            labels,
            out,
            tasks=tasks or (),
            models=models or (),
            sample=sample,
            split=split,
            overrides=overrides or (),
            same_system=same_system,
            hooks=display.hooks,
        )
    conclude(outcome)
