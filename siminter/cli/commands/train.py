from typing import Annotated

import typer

from siminter.cli.arguments import SetOption, StudyArgument


def command(
    study: StudyArgument,
    holdout: Annotated[
        bool, typer.Option("--holdout", help="Leave out the study's users, as `run` requires.")
    ] = False,
    crs: Annotated[
        list[str] | None, typer.Option(metavar="LABEL", help="Train this CRS alone.")
    ] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Overwrite a checkpoint that was trained another way.")
    ] = False,
    overrides: SetOption = None,
) -> None:
    """Train or resume the checkpoints of a study's kbrd and unicrs."""
    from siminter.workflows.train import train

    cards = train(study, crs=crs or (), holdout=holdout, replace=replace, overrides=overrides or ())
    from siminter.recommenders.trainer import describe  # `train` has checked that torch is there

    for label, card in cards.items():
        for stage, figures in card.validation.items():
            typer.echo(f"{label}, {stage}: best validation {describe(figures)}")
