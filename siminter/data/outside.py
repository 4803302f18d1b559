"""Dialogues that were held elsewhere, as conversations that a run can store and judge."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from siminter.core.hashing import digest
from siminter.core.history import Dialogue
from siminter.core.progress import log
from siminter.core.records import USER, Conversation, Failure, Note
from siminter.data.dataset import Dataset
from siminter.data.dialoguekit import read_dialoguekit
from siminter.data.files import File, Folder
from siminter.data.redial import read_redial

_SILENT = Failure(owner="source", reason="empty", message="The user says nothing.", final=True)


class _OneFile(Folder):
    """One of ReDial's dialogue files, under any name, with nothing beside it."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def get(self, name: str) -> File | None:
        return File(self.path) if name == "train_data.jsonl" else None


def read_outside(path: Path) -> list[Conversation]:
    """A .json file is DialogueKit's. A .jsonl file, a folder or a zip is ReDial's."""
    if path.suffix.lower() != ".json":
        folder = _OneFile(path) if path.suffix.lower() == ".jsonl" else Folder(path)
        return between_people(read_redial(folder, None).dialogues)
    found = list(read_dialoguekit(path))
    if found[1:] and len({one.user for one in found}) == 1 and not found[0].condition:
        # Simulators write their own name there, and draw a new user for each dialogue.
        log.info(f"{path} has one user id throughout, so each dialogue counts as its own user.")
        return [one.model_copy(update={"user": ""}) for one in found]
    return found


def between_people(dialogues: Iterable[Dialogue]) -> list[Conversation]:
    cell = {"condition": "", "crs": "people", "opening": "", "repeat": 0, "status": "completed"}
    return [
        Conversation.model_validate({"id": one.id, "user": one.seeker, "turns": one.turns, **cell})
        for one in dialogues
    ]


def adopt(
    sources: Mapping[str, list[Conversation]], dataset: Dataset, seed: int, sample: int | None
) -> Iterator[Conversation]:
    """Each source as a condition, keyed by content, with its titles linked to one catalog.

    The id that a dialogue came with stays in its note. A sample is a prefix of any larger one.
    """
    link = dataset.catalog.link
    for label, found in sources.items():
        copies: Counter[str] = Counter()
        keyed = {}
        for one in found:
            content = digest(one.model_dump_json())
            copies[content] += 1
            keyed[digest(label, content, copies[content], dataset.key)] = one
        chosen = set(sorted(keyed, key=lambda key: digest(seed, key))[:sample])
        repeats: Counter[tuple[str, ...]] = Counter()
        for key, one in keyed.items():
            user = one.user or f"{label}-{key[:8]}"
            cell = (user, one.condition, one.crs, one.opening)
            repeats[cell] += 1
            if key in chosen:
                silent = all(turn.speaker != USER for turn in one.turns)
                turns = (turn.model_copy(update={"items": link(turn.text)}) for turn in one.turns)
                changes = {
                    "id": key,
                    "user": user,
                    "condition": f"{label}.{one.condition}" if one.condition else label,
                    "repeat": repeats[cell] - 1,
                    "turns": tuple(turns),
                    "notes": (Note(observer="source", text=one.id),),
                    "failure": one.failure or (_SILENT if silent else None),
                }
                yield one.model_copy(update=changes)
