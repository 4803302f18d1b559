"""A checkpoint is a folder with the trained weights and a card that says what shaped them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from siminter.core.errors import InputError
from siminter.core.hashing import digest
from siminter.core.records import Record
from siminter.data.dataset import Dataset


class Recipe(Record):
    ranker: str
    version: int
    settings: dict[str, Any]
    data: str  # see `fingerprint`
    users: tuple[str, ...]  # everyone it learnt from, as seeker or as recommender
    held_out: int


class Card(Record):
    recipe: Recipe
    weights: str  # the digest of the weights' file
    validation: dict[str, dict[str, float]]  # by stage


def fingerprint(dataset: Dataset) -> str:
    """Columns, users' ids and the test split mean the same only in the same data."""
    return digest(dataset.key, list(dataset.catalog.index))


@dataclass(frozen=True)
class Checkpoint:
    folder: Path

    @property
    def weights(self) -> Path:
        return self.folder / "weights.safetensors"

    @property
    def progress(self) -> Path:
        """It exists while training is unfinished, beside any earlier weights."""
        return self.folder / "progress.safetensors"

    def card(self) -> Card | None:
        """None until a training has finished."""
        file = self.folder / "card.json"
        if not file.is_file():
            return None
        try:
            return Card.model_validate_json(file.read_bytes())
        except ValidationError:
            raise InputError(
                f"{file} is damaged, or was not written by this version of `siminter train`. "
                "Restore it, or choose another `checkpoint` folder and train there."
            ) from None

    def finish(self, card: Card) -> None:
        draft = self.folder / "card.partial"
        draft.write_text(card.model_dump_json(indent=1), encoding="utf-8")
        draft.replace(self.folder / "card.json")
        self.progress.unlink(missing_ok=True)
