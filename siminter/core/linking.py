"""Finding titles in free text: each run of words that spells a title is weighed as a mention."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from rapidfuzz import fuzz, process

from siminter.core.evidence import COMMON, ENOUGH, MARKS, SURE, Candidate, weight_of
from siminter.core.history import Item
from siminter.core.titles import (
    ARTICLES,
    WORD,
    fold,
    numbers,
    parse_title,
    short_forms,
    title_key,
    words,
)

TYPO_SIMILARITY = 88
SMALL_CATALOG = 500  # up to this size, no item counts as little known
_PLAIN_GAPS = frozenset({" ", "", ".", ". ", ", ", "!", "! ", "?", "? ", "'", "’"})

_YEAR_AFTER = re.compile(
    rf"(?:, (?:the|an?)(?= ?\())?[{MARKS}!?.]* *(?:[(\[](\d{{4}})\b(?:[)\]]|(?=[ ,;]))"
    r"|(?:, |[-–—] |from )?((?:19|20)\d\d)\b(?!'?s))",
    re.IGNORECASE,
)


class Span(NamedTuple):
    start: int
    end: int
    item: Item


class _Mention(NamedTuple):
    span: Span
    evidence: float
    marked: bool  # by a year, quotes or the like


class _Name:
    """One way to write a title, and the items that go by it: whole titles, then the best known."""

    __slots__ = ("items", "length", "prior", "weight")

    def __init__(self, form: list[str], prior: float, short: bool) -> None:
        self.items: list[Item] = []
        self.length, self.weight = len(form), weight_of(form)
        # A little-known title of one word is more often a name: "Bruno" or "the Landlord".
        one_word = len(form) - (form[0] in ARTICLES) == 1
        self.prior = (2 * prior - 1 if one_word and prior < 0.5 else prior) - short

    def dated(self, year: int) -> Item | None:
        """Sources differ by a year on a release date; a larger gap means another work."""
        gaps = [abs(item.year - year) if item.year else 1.5 for item in self.items]
        return self.items[gaps.index(min(gaps))] if min(gaps) < 2 else None


class Linker:
    def __init__(self, items: Sequence[Item], other_titles: Mapping[str, Sequence[str]]) -> None:
        # Keys are words run together, so "Spider-Man" meets "spiderman". None marks a prefix.
        self.names: dict[str, _Name | None] = {}
        self.people = {name.lower() for item in items for name in people_of(item)}
        ranked = sorted(items, key=lambda item: -item.popularity)
        priors = _priors(ranked)
        forms = [words(item.title) for item in ranked]
        for item, form, prior in zip(ranked, forms, priors, strict=True):
            self._add(form, item, prior, short=False)
        for item, form, prior in zip(ranked, forms, priors, strict=True):
            others = map(words, other_titles.get(item.id, ()))
            for short in (*short_forms(item.title, form), *others):
                self._add(short, item, prior, short=True)

    def _add(self, form: list[str], item: Item, prior: float, short: bool) -> None:
        key = ""
        for word in form:
            key += word
            self.names.setdefault(key, None)
        if key:
            name = self.names[key] = self.names[key] or _Name(form, prior, short)
            name.items.append(item)

    def spans(self, text: str) -> list[Span]:
        parts = WORD.split(text)  # gap, word, gap, ..., gap
        folded = list(map(fold, parts[1::2]))
        names, count, free = self.names, len(folded), 0
        found: list[_Mention] = []
        for first, key in enumerate(folded):
            if key not in names or first < free:
                continue
            spelt, stop = [], first + 1
            while key in names:
                if name := names[key]:
                    spelt.append((stop, name))
                if stop == count:
                    break
                key += folded[stop]
                stop += 1
            for stop, name in reversed(spelt):
                # Most are a plain word such as "it", which nothing around it could save.
                if name.weight < COMMON and stop == first + 1 and parts[2 * stop] in _PLAIN_GAPS:
                    opening = not first and parts[0] == ""
                    if (opening or parts[2 * first + 1].islower()) and not _dated(folded, stop):
                        continue
                if folded[first] in ARTICLES and self._needs_no_article(parts, folded, first, stop):
                    continue
                since = first - free if found else None
                candidate = Candidate(text, parts, folded, first, stop, since)
                if mention := self._mention(candidate, name):
                    found.append(mention)
                    free = stop + len(WORD.findall(text, candidate.end, mention.span.end))
                    break
                if candidate.capitals > 1 and folded[first] not in ARTICLES:
                    free = stop  # no part of "Blade Runner (2031)" is a title of its own
                    break
        needed = SURE if found and any(mention.marked for mention in found) else ENOUGH
        return [span for span, evidence, marked in found if marked or evidence >= needed]

    def _needs_no_article(self, parts: list[str], folded: list[str], first: int, stop: int) -> bool:
        """In "the Scream movies", the article is not that of an obscure "The Scream"."""
        whole, rest = (self.names.get("".join(folded[at:stop])) for at in (first, first + 1))
        if not (whole and rest and parts[2 * first + 1].islower()) or "(" in parts[2 * stop]:
            return False
        return rest.items[0] is not whole.items[0] and rest.prior > whole.prior

    def _mention(self, at: Candidate, name: _Name) -> _Mention | None:
        if at.inside_word():
            return None
        after = _YEAR_AFTER.match(at.text, at.end)
        year = (after[1] or after[2]) if after else at.previous
        dated = name.dated(int(year)) if len(year) == 4 and year.isdecimal() else None
        end = after.end() if after and dated and at.text[at.end] not in MARKS else at.end
        if after and (after[1] or (dated and at.after == " " and at.following == year)):
            return _Mention(Span(at.start, end, dated), SURE, True) if dated else None
        spelt = at.folded[at.first : at.stop]
        # "to get her" is not "Together", and "we" is not "W.E."
        weight = name.weight if len(spelt) == name.length else min(name.weight, weight_of(spelt))
        prior = max(name.prior, -0.5) if at.marked or at.listed else name.prior
        evidence = prior + at.evidence(weight) + 2 * bool(dated)
        if evidence < ENOUGH or (not dated and self._is_part(at, weight)):
            return None
        return _Mention(
            Span(at.start, end, dated or name.items[0]), evidence, at.marked or at.listed
        )

    def _is_part(self, at: Candidate, weight: float) -> bool:
        """Of somebody's name, or of a title that the catalog lacks."""
        if not at.marked and not self.people.isdisjoint(at.possible_names()):
            return True
        ahead = accumulate(at.folded[at.stop : at.stop + 5])
        another = any(map(self.names.get, ahead))
        return at.continues() or at.among_capitals(weight, ignore_next=another)

    def resolve(self, text: str) -> Item | None:
        title, year = parse_title(re.sub(r'[*_"“”`]', "", text))
        key = title_key(title)
        if name := self.names.get("".join(words(title))) or self.names.get(key):
            return name.dated(year) if year else name.items[0]
        for start, end, item in self.spans(text)[:1]:  # such as "Up, 2009" or "1. Up"
            if not any(map(str.isalpha, text[:start] + text[end:])):
                return item
        close = process.extract(key, self._keys, scorer=fuzz.ratio, score_cutoff=TYPO_SIMILARITY)
        for other, *_ in close:
            if re.sub(r"\D", "", other) == "".join(numbers(title)) and (name := self.names[other]):
                return name.dated(year) if year else name.items[0]
        return None

    @cached_property
    def _keys(self) -> list[str]:
        return [key for key, name in self.names.items() if name]


def _dated(folded: list[str], word: int) -> bool:
    return word < len(folded) and folded[word].isdecimal()


def people_of(item: Item) -> list[str]:
    roles = ("director", "star", "writer", "author", "artist")
    return [name for role in roles for name in item.facts.get(role, ()) if " " in name]


def _priors(ranked: Sequence[Item]) -> list[float]:
    """The best-known items get the benefit of the doubt, and the less-known half lose it."""
    counts = [item.popularity for item in ranked] or [0]
    famous, median = counts[len(counts) // 40], counts[len(counts) // 2]
    known = counts[: max(len(counts) // 10, SMALL_CATALOG)][-1]
    return [
        1.0 if count > famous else 0.5 if count >= known else 0.0 if count >= median else -0.5
        for count in counts[: len(ranked)]
    ]
