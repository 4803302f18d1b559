"""The arguments that several commands take."""

from pathlib import Path
from typing import Annotated

import typer

StudyArgument = Annotated[Path, typer.Argument(metavar="STUDY.yaml", help="The study file.")]
RunArgument = Annotated[Path, typer.Argument(metavar="RUN", help="The run folder.")]
OutOption = Annotated[Path, typer.Option(metavar="RUN", help="The run folder to make or resume.")]
SetOption = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="a.b=value", help="Override one setting of the study."),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON, for scripts.")]
SameSystemOption = Annotated[
    bool, typer.Option("--same-system", help="Confirm that a changed address is the same system.")
]
