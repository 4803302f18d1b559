from siminter.cli.arguments import OutOption, SameSystemOption, SetOption, StudyArgument


def command(
    study: StudyArgument,
    out: OutOption,
    overrides: SetOption = None,
    same_system: SameSystemOption = False,
) -> None:
    """Check a study's simulated users against the real ones: probe, ladder and realism."""
    from siminter.cli.display import Display, conclude
    from siminter.workflows.fidelity import fidelity

    with Display() as display:
        outcome = fidelity(
            study, out, overrides=overrides or (), same_system=same_system, hooks=display.hooks
        )
    conclude(outcome)
