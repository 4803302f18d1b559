"""IARD, MAMS, BEGIN and AB-ReDial, in the formats that their authors publish."""

import html
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import count, takewhile
from statistics import fmean
from typing import Any
from xml.etree import ElementTree

from siminter.core.catalog import Catalog
from siminter.core.errors import InputError
from siminter.core.hashing import digest
from siminter.core.history import History, Profile, Statistics
from siminter.core.records import CRS, INTERVIEWEE, INTERVIEWER, USER, Turn
from siminter.data.files import File
from siminter.data.labels.cases import Case, Label
from siminter.data.table import Table, clean

_TAGGED = re.compile(r"@(\d+) <([^<>]*)>")
_INTENTS = {frozenset({"ACC"}): "accepted", frozenset({"REJ"}): "rejected"}
_UNDECIDED = {"INQ", "NRE"}  # a question about the suggestion, and a neutral response
_POLARITIES = ("positive", "neutral", "negative")
# A generic reply makes no claim, so it is neither.
_SUPPORT = {
    "fully attributable": "supported",
    "not fully attributable": "unsupported",
    "generic": "",
}
_SPEAKERS = {"USER": USER, "SYSTEM": CRS}
_NO_STATISTICS = Statistics.model_validate(
    dict.fromkeys(Statistics.model_fields)
    | {"suggestions": 0, "liked_genres": {}, "disliked_genres": {}}
)


def read_iard(file: File, catalog: Catalog) -> Iterator[Case]:
    """Each dialogue up to a reply that accepts one suggestion, rejects it or takes no side."""
    dialogues, where = file.json(), ""
    try:
        for id, dialogue in dialogues.items():
            where = f", dialogue {id}"
            said = list(dialogue["dialogue_info"].values())
            said.sort(key=lambda one: int(one["utterance_pos"]))
            yield from _replies(id, said, catalog)
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise InputError(
            f"{file}{where}: not in IARD's format ({error!r}). Get a fresh copy."
        ) from None


def _replies(id: str, said: list[Any], catalog: Catalog) -> Iterator[Case]:
    """IARD labels a turn and not a title, so only a reply to one new title can be scored."""
    turns: list[Turn] = []
    for one in said:
        text = html.unescape(one["utterance_text"])
        tags = (catalog.aliases.get(tag, tag) for tag, _ in _TAGGED.findall(text))
        text = _TAGGED.sub(lambda tag: catalog[tag[1]].name if tag[1] in catalog else tag[2], text)
        speaker = {"seeker": USER, "recommender": CRS}[one["role"]]
        turns.append(Turn(speaker=speaker, text=_spaced(text), items=tuple(dict.fromkeys(tags))))
        intents = frozenset(one["sub-intent/action"])
        outcome = _INTENTS.get(intents & {"ACC", "REJ", "SEE"})
        if intents - {"OTH"} and intents - {"OTH"} <= _UNDECIDED:
            outcome = "neutral"
        if not outcome or [turn.speaker for turn in turns[-2:]] != [CRS, USER]:
            continue
        *before, offer, reply = turns
        new = {item for item in offer.items if all(item not in turn.items for turn in before)}
        others = {item for turn in before if turn.speaker == CRS for item in turn.items}
        if len(offer.items) == len(new & catalog.index.keys()) == 1 and not others & {*reply.items}:
            label = Label(subject=offer.items[0], value=outcome)
            yield Case(group=id, turns=tuple(turns), labels=(label,))


def read_mams(file: File) -> Iterator[Case]:
    """Each sentence of MAMS-ATSA as one turn of a user."""
    try:
        sentences = ElementTree.fromstring(file.read()).iter("sentence")
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise InputError(f"{file} is not valid XML ({error}). Get a fresh copy.") from None
    for number, sentence in enumerate(sentences, start=1):
        text = _spaced(sentence.findtext("text") or "")
        labels = tuple(
            Label(subject=term.get("term", ""), value=term.get("polarity", ""))
            for term in sentence.iter("aspectTerm")
        )
        if not (text and labels and all(x.subject and x.value in _POLARITIES for x in labels)):
            raise InputError(
                f"{file}, sentence {number}: needs a text, and aspect terms that are positive, "
                "neutral or negative. Use the raw files of MAMS-ATSA, not those of MAMS-ACSA."
            )
        yield Case(group=digest(text), turns=(Turn(speaker=USER, text=text),), labels=labels)


def read_begin(file: File) -> Iterator[Case]:
    """Each reply as an interview of one answer, whose record is the given knowledge."""
    for row in Table(file, ["knowledge", "message", "response", "begin_label"]):
        label = row.required("begin_label")
        if label.lower() not in _SUPPORT:
            raise row.error(f"begin_label is {label[:40]!r}. Use one of: {', '.join(_SUPPORT)}.")
        if value := _SUPPORT[label.lower()]:
            knowledge = row.required("knowledge")
            record = Profile(
                user="",
                liked=(),
                disliked=(),
                seen=(),
                unseen=(),
                statistics=_NO_STATISTICS,
                conversation=(knowledge,),
            )
            turns = (
                Turn(speaker=INTERVIEWER, text=row.text("message") or "Go on."),
                Turn(speaker=INTERVIEWEE, text=row.required("response")),
            )
            yield Case(
                group=digest(knowledge.casefold()),
                turns=turns,
                labels=(Label(value=value),),
                profile=record,
                history=History(user="", ratings=()),
            )


def read_ab_redial(file: File) -> Iterator[Case]:
    """Each dialogue with the mean of its raters' overall satisfaction. A blank is no rating."""
    table = Table(file, ["utterance0", "dialogue-overall"])
    names = (f"utterance{number}" for number in count())
    columns = list(takewhile(lambda name: table.position(name) is not None, names))
    # By content, since some of the published ids stand for two dialogues.
    grades: dict[tuple[Turn, ...], list[float]] = defaultdict(list)
    for row in table:
        turns: list[Turn] = []
        for column in filter(row.text, columns):
            tag, _, text = _spaced(html.unescape(row.text(column))).partition(" ")
            if tag not in _SPEAKERS:
                raise row.error(f"{column} should start with USER or SYSTEM.")
            if turns and turns[-1].speaker == _SPEAKERS[tag]:
                text = f"{turns.pop().text} {text}".strip()
            turns.append(Turn(speaker=_SPEAKERS[tag], text=text))
        if row.text("dialogue-overall"):
            if not 1 <= (grade := row.number("dialogue-overall")) <= 5:
                raise row.error(f"dialogue-overall is {grade:g}, and should be from 1 to 5.")
            grades[tuple(turns)].append(grade)
    for dialogue, given in grades.items():
        group = digest([turn.text for turn in dialogue])
        yield Case(group=group, turns=dialogue, labels=(Label(value=str(fmean(given))),))


def _spaced(text: str) -> str:
    return " ".join(clean(text).split())
