"""Finding titles in free text.

Any run of words that spells a title is a candidate. It is a mention if the title is unusual
enough as English, counting the evidence around it: a year, quotes, capitals, a verb such as "seen".
"""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from importlib.resources import files
from typing import NamedTuple

from rapidfuzz import fuzz, process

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

ENOUGH = 4.0  # the evidence that makes a mention
RARE = 4.0  # what a word counts for when it is not in the list of everyday words
TYPO_SIMILARITY = 88

_LISTS = {
    name: frozenset(words(text))
    for section in files(__package__).joinpath("words.txt").read_text("utf-8").split("\n[")[1:]
    for name, _, text in [section.partition("]")]
}
_WEIGHTS = {
    word: weight
    for name, weight in (("common", 2.0), ("chat", 1.0), ("grammar", 0.5))
    for word in _LISTS[name]
} | dict.fromkeys(ARTICLES, 0.5)

_MARKS = "\"'*_`“”‘’«»"
_YEAR_AFTER = re.compile(
    rf"(?:, (?:the|an?)\b(?= ?\())?[{_MARKS}!?.]* *(?:[(\[](\d{{4}})\b(?:[)\]]|(?=[ ,;]))"
    r"|(?:, |[-–—] |from )?((?:19|20)\d\d)\b(?!'?s))",
    re.IGNORECASE,
)
_OPENS = re.compile(rf"(?:^|[\s(\[:])[{_MARKS}]+$")
_CLOSES = re.compile(rf"[.,!?]*[{_MARKS}]+(?!\w)")
_LIST_ITEM = re.compile(r"(?:(?:^|\s)\d+[.)]|(?:^|\n) *[-*•]) +$")
_ENDS_ITEM = re.compile(r" *(?:$|\n|[-–—:(,] ?|\d+[.)])")
_STARTS_SENTENCE = re.compile(r"[.!?\n:]")
_SEQUEL = re.compile(
    r":? (?i:(?:part|vol\.?|volume|chapter) (?:[2-9]|two|three|four|[iv]{2,})|ii+|iv|[2-9])\b"
    r"(?![.)] +[A-Z*\"]|[/.:]\d| (?:times|stars|years|days|weeks|months|hours|out)\b)"
)
_GOES_ON = re.compile(
    r"(?: (?:of|vs\.?)(?: the)?)? (?!I\b)[A-Z][a-z]"
    rf"|(?::| and the| in the)(?: (?:[A-Z][\w'’-]*|of|the|and|in|to|a))+ ?(?:[{_MARKS}(.,!?\n]|$)"
)


class Span(NamedTuple):
    start: int
    end: int
    item: Item


class _Name:
    """One way to write a title, and the items that go by it: whole titles, then the best known."""

    __slots__ = ("items", "length", "short", "weight")

    def __init__(self, form: list[str], short: bool) -> None:
        self.items: list[Item] = []
        self.length, self.short = len(form), short
        weight = 0.0
        for word in form:
            weight += _WEIGHTS.get(word) or (RARE if len(word) > 2 and word.isalpha() else 1.0)
        self.weight = weight - short

    def dated(self, year: int) -> Item | None:
        """Sources differ by a year on a release date; a larger gap means another work."""
        gaps = [abs(item.year - year) if item.year else 1.5 for item in self.items]
        return self.items[gaps.index(min(gaps))] if min(gaps) < 2 else None


class Linker:
    def __init__(self, items: Sequence[Item], other_titles: Mapping[str, Sequence[str]]) -> None:
        # Keys are words run together, so "Spider-Man" meets "spiderman". None marks a prefix.
        self.names: dict[str, _Name | None] = {}
        ranked = sorted(items, key=lambda item: -item.popularity)
        for item in ranked:
            self._add(words(item.title), item, short=False)
        for item in ranked:
            for form in (*short_forms(item.title), *map(words, other_titles.get(item.id, ()))):
                self._add(form, item, short=True)

    def _add(self, form: list[str], item: Item, short: bool) -> None:
        key = ""
        for word in form:
            key += word
            self.names.setdefault(key, None)
        if key:
            name = self.names[key] = self.names[key] or _Name(form, short)
            name.items.append(item)

    def spans(self, text: str) -> list[Span]:
        parts = WORD.split(text)  # gap, word, gap, ..., gap
        folded = list(map(fold, parts[1::2]))
        names, count, free = self.names, len(folded), 0
        found: list[Span] = []
        for first, key in enumerate(folded):
            if key not in names or first < free:
                continue
            candidates, stop = [], first + 1
            while key in names:
                if name := names[key]:
                    candidates.append((stop, name))
                if stop == count:
                    break
                key += folded[stop]
                stop += 1
            for stop, name in reversed(candidates):
                plain = (
                    parts[2 * stop] == " " == parts[2 * first] and parts[2 * first + 1].islower()
                )
                if plain and name.weight < 2 and not folded[min(stop, count - 1)].isdigit():
                    continue  # most candidates are a word such as "it" in mid-sentence
                follows = bool(found) and free >= first - 1
                if span := _mention(text, parts, folded, first, stop, name, follows):
                    found.append(span)
                    free = first + len(WORD.findall(text, span.start, span.end))
                    break
        return found

    def resolve(self, text: str) -> Item | None:
        title, year = parse_title(re.sub(r'[*_"“”`]', "", text))
        name = self.names.get("".join(words(title))) or self.names.get(key := title_key(title))
        if not name:
            close = process.extract(
                key, self._keys, scorer=fuzz.ratio, score_cutoff=TYPO_SIMILARITY
            )
            digits = "".join(numbers(title))
            same = (other for other, *_ in close if re.sub(r"\D", "", other) == digits)
            name = self.names.get(next(same, ""))
        if name:
            return name.dated(year) if year else name.items[0]
        spans = self.spans(text)  # such as "Up 2009" or "1. Up"
        if len(spans) == 1 and not any(
            map(str.isalpha, text[: spans[0].start] + text[spans[0].end :])
        ):
            return spans[0].item
        return None

    @cached_property
    def _keys(self) -> list[str]:
        return [key for key, name in self.names.items() if name]


def _mention(
    text: str,
    parts: list[str],
    folded: list[str],
    first: int,
    stop: int,
    name: _Name,
    follows: bool,
) -> Span | None:
    """The mention in words `first` to `stop`, if there is one. `follows` another just before it."""
    before, after = parts[2 * first], parts[2 * stop]
    written = parts[2 * first + 1 : 2 * stop : 2]
    start = sum(map(len, parts[: 2 * first + 1]))
    end = start + sum(map(len, parts[2 * first + 1 : 2 * stop]))
    previous = folded[first - 1] if first else ""
    following = folded[stop] if stop < len(folded) else ""
    if (first and before in "'’-") or (following and after in "'’-" and following != "s"):
        return None  # part of a word
    capital = written[0][0].isupper()
    # "Hanks" in "Tom Hanks", or the tail of a title that the catalog lacks.
    if capital and before == " " and not follows and _inside_name(parts, folded, first):
        return None

    item, evidence = name.items[0], name.weight
    if year := _YEAR_AFTER.match(text, end):
        dated = name.dated(int(year[1] or year[2]))
        if year[1]:
            end = year.end() if text[end] not in _MARKS else end
            return Span(start, end, dated) if dated else None
        if dated:
            item, evidence = dated, evidence + 2
            end = year.end() if text[end] not in _MARKS else end
    elif len(previous) == 4 and previous.isdecimal() and (dated := name.dated(int(previous))):
        item, evidence = dated, evidence + 2
    elif _SEQUEL.match(text, end) or (capital and _GOES_ON.match(text, end)):
        return None

    capitals = sum(word[0].isupper() and word != "I" for word in written)
    if _OPENS.search(text, max(0, start - 5), start) and _CLOSES.match(text, end):
        evidence += 4 if capital or not written[0].isalpha() else 2
    elif _LIST_ITEM.search(text, max(0, start - 8), start) and _ENDS_ITEM.match(text, end):
        evidence += 3.5
    elif capital and written[0] != "I" and (not first or _STARTS_SENTENCE.search(before)):
        capitals -= 1  # any sentence starts with one
    if capitals and not text.isupper():
        evidence += 2.5 if capitals == 1 else 3.5
    elif not capital and not text.islower():
        evidence -= 1
    if previous in _LISTS["before"] or (follows and (previous in ("and", "or") or "," in before)):
        evidence += 1.5
    elif previous in _LISTS["determiner"] and before == " " and not capital:
        evidence -= 1.5
    if following in _LISTS["after"] and after == " ":
        evidence += 1
    if len(written) != name.length and len(written) > 1 and not capitals:
        evidence -= 1
    return Span(start, end, item) if evidence >= ENOUGH else None


def _inside_name(parts: list[str], folded: list[str], first: int) -> bool:
    if first > 1 and folded[first - 1] == "the" and folded[first - 2] == "of":
        first -= 1
    if first > 1 and folded[first - 1] == "of" and parts[2 * first - 2] == " ":
        first -= 1
    if not first or not parts[2 * first - 1].istitle() or folded[first - 1] in ("i", "the"):
        return False
    opens_sentence = first == 1 or _STARTS_SENTENCE.search(parts[2 * first - 2])
    return not (opens_sentence and _WEIGHTS.get(folded[first - 1], RARE) < 2)
