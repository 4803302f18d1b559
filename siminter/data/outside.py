"""Dialogues that were held elsewhere, as conversations that a run can store and judge."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import NamedTuple

from siminter.core.catalog import Catalog
from siminter.core.hashing import digest
from siminter.core.history import Dialogue
from siminter.core.progress import counted, log
from siminter.core.records import USER, Conversation, Failure, Note
from siminter.data.dataset import Dataset
from siminter.data.dialoguekit import Unread, read_dialoguekit
from siminter.data.files import File, Folder
from siminter.data.redial import read_redial

_SILENT = Failure(owner="source", reason="empty", message="The user says nothing.", final=True)


class _OneFile(Folder):
    """One of ReDial's dialogue files, under any name, with nothing beside it."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def get(self, name: str) -> File | None:
        return File(self.path) if name == "train_data.jsonl" else None


def read_outside(path: Path) -> list[Unread]:
    """A .json file is DialogueKit's. A .jsonl file, a folder or a zip is ReDial's."""
    if path.suffix.lower() != ".json":
        folder = _OneFile(path) if path.suffix.lower() == ".jsonl" else Folder(path)
        return between_people(read_redial(folder, None).dialogues)
    found = read_dialoguekit(path)
    first = found[0]()
    if found[1:] and not first.condition and all(read().user == first.user for read in found):
        # Simulators write their own name there, and draw a new user for each dialogue.
        log.info(f"{path} has one user id throughout, so each dialogue counts as its own user.")
        return [partial(_nameless, read) for read in found]
    return found


def _nameless(read: Unread) -> Conversation:
    return read().model_copy(update={"user": ""})


def between_people(dialogues: Iterable[Dialogue]) -> list[Unread]:
    cell = {"condition": "", "crs": "people", "opening": "", "repeat": 0, "status": "completed"}
    return [
        partial(
            Conversation.model_validate,
            {"id": one.id, "user": one.seeker, "turns": one.turns, **cell},
        )
        for one in dialogues
    ]


class Adopted(NamedTuple):
    """A dialogue's place in a run."""

    key: str
    user: str
    condition: str
    crs: str
    opening: str
    repeat: int
    read: Unread

    def conversation(self, catalog: Catalog) -> Conversation:
        """With its titles linked, and the id that it came with in a note."""
        one = self.read()
        silent = all(turn.speaker != USER for turn in one.turns)
        turns = (turn.model_copy(update={"items": catalog.link(turn.text)}) for turn in one.turns)
        changes = {
            "turns": tuple(turns),
            "notes": (Note(observer="source", text=one.id),),
            "failure": one.failure or (_SILENT if silent else None),
        }
        return one.model_copy(update=changes)


def adopt(
    sources: Mapping[str, list[Unread]], dataset: Dataset, seed: int, sample: int | None
) -> Iterator[Adopted]:
    """Each source as a condition, keyed by content. A sample is a prefix of any larger one."""
    for label, found in sources.items():
        copies: Counter[str] = Counter()
        repeats: Counter[tuple[str, ...]] = Counter()
        every = []
        for read in counted(found, f"Dialogues read from {label}", len(found)):
            one = read()
            copies[content := digest(one.model_dump_json())] += 1
            key = digest(label, content, copies[content], dataset.key)
            condition = f"{label}.{one.condition}" if one.condition else label
            cell = (one.user or f"{label}-{key[:8]}", condition, one.crs, one.opening)
            every.append(Adopted(key, *cell, repeats[cell], read))
            repeats[cell] += 1
        chosen = set(sorted((one.key for one in every), key=partial(digest, seed))[:sample])
        yield from (one for one in every if one.key in chosen)
