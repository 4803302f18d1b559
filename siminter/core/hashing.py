"""Identity by content, and randomness that does not depend on scheduling."""

import hashlib
from pathlib import Path

from siminter.core.json import dumps_sorted


def digest(*parts: object) -> str:
    """A 96-bit key for JSON-like values, the same on every machine."""
    return hashlib.sha256(dumps_sorted(parts)).hexdigest()[:24]


def seed_from(*parts: object) -> int:
    """A seed that fits SQLite's and numpy's integers."""
    return int(digest(*parts)[:15], 16)


def file_digest(path: Path) -> str:
    """The key of a file's content, or of all that a folder holds."""
    if path.is_dir():
        return digest({child.name: file_digest(child) for child in path.iterdir()})
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:24]


FOLDS = 5


def fold_of(seed: int, user: str) -> int:
    """The cross-fitting fold of a user, whichever other users a study takes."""
    return seed_from("fold", seed, user) % FOLDS
