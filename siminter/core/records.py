"""The records of a conversation."""

from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, JsonValue

from siminter.core.errors import Owner, UnitError

USER, CRS = "user", "crs"
INTERVIEWER, INTERVIEWEE = "interviewer", "interviewee"

Status = Literal["pending", "running", "completed", "failed"]


class Record(BaseModel):
    """Typed and immutable, like everything that crosses a boundary between packages."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


class Stance(Record):
    """A simulated user's verdict on an offered item, given as data and not read from text."""

    item: str
    accepted: bool
    source: Literal["looked_up", "predicted", "unrated", "target", "model"]
    score: float | None = None  # orders one user's items; its scale is the source's own


class Turn(Record):
    speaker: str  # USER, CRS, INTERVIEWER, INTERVIEWEE or an extra speaker's label
    text: str
    items: tuple[str, ...] = ()  # catalog ids, in order of mention
    stances: tuple[Stance, ...] = ()
    seconds: float | None = None  # how long the speaker took


class Reply(Record):
    """What a speaker returns when plain text is not enough."""

    text: str
    items: tuple[str, ...] | None = None  # None leaves it to the catalog to link the text
    stances: tuple[Stance, ...] = ()
    end: bool = False
    seconds: float | None = None  # None leaves it to the scene to time the speaker


class Note(Record):
    """What an observer makes of an exchange."""

    text: str = ""
    end: bool = False
    values: dict[str, JsonValue] = {}
    observer: str = ""  # the scene fills in this and `turn`
    turn: int = 0


class Notes(Record):
    """All that an observer which cannot end a conversation made of it."""

    notes: tuple[Note, ...]


class Failure(Record):
    owner: Owner
    reason: str  # a short name to group by, such as "timeout" or "malformed"
    message: str
    final: bool = False

    @classmethod
    def of(cls, error: UnitError) -> Self:
        return cls(owner=error.owner, reason=error.reason, message=error.message, final=error.final)


class Conversation(Record):
    """One planned conversation, as far as it has come."""

    id: str
    user: str
    condition: str
    crs: str
    opening: str
    repeat: int
    status: Status
    # "max_turns", "user", "crs", the label of the speaker or observer that ended it, or "failure"
    end_reason: str | None = None
    turns: tuple[Turn, ...] = ()
    notes: tuple[Note, ...] = ()
    failure: Failure | None = None
    # By judge label. A judge in neither has not read the conversation yet.
    verdicts: dict[str, dict[str, Any]] = {}
    judge_failures: dict[str, Failure] = {}
    interview: str | None = None  # the id of the interview behind the user's traits
    restarts: int = 0  # new sessions that a stateful CRS needed after an interruption
    crs_errors: int = 0  # tries that ended in the CRS's own error, retried or not
