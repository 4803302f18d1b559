from typing import Annotated

import typer

from siminter.cli.arguments import OutOption, SameSystemOption, SetOption, StudyArgument


def command(
    study: StudyArgument,
    out: OutOption,
    sources: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[LABEL=]DIALOGUES...",
            help="DialogueKit .json files, ReDial's files, or `data` (the default): the real "
            "dialogues of the study's users.",
        ),
    ] = None,
    sample: Annotated[
        int | None, typer.Option(min=1, help="The most dialogues to take from each source.")
    ] = None,
    overrides: SetOption = None,
    same_system: SameSystemOption = False,
) -> None:
    """Judge and report on dialogues that were held elsewhere."""
    from siminter.cli.display import Display, conclude
    from siminter.workflows.judge import judge

    with Display() as display:
        outcome = judge(
            study,
            sources or (),
            out,
            sample=sample,
            overrides=overrides or (),
            same_system=same_system,
            hooks=display.hooks,
        )
    conclude(outcome)
