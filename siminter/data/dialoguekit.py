"""DialogueKit's JSON, in which UserSimCRS and CRS Arena keep their dialogues."""

from collections.abc import Callable
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AliasChoices, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from siminter.core.errors import InputError
from siminter.core.json import Raw
from siminter.core.records import CRS, USER, Conversation, Failure, Turn
from siminter.data.files import File

# As records, a file's dialogues would take ten times its size, so each is read when it is needed.
Unread = Callable[[], Conversation]
_Other = dict[str, Raw] | str | float | bool | None  # any JSON but an array
# DialogueKit writes a bare id where its platform writes {"id": ..., "type": ...}.
_Id = Annotated[str, BeforeValidator(lambda who: who.get("id") if isinstance(who, dict) else who)]


class _Loose(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, defer_build=True)


class _Utterance(_Loose):
    participant: Annotated[
        Literal["USER", "AGENT"], BeforeValidator(lambda name: str(name).strip().upper())
    ]
    utterance: str | None


class _Dialogue(_Loose):
    id: str | None = Field(
        None, validation_alias=AliasChoices("conversation_id", "conversation ID")
    )
    agent: _Id = "agent"
    user: _Id | None = None
    conversation: list[_Utterance]
    metadata: dict[str, Any] | None = None


def read_dialoguekit(path: Path) -> list[Unread]:
    """The file's dialogues, under its own ids, which may repeat. A crashed one is a failure."""
    entries = File(path).json(list[Raw] | _Other)
    if not isinstance(entries, list) or not entries:
        raise InputError(f"{path} should hold a JSON array of one or more DialogueKit dialogues.")
    return [partial(_read, path, number, entry) for number, entry in enumerate(entries, 1)]


def _read(path: Path, number: int, entry: Raw) -> Conversation:
    try:
        return _conversation(_Dialogue.model_validate_json(bytes(entry)), number)
    except ValidationError as error:
        first = error.errors()[0]
        place = " ".join(str(at + 1 if isinstance(at, int) else at) for at in first["loc"])
        problem = f"{place}: {first['msg']}" if place else first["msg"]
        raise InputError(f"{path}, dialogue {number}: {problem}.") from None


def _conversation(dialogue: _Dialogue, number: int) -> Conversation:
    said = [(u.participant, (u.utterance or "").strip()) for u in dialogue.conversation]
    turns = tuple(
        Turn(speaker=USER if who == "USER" else CRS, text="\n".join(text for _, text in run))
        for who, run in groupby((pair for pair in said if pair[1]), key=lambda pair: pair[0])
    )
    failure, metadata = None, dialogue.metadata or {}
    if error := metadata.get("error"):
        failure = Failure(owner="source", reason="crashed", message=str(error)[:2000], final=True)
    return Conversation(
        id=dialogue.id or str(number),
        user=dialogue.user or "",
        condition=str(metadata.get("condition") or ""),
        crs=dialogue.agent,
        opening=str(metadata.get("opening") or ""),
        repeat=0,
        status="failed" if failure else "completed",
        turns=turns,
        failure=failure,
    )


def to_dialoguekit(conversation: Conversation) -> dict[str, object]:
    """Each id goes under two names, because DialogueKit writes one and reads the other."""
    metadata = conversation.model_dump(
        include={"condition", "opening", "repeat", "status", "end_reason", "verdicts"}
    )
    if conversation.failure:
        metadata["error"] = conversation.failure.model_dump()
    return {
        "conversation ID": conversation.id,
        "conversation_id": conversation.id,
        "agent": {"id": conversation.crs, "type": "AGENT"},
        "user": {"id": conversation.user, "type": "USER"},
        "conversation": [
            {
                "participant": "AGENT" if turn.speaker == CRS else "USER",
                "utterance": turn.text,
                "utterance ID": f"{conversation.id}_{position}",
                "utterance_id": f"{conversation.id}_{position}",
                "dialogue_acts": [],
                "items": turn.items,
            }
            for position, turn in enumerate(conversation.turns)
        ],
        "metadata": metadata,
    }
