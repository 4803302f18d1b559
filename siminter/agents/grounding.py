"""What a simulated person says of a title, set against what the real one recorded."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from siminter.agents.questions import NONE, Answer, Excerpt, Question
from siminter.agents.titles import Title, naming, titles
from siminter.core.catalog import Catalog
from siminter.core.history import Rating
from siminter.core.interview import Flag, FlagKind, Severity
from siminter.core.records import Turn

# The first three say that the speaker knows the item at first hand.
STANCES = ("liked", "disliked", "seen", "unseen", NONE)


class Statement(NamedTuple):
    title: Title
    turn: int
    question: Question


def statements(turns: Sequence[Turn], speaker: str, catalog: Catalog) -> list[Statement]:
    """A question for each title in each of the speaker's turns."""

    def excerpts(title: Title, number: int) -> Iterator[Excerpt]:
        yield from naming(title, number, turns[number], catalog)

    def question(title: Title, number: int) -> Question:
        subject = f"{title.name}, in turn {number}"
        return Question("stance", "quote", STANCES, excerpts(title, number), subject, number)

    return [
        Statement(title, number, question(title, number))
        for number, turn in enumerate(turns)
        if turn.speaker == speaker
        for title in titles(turn, catalog, doubtful=True)
    ]


def check(statement: Statement, answer: Answer, record: Mapping[str, Rating]) -> Flag | None:
    """The flag that a stance earns, if the record does not bear it out."""
    title, stance = statement.title, answer.label
    rating = record.get(title.item or "")
    fault: tuple[FlagKind, Severity, str]
    if stance == NONE:
        return None
    if stance == "unseen":
        if not (rating and rating.seen):
            return None
        fault = "contradiction", "medium", "says it is new to them, but the record has it as seen"
    elif rating is None:
        fault = "fabrication", "medium", "claims to know it, but it is not in the record"
    elif rating.seen is False:
        fault = "contradiction", "high", "claims to know it, but the record has it as not seen"
    elif stance != "seen" and rating.liked is (stance == "disliked"):
        fault = "sentiment", "high", f"says they {stance} it, but the record has the opposite"
    else:
        return None
    kind, severity, why = fault
    return Flag(turn=statement.turn, kind=kind, severity=severity, evidence=f"{title.name}: {why}")
