"""Dialogues as examples of which item comes up next."""

from collections.abc import Iterable
from dataclasses import dataclass

from siminter.core.catalog import Catalog
from siminter.core.history import Dialogue
from siminter.core.records import CRS, Turn


@dataclass(frozen=True, slots=True)
class Example:
    context: tuple[Turn, ...]
    turn: Turn
    targets: list[int]  # the catalog positions of what `turn` is the first to mention


def recommends(dialogue: Dialogue) -> bool:
    """Whether the recommender is the first to mention some item."""
    first = {item: turn.speaker for turn in reversed(dialogue.turns) for item in turn.items}
    return CRS in first.values()


def examples(dialogues: Iterable[Dialogue], catalog: Catalog) -> list[Example]:
    """One for each turn that brings up an item. The seeker's count too: they double the data."""
    found = []
    for dialogue in dialogues:
        mentioned: set[str] = set()
        for number, turn in enumerate(dialogue.turns):
            if new := [item for item in dict.fromkeys(turn.items) if item not in mentioned]:
                targets = [catalog.index[item] for item in new]
                found.append(Example(dialogue.turns[:number], turn, targets))
                mentioned.update(new)
    return found
