from siminter.cli.arguments import OutOption, SetOption, StudyArgument


def command(study: StudyArgument, out: OutOption, overrides: SetOption = None) -> None:
    """Evaluate recommenders over simulated days against real ratings. Needs no model."""
    from siminter.cli.display import Display, conclude
    from siminter.workflows.discover import discover

    with Display("simulations") as display:
        outcome = discover(study, out, overrides=overrides or (), hooks=display.hooks)
    conclude(outcome)
