from typing import Annotated

import typer
from typer import Option

from siminter.core.progress import resting


def command(
    port: Annotated[int, Option(help="On 127.0.0.1; 0 takes a free one.")] = 8000,
    latency: Annotated[float, Option(help="Seconds that a reply takes.")] = 0.0,
    rpm: Annotated[float | None, Option(help="A limit on requests a minute.")] = None,
    tpm: Annotated[float | None, Option(help="A limit on tokens a minute.")] = None,
    limiter: Annotated[str, Option(help="How limits count: bucket, fixed or sliding.")] = "bucket",
    window: Annotated[float, Option(help="Seconds over which limits count.")] = 1.0,
    retry_after: Annotated[str, Option(help="On a refusal: seconds, ms or none.")] = "seconds",
    headers: Annotated[bool, Option("--headers", help="State the limits in headers.")] = False,
    slots: Annotated[int | None, Option(help="Requests worked on at once.")] = None,
    key: Annotated[str | None, Option(help="A made-up key that requests must send.")] = None,
    fault: Annotated[
        list[str] | None,
        Option(metavar="NAME=SHARE", help="Such as mixed=0.1, transport=0.1 or hang=0.01."),
    ] = None,
    seed: Annotated[int, Option(help="Decides which tries meet a fault.")] = 0,
    log: Annotated[bool, Option("--log", help="Keep every request, for GET /log.")] = False,
) -> None:
    """Serve a deterministic stand-in for a model, for dry runs, tests and benchmarks."""
    settings = dict(locals())
    from siminter.workflows.serve_fake import serve_fake

    settings["faults"] = dict(entry.partition("=")[::2] for entry in settings.pop("fault") or ())
    serve_fake(settings, _announce)


def _announce(url: str) -> None:
    resting.set()
    typer.echo(f"Serving a fake model at {url}")
    typer.echo(f"Add to a run: --set 'models.default={{name: fake, base_url: \"{url}\"}}'")
    typer.echo("Its answers are stock phrases, not evidence. Ctrl-C stops it.")
