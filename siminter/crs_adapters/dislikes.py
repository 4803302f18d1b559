"""What a user has said that they do not want, read by rule from English text.

The rules prefer missing a dislike to inventing one: "not a silly comedy" rules out no comedy.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from siminter.core.catalog import Catalog
from siminter.core.domain import Domain
from siminter.core.records import CRS, Turn

_NOT = r"(?:n't|\bnot|\bnever|\bdont|\bdidnt|\bcannot)(?: really| much| usually| even| been| so)*"
_AGAINST = (
    rf"(?:{_NOT} (?:like|liked|love|enjoy|enjoyed|want|stand|do|into|care for|big on|keen on"
    r"|interested in|in the mood for|looking for|a (?:big |huge )?fan of)"
    r"|\b(?:hate|hated|dislike|disliked|avoid|skip|no|not|without|except|anything but|pass on"
    r"|tired of|sick of|away from|clear of))"
)
_POOR = (
    rf"(?:is|are|was|were|'s|'re)(?: just| really)? ?(?:{_NOT} (?:for me|my|good|great)"
    r"|(?:so |too |pretty )?(?:boring|bad|awful|terrible|dull))\b"
)
_REFUSAL = re.compile(
    rf"\bno thank|(?:'ll|will|to) pass\b"
    rf"|{_NOT} (?:for me|my (?:thing|style|type|kind|cup)|interested|sound|appeal)"
    rf"|{_AGAINST} (?:it|(?:that|this)(?: one|(?= ?(?:\W\W|\W?$))))\b|\b(?:it|that) ?{_POOR}"
)
_MARK = re.compile(r"\0(\d+)\0")  # stands for a title or a genre while the rules read the rest


class Dislikes(NamedTuple):
    items: frozenset[str] = frozenset()
    genres: frozenset[str] = frozenset()
    refused: bool = False  # the user has just turned down the last suggestion


class DislikeReader:
    def __init__(self, catalog: Catalog, domain: Domain) -> None:
        self._catalog = catalog
        columns: dict[str, list[int]] = defaultdict(list)
        for column, item in enumerate(catalog.items):
            for genre in item.genres:
                columns[genre.lower()].append(column)
        self.columns = {genre: np.array(found) for genre, found in columns.items()}
        self._genres = {
            form: genre
            for genre in self.columns
            for form in (genre, f"{genre}s", re.sub("y$", "ies", genre), re.sub("[-_]", " ", genre))
        }
        forms = "|".join(map(re.escape, sorted(self._genres, key=len, reverse=True))) or "(?!)"
        self._genre = re.compile(rf"\b(?:{forms})\b")
        nouns = "|".join(map(re.escape, (domain.item, domain.items, *domain.generic_words)))
        thing = rf"\0\d+\0[\"*]*(?: (?:{nouns})\b)?"
        things = rf"{thing}(?:(?:(?:, |/){thing})*,?(?: (?:or|nor|and) |/)[\"*]*{thing})*"
        filler = rf"(?: (?:a|an|any|the|more|another|to|{re.escape(domain.verb)}(?:ing)?))*"
        narrowed = rf"(?!(?: (?:{nouns}))? (?:that|which|with|where|like)\b)"
        self._rule = re.compile(rf"{_AGAINST}{filler} [\"*]*{things}{narrowed}|{thing} ?{_POOR}")
        # Each turn comes back with every later one of its conversation.
        self._read = lru_cache(maxsize=50_000)(self._read_turn)

    def read(self, turns: Sequence[Turn]) -> Dislikes:
        """A genre is disliked until the user brings it up again without objection."""
        items: set[str] = set()
        genres: set[str] = set()
        offered: tuple[str, ...] = ()
        refused = False
        for turn in turns:
            if turn.speaker == CRS:
                offered, refused = turn.items, False
                continue
            said, named = self._read(turn.text, bool(turn.items))
            refused = bool(offered) and (said.refused or not said.items.isdisjoint(offered))
            items |= said.items | set(offered if said.refused else ())
            genres = (genres - named) | said.genres
        return Dislikes(frozenset(items), frozenset(genres), refused)

    def _read_turn(self, text: str, has_titles: bool) -> tuple[Dislikes, frozenset[str]]:
        """The turn's dislikes, and every genre that it names."""
        text = text.replace("\0", " ")
        spans = self._catalog.spans(text) if has_titles else []
        for number, span in reversed(list(enumerate(spans))):
            text = f"{text[: span.start]}\0{number}\0{text[span.end :]}"
        genres: list[str] = []

        def mark(found: re.Match[str]) -> str:
            genres.append(self._genres[found[0]])
            return f"\0{len(spans) + len(genres) - 1}\0"

        text = self._genre.sub(mark, " ".join(text.lower().replace("’", "'").split()))
        marks = {int(mark) for found in self._rule.findall(text) for mark in _MARK.findall(found)}
        items = frozenset(spans[mark].item.id for mark in marks if mark < len(spans))
        against = frozenset(genres[mark - len(spans)] for mark in marks if mark >= len(spans))
        return Dislikes(items, against, bool(_REFUSAL.search(text))), frozenset(genres)
