from typing import Annotated

import typer

from siminter.cli.arguments import RunArgument


def command(
    run: RunArgument,
    web: Annotated[bool, typer.Option("--web", help="Serve a page for the browser.")] = False,
    port: Annotated[
        int | None,
        typer.Option(min=0, max=65535, help="Implies --web. By default 8642, if it is free."),
    ] = None,
    host: Annotated[
        str, typer.Option(help="Implies --web. Any address but loopback needs the printed token.")
    ] = "127.0.0.1",
    crs: Annotated[str, typer.Option(help="Only this CRS's turns.")] = "",
    condition: Annotated[str, typer.Option(help="Only this condition's turns.")] = "",
    opening: Annotated[str, typer.Option(help="Only this opening's turns.")] = "",
    user: Annotated[str, typer.Option(help="Only this user's turns.")] = "",
    outcome: Annotated[
        str, typer.Option(help="running, completed, failed, accepted or unaccepted.")
    ] = "",
    flag: Annotated[str, typer.Option(help="An audit flag, such as fabrication, or any.")] = "",
    kind: Annotated[str, typer.Option(help="conversation or interview.")] = "",
    search: Annotated[str, typer.Option(help="Only turns that hold this text.")] = "",
) -> None:
    """Watch a run's grid and conversations, live or afterwards."""
    from siminter.workflows.watch import watch

    watch(
        run,
        web or port is not None or host != "127.0.0.1",
        host,
        port,
        crs=crs,
        condition=condition,
        opening=opening,
        user=user,
        outcome=outcome,
        flag=flag,
        kind=kind,
        search=search,
    )
