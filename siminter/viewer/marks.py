"""Transcripts with items, verdicts and quotes put in their places."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any, Literal

from siminter.core.history import Item
from siminter.core.interview import Attempt, Traits
from siminter.core.records import INTERVIEWEE, Conversation, Record, Turn
from siminter.evaluation.judges import built_in
from siminter.store.manifest import RoleInfo

Tone = Literal["good", "bad", "warn", "plain"]
_TONES: dict[str, Tone] = {
    "accepted": "good",
    "positive": "good",
    "rejected": "bad",
    "negative": "bad",
}


class Mark(Record):
    """What someone made of a turn."""

    turn: int
    by: str
    label: str
    tone: Tone = "plain"
    quote: str = ""


class Piece(Record):
    """A stretch of text, the item that it names, and the marks that quote it."""

    text: str
    item: str | None = None
    marks: tuple[int, ...] = ()


class MarkedTurn(Record):
    speaker: str
    seconds: float | None
    pieces: tuple[Piece, ...]
    marks: tuple[Mark, ...]
    unplaced: tuple[str, ...]  # items of the turn whose title is not in its text
    dropped: bool


def locate(needle: str, text: str) -> range:
    """Where the words stand in the text, whatever their case and punctuation; or an empty range."""
    words = re.findall(r"\w+", needle)
    pattern = r"\W+".join(map(re.escape, words)) + r"\)" * needle.endswith(")")
    # A quote may start within a word: not every script has spaces.
    for form, flags in (
        (rf"(?<!\w){pattern}(?!\w)", 0),
        (rf"(?<!\w){pattern}", re.I),
        (pattern, 0),
    ):
        if words and (found := re.search(form, text, flags)):
            return range(*found.span())
    return range(0)


def mark_turns(
    turns: Sequence[Turn],
    items: Mapping[str, Item],
    marks: Iterable[Mark] = (),
    dropped: Sequence[int] = (),
) -> list[MarkedTurn]:
    marks = list(marks)
    return [
        _mark(turn, items, [mark for mark in marks if mark.turn == n], n in dropped)
        for n, turn in enumerate(turns)
    ]


def _mark(turn: Turn, items: Mapping[str, Item], marks: list[Mark], dropped: bool) -> MarkedTurn:
    text = turn.text
    named = {
        id_: locate(items[id_].name, text) or locate(items[id_].title, text)
        for id_ in turn.items
        if id_ in items
    }
    quoted = [locate(mark.quote, text) for mark in marks]
    spans = [span for span in (*named.values(), *quoted) if span]
    cuts = sorted({0, len(text), *(s.start for s in spans), *(s.stop for s in spans)})
    longest_first = sorted(named, key=lambda id_: -len(named[id_]))
    pieces = tuple(
        Piece(
            text=text[start:stop],
            item=next((id_ for id_ in longest_first if start in named[id_]), None),
            marks=tuple(n for n, span in enumerate(quoted) if start in span),
        )
        for start, stop in pairwise(cuts)
    )
    placed = {piece.item for piece in pieces}
    return MarkedTurn(
        speaker=turn.speaker,
        seconds=turn.seconds,
        pieces=pieces,
        marks=tuple(marks),
        unplaced=tuple(id_ for id_ in named if id_ not in placed),
        dropped=dropped,
    )


def conversation_marks(
    conversation: Conversation, judges: Mapping[str, RoleInfo], items: Mapping[str, Item]
) -> Iterator[Mark]:
    for n, turn in enumerate(conversation.turns):
        for stance in turn.stances:
            title = items[stance.item].title if stance.item in items else stance.item
            outcome = "accepted" if stance.accepted else "rejected"
            yield Mark(turn=n, by=stance.source, label=f"{outcome}: {title}", tone=_TONES[outcome])
    for note in conversation.notes:
        said = [note.text, _describe(note.values), "ends the conversation" * note.end]
        if label := " · ".join(filter(None, said)):
            yield Mark(turn=note.turn, by=note.observer, label=label)
    for judge, verdict in conversation.verdicts.items():
        record = built_in(judges[judge])
        for entry in _entries(verdict):
            if mark := _verdict_mark(judge, record, entry, conversation.turns):
                yield mark


def _entries(value: Any) -> Iterator[dict[str, Any]]:
    """Every object in a verdict, the verdict included."""
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    if isinstance(value, list):
        for inner in value:
            yield from _entries(inner)


def _verdict_mark(
    by: str, record: str | None, entry: dict[str, Any], turns: Sequence[Turn]
) -> Mark | None:
    """Any judge's object is placed by its `turn` or `quote`. The built-ins get better words."""
    quote, turn = entry.get("quote"), entry.get("turn")
    quote = quote if isinstance(quote, str) else ""
    if not isinstance(turn, int):
        turn = _turn_with(quote, enumerate(turns))
    if turn is None:
        return None
    tone: Tone = "plain"
    match record, entry:
        case "Acceptance", {"outcome": outcome, "title": title, "answered": answered}:
            turn = turn if answered is None else answered
            label, tone = f"{outcome}: {title}", _TONES.get(outcome, tone)
        case "Aspects", {"aspect": aspect, "sentiment": sentiment}:
            label, tone = f"{aspect}: {sentiment}", _TONES.get(sentiment, tone)
        case "Mentions", {"title": title, "rating": rating}:
            if rating is None:
                return None
            label = f"the user rates {title} {rating} of 5"
        case "ConversationAudit", {"kind": kind}:
            label, tone = kind.replace("_", " "), "warn"
        case _:
            label = _describe({k: v for k, v in entry.items() if k not in ("quote", "turn")})
    return Mark(turn=turn, by=by, label=label, tone=tone, quote=quote)


def _turn_with(quote: str, turns: Iterable[tuple[int, Turn]]) -> int | None:
    return next((n for n, turn in turns if locate(quote, turn.text)), None)


def _describe(values: Mapping[str, Any]) -> str:
    scalars = {name: v for name, v in values.items() if isinstance(v, str | int | float)}
    return ", ".join(
        f"{name}: {('no', 'yes')[v] if isinstance(v, bool) else v}" for name, v in scalars.items()
    )


def claim_turns(attempt: Attempt, traits: Traits) -> list[int | None]:
    """For each claim, the retained answer that it quotes."""
    dropped = attempt.audit.dropped if attempt.audit else ()
    kept = [
        (n, turn)
        for n, turn in enumerate(attempt.turns)
        if turn.speaker == INTERVIEWEE and n not in dropped
    ]
    return [_turn_with(claim.quote, kept) for claim in traits.claims]


def interview_marks(attempt: Attempt, traits: Traits) -> Iterator[Mark]:
    for flag in attempt.audit.flags if attempt.audit else ():
        label = f"{flag.kind}, {flag.severity}: {flag.evidence}"
        yield Mark(turn=flag.turn, by="auditor", label=label, tone="warn", quote=flag.evidence)
    for claim, turn in zip(traits.claims, claim_turns(attempt, traits), strict=True):
        if turn is not None:
            by = claim.attribute.replace("_", " ")
            yield Mark(turn=turn, by=by, label=claim.value, quote=claim.quote)
