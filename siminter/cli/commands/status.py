import json

from siminter.cli.arguments import JsonOption, RunArgument


def command(run: RunArgument, as_json: JsonOption = False) -> None:
    """Show how far a run has come, what failed and what it has cost."""
    from siminter.cli.progress import describe, grid
    from siminter.workflows.status import status

    progress = status(run)
    print(
        json.dumps(progress, indent=2) if as_json else f"{grid(progress)}\n\n{describe(progress)}"
    )
