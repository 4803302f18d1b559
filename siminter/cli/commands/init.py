from pathlib import Path
from typing import Annotated

import typer


def command(
    path: Annotated[Path, typer.Argument(help="A .yaml file, or a folder.")] = Path("study.yaml"),
) -> None:
    """Write a commented study to start from."""
    from siminter.workflows.init import init

    study = init(path)
    print(f'Wrote {study}. Next:\n  siminter run "{study}" --out runs/first')
