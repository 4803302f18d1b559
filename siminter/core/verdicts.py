"""What the built-in judges return. `turn` is an index into the conversation's turns."""

from typing import Literal

from pydantic import Field

from siminter.core.records import Record

Sentiment = Literal["positive", "neutral", "negative"]
Outcome = Literal["accepted", "rejected", "neutral"]
Fault = Literal["fabrication", "caricature", "role_confusion", "persona_drift"]


class Mention(Record):
    title: str
    item: str | None  # None when the catalog lacks it
    speaker: str  # who introduced it
    turn: int
    rating: int | None = None  # 1 to 5, only where the user really evaluates it


class Mentions(Record):
    mentions: tuple[Mention, ...]


class Reaction(Record):
    title: str
    item: str | None
    turn: int  # where the CRS first recommended it
    outcome: Outcome
    answered: int | None = None  # the user's turn that accepted or rejected it
    quote: str = ""


class Acceptance(Record):
    reactions: tuple[Reaction, ...]


class Aspect(Record):
    aspect: str
    sentiment: Sentiment
    quote: str
    turn: int


class Aspects(Record):
    aspects: tuple[Aspect, ...]
    dropped: int = 0  # triples whose quote is in no turn of the user


class Finding(Record):
    kind: Fault
    turn: int
    quote: str = ""


class ConversationAudit(Record):
    verdict: Literal["ACCEPT", "PARTIAL", "REJECT"]
    findings: tuple[Finding, ...] = ()
    unchecked: tuple[Fault, ...] = ()  # faults that its model was not asked about


class Satisfaction(Record):
    satisfaction: int = Field(ge=1, le=5, json_schema_extra={"better": "higher"})
