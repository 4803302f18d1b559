"""The knowledge graph that the catalog's own facts yield, and the entities that a text names."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from siminter.core.catalog import Catalog
from siminter.core.records import Turn

_WORD = re.compile(r"\w+(?:'\w+)?")
_LONGEST_NAME = 4  # words


def words(text: str) -> list[str]:
    """Lower-case words, with plurals cut so that "comedies" meets "comedy"."""
    return [_singular(word) for word in _WORD.findall(text.lower().replace("’", "'"))]


@lru_cache(maxsize=100_000)
def _singular(word: str) -> str:
    if len(word) < 4 or word.endswith(("ss", "'s")):
        return word
    return word[:-3] + "y" if word.endswith("ies") else word.removesuffix("s")


def without_titles(turn: Turn, catalog: Catalog, slot: str) -> str:
    """A turn's text with `slot` for each item, so that "Star Wars" does not ask for war films."""
    text = turn.text
    items = [catalog[item] for item in turn.items if item in catalog]
    for item in sorted(items, key=lambda item: -len(item.name)):
        if item.name in text:
            text = text.replace(item.name, slot)
        else:
            text = re.sub(rf"(?<!\w){re.escape(item.title)}(?!\w)", slot, text, flags=re.I)
    return text


class Said(NamedTuple):
    """The distinct words of a turn, titles aside, and the items and facts that it names."""

    words: tuple[str, ...]
    entities: tuple[int, ...]


class Graph:
    """Entities are numbered with the items first, in the catalog's order, and then the facts.

    A fact, such as a genre or a director, is an entity only if two or more items share it.
    """

    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog
        triples = [
            (position, relation, value)
            for position, item in enumerate(catalog.items)
            for relation, values in (("genre", item.genres), *sorted(item.facts.items()))
            for value in values
        ]
        names = {value: " ".join(words(value)) for value in {value for *_, value in triples}}
        items = Counter(name for _, name in {(item, names[value]) for item, _, value in triples})
        shared = sorted(name for name, count in items.items() if name and count > 1)
        self.facts = {name: number for number, name in enumerate(shared, len(catalog))}
        self.size = len(catalog) + len(shared)
        self.relations = list(dict.fromkeys(["genre", *(relation for _, relation, _ in triples)]))
        edges = [
            (item, self.relations.index(relation), self.facts[names[value]])
            for item, relation, value in triples
            if names[value] in self.facts
        ]
        self.edges = np.array(edges, dtype=np.int64).reshape(-1, 3)  # item, relation, fact
        self._openers = {name.split()[0] for name in shared}
        # A turn comes back with every later one of its dialogue, and in every fold.
        self.read = lru_cache(maxsize=150_000)(self._read)

    def _read(self, turn: Turn) -> Said:
        said = words(without_titles(turn, self.catalog, "."))
        phrases = (
            " ".join(said[start:end])
            for start, word in enumerate(said)
            if word in self._openers
            for end in range(start + 1, min(start + _LONGEST_NAME, len(said)) + 1)
        )
        facts = [self.facts[phrase] for phrase in phrases if phrase in self.facts]
        items = [self.catalog.index[item] for item in turn.items if item in self.catalog.index]
        return Said(tuple(dict.fromkeys(said)), tuple(dict.fromkeys(facts + items)))

    def mentioned(self, turns: Sequence[Turn], limit: int) -> list[int]:
        """The latest distinct entities of a dialogue, oldest first."""
        found = [entity for turn in turns for entity in self.read(turn).entities]
        return list(dict.fromkeys(reversed(found)))[:limit][::-1]


@lru_cache(maxsize=1)
def graph_of(catalog: Catalog) -> Graph:
    return Graph(catalog)
