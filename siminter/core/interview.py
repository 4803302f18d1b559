"""The records of stages 3 to 5: the interview, its audit and the traits drawn from it."""

from typing import Literal

from siminter.core.records import Record, Turn

FlagKind = Literal["structure", "sentiment", "contradiction", "fabrication", "caricature"]
Severity = Literal["low", "medium", "high"]
Attribute = Literal[
    "liked_aspect", "disliked_aspect", "decision_style", "motivation", "novelty", "expertise"
]


class Flag(Record):
    turn: int  # an index into the interview's turns
    kind: FlagKind
    severity: Severity
    evidence: str


class Audit(Record):
    verdict: Literal["ACCEPT", "PARTIAL", "REGENERATE"]
    flags: tuple[Flag, ...] = ()
    dropped: tuple[int, ...] = ()
    unquoted: int = 0  # the model's flags that were set aside, since their quote is in no answer


class Attempt(Record):
    turns: tuple[Turn, ...]
    audit: Audit | None  # None when the interview was not audited


class Interview(Record):
    """Every attempt, in order. All but the last were regenerated."""

    attempts: tuple[Attempt, ...]


class Claim(Record):
    attribute: Attribute
    value: str
    quote: str


class Traits(Record):
    """The enriched attributes. One that could not be determined has no claim."""

    claims: tuple[Claim, ...] = ()
    pickiness: int | None = None
    dropped: tuple[Claim, ...] = ()  # their quote is in no retained turn

    def values(self, attribute: Attribute) -> list[str]:
        return [claim.value for claim in self.claims if claim.attribute == attribute]
