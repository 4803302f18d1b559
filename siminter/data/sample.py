"""A small synthetic data set inside the package, so that a first run needs no download."""

from dataclasses import replace
from pathlib import Path

from siminter.data.dataset import Dataset, Source
from siminter.data.files import Folder
from siminter.data.redial import read_redial

FOLDER = Path(__file__).with_name("bundled")


class Sample(Source):
    def load(self) -> Dataset:
        folder = Folder(FOLDER)
        return replace(
            read_redial(folder, folder["id2info.json"]),
            name="Synthetic sample",
            credit="Synthetic seekers, written by a language model for SimInter",
            synthetic=True,
        )
