"""Cases from ReDial's own tags and forms.

They come from its test file alone, because the linker's weights were fitted on the training file.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from siminter.core.catalog import Catalog
from siminter.core.history import Dialogue, Rating
from siminter.core.records import INTERVIEWEE, INTERVIEWER, USER, Turn
from siminter.data.dataset import Dataset
from siminter.data.labels.cases import Case, Label


def unaware(redial: Dataset) -> Dataset:
    """With popularity from the training file: the linker uses it, and it counts the test's tags."""
    train = (dialogue for dialogue in redial.dialogues if dialogue.split == "train")
    counts = Counter(item for dialogue in train for item in _named(dialogue))
    whole = redial.catalog
    items = (item.model_copy(update={"popularity": counts[item.id]}) for item in whole)
    return replace(redial, catalog=Catalog(items, whole.aliases, whole.other_titles))


def mentions(redial: Dataset) -> Iterator[Case]:
    """The titles that the workers tagged, written out with their years."""
    for dialogue in _held_out(redial):
        items = (redial.catalog[id] for id in _named(dialogue))
        labels = tuple(Label(subject=item.id, value=item.name) for item in items)
        yield Case(group=dialogue.id, turns=dialogue.turns, labels=labels)


def plain_mentions(redial: Dataset) -> Iterator[Case]:
    """The same as people type in a chat: with no years and no capitals."""

    def plain(turn: Turn) -> Turn:
        text = turn.text
        for item in map(redial.catalog.__getitem__, turn.items):
            text = text.replace(item.name, item.title)
        return Turn(speaker=turn.speaker, text=text.lower())

    for case in mentions(redial):
        yield case.model_copy(update={"turns": tuple(map(plain, case.turns))})


def ratings(redial: Dataset) -> Iterator[Case]:
    """Whether the seeker liked each title, by the form that they filled in afterwards."""
    for dialogue in _held_out(redial):
        named = _named(dialogue)
        if labels := tuple(
            Label(subject=rating.item, value="liked" if rating.liked else "disliked")
            for rating in dialogue.ratings
            if rating.item in named and rating.liked is not None
        ):
            yield Case(group=dialogue.id, turns=dialogue.turns, labels=labels)


def stances(redial: Dataset) -> Iterator[Case]:
    """Liked, disliked or unseen, for the titles that the seeker names, set as an interview."""
    for dialogue in _held_out(redial):
        named = _named(dialogue, USER)
        if labels := tuple(
            Label(subject=rating.item, value=stance)
            for rating in dialogue.ratings
            if rating.item in named and (stance := stance_of(rating))
        ):
            turns = tuple(
                Turn(speaker=INTERVIEWEE if turn.speaker == USER else INTERVIEWER, text=turn.text)
                for turn in dialogue.turns
            )
            yield Case(group=dialogue.id, turns=turns, labels=labels)


def stance_of(rating: Rating) -> str | None:
    if rating.seen is False:
        return "unseen"
    if rating.seen and rating.liked is not None:
        return "liked" if rating.liked else "disliked"
    return None


def _held_out(redial: Dataset) -> Iterator[Dialogue]:
    return (dialogue for dialogue in redial.dialogues if dialogue.split == "test")


def _named(dialogue: Dialogue, speaker: str | None = None) -> list[str]:
    turns = (turn for turn in dialogue.turns if speaker in (None, turn.speaker))
    return list(dict.fromkeys(item for turn in turns for item in turn.items))
