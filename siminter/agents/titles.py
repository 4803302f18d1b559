"""The titles that a dialogue names, and the excerpts in which someone speaks of each."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from siminter.agents.questions import Excerpt, contains, sentences, turns_of
from siminter.core.catalog import Catalog
from siminter.core.records import Turn

# Outside the catalog, code knows a title only by its marks: quotes or stars, or a year after it.
_NAME = r"[A-Z0-9][\w'’&-]*:?(?: (?:(?:of|the|and|in|a|to|for|on|&) )*[A-Z0-9][\w'’&-]*:?){0,9}"
_MARKED = re.compile(rf"[\"“*]({_NAME})[,.!?]?[\"”*]+( \(\d{{4}}\))?|\b({_NAME})( \(\d{{4}}\))")
_MARKS = re.compile(r"[\"“*(]")

THIS, OTHER = "X", "Y"  # stand for titles in an excerpt: a small model's view of one sways it


class Title(NamedTuple):
    name: str
    item: str | None  # None when the catalog lacks it


def titles(turn: Turn, catalog: Catalog, doubtful: bool = False) -> list[Title]:
    """The turn's linked items, then the titles with a year that the catalog lacks.

    `doubtful` adds names in quotes or stars, which are as often headings or people.
    """
    found = [Title(catalog[item].name, item) for item in turn.items]
    rest = turn.text
    for title in found:
        rest = rest.replace(title.name, "")
    if _MARKS.search(rest):  # seldom, which spares linking the turn again
        names = (name for name, _, _ in _outside(turn.text, catalog))
        found += [Title(name, None) for name in names if doubtful or name.endswith(")")]
    return list(dict.fromkeys(found))


def first_named(
    turns: Sequence[Turn], catalog: Catalog, speaker: str | None = None
) -> dict[Title, int]:
    """The turn in which each title first comes up, from one speaker or from any."""
    first: dict[Title, int] = {}
    for number, turn in enumerate(turns):
        if speaker in (None, turn.speaker):
            for title in titles(turn, catalog):
                if title.item or not any(same(title, known) for known in first):
                    first.setdefault(title, number)
    return first


def bare(title: Title) -> str:
    """The name without its year."""
    return title.name.rpartition(" (")[0] or title.name


def same(one: Title, other: Title) -> bool:
    if one.item and other.item:
        return one.item == other.item
    return bare(one).casefold() == bare(other).casefold()


def overlooked(
    name: str, turns: Sequence[Turn], catalog: Catalog, speaker: str | None = None
) -> tuple[Title, int] | None:
    """A title that a model read where code saw none, if some turn really holds it."""
    written = Title(name, None)
    words = bare(written)
    holding = [
        number
        for number, turn in enumerate(turns)
        if speaker in (None, turn.speaker) and contains(turn.text, words)
    ]
    if not holding:
        return None
    item = catalog.resolve(name)
    # Capitals tell the film "Up" from an earlier "what's up".
    first = min(holding, key=lambda number: words not in turns[number].text)
    return Title(item.name, item.id) if item else written, first


def masked(text: str, catalog: Catalog, title: Title | None = None) -> str:
    """The text with `title` as THIS and every other title as OTHER."""
    places = [(s.start, s.end, Title(s.item.name, s.item.id)) for s in catalog.spans(text)]
    places += [(start, end, Title(name, None)) for name, start, end in _outside(text, catalog)]
    for start, end, found in sorted(places, key=lambda place: -place[0]):
        mask = THIS if title and same(found, title) else OTHER
        text = text[:start].rstrip('"“*') + mask + text[end:].lstrip('"”*')
    if title and not title.item:
        text = text.replace(bare(title), THIS)
    return text


def naming(title: Title, number: int, turn: Turn, catalog: Catalog) -> list[Excerpt]:
    """The sentences of a turn that name the title, each with what follows about no other."""
    excerpts: list[Excerpt] = []
    follows = False
    for sentence in sentences(turn.text):
        shown = masked(sentence, catalog, title)
        if shown != masked(sentence, catalog):
            excerpts.append(Excerpt(number, sentence, shown))
            follows = True
        elif follows and shown == sentence:
            _, quote, before = excerpts.pop()
            excerpts.append(Excerpt(number, f"{quote} {sentence}", f"{before} {shown}"))
            follows = False
        else:
            follows = False
    return excerpts


def untitled(turns: Sequence[Turn], speaker: str, catalog: Catalog) -> Iterator[Excerpt]:
    """Each of the speaker's turns, with its titles masked."""
    for number, text, _ in turns_of(turns, speaker):
        yield Excerpt(number, text, masked(text, catalog))


def remarks(
    title: Title, since: int, turns: Sequence[Turn], speaker: str, catalog: Catalog
) -> Iterator[Excerpt]:
    """What `speaker` says of a title that came up in turn `since`, the latest first.

    A reply to that turn which names none of its titles is taken to be about them all. If it asks
    something and the answer brings no other title, so is the next reply.
    """
    own = [number for number in range(since, len(turns)) if turns[number].speaker == speaker]
    for number in reversed(own):
        yield from naming(title, number, turns[number], catalog)
    offered = titles(turns[since], catalog)
    for number in own:
        turn = turns[number]
        between = (titles(other, catalog) for other in turns[own[0] + 1 : number])
        if any(found not in offered for named in between for found in named):
            return
        if not any(naming(t, number, turn, catalog) for t in (title, *offered)):
            yield Excerpt(number, turn.text, masked(turn.text, catalog))
        if not turn.text.rstrip().endswith("?"):
            return


@lru_cache(maxsize=4096)
def _outside(text: str, catalog: Catalog) -> tuple[tuple[str, int, int], ...]:
    marked = list(_MARKED.finditer(text))
    linked = catalog.spans(text) if marked else []
    return tuple(
        ((found[1] or found[3]) + (found[2] or found[4] or ""), found.start(), found.end())
        for found in marked
        if not any(span.start < found.end() and found.start() < span.end for span in linked)
    )
