"""The log of turns, filtered and searched.

Search is a scan of the run's text, held in memory in blocks. A full-text index would answer
sooner, but keeping one up to date costs more than all the rest of watching, and it would not
find part of a word.
"""

from array import array
from bisect import bisect
from collections.abc import Iterable, Iterator, Mapping
from itertools import accumulate, islice
from typing import NamedTuple, Self

from siminter.viewer.ledger import Ledger
from siminter.viewer.queries import Queries, Said

BLOCK = 1024
_END = b"\xff"  # never part of UTF-8, so no match runs from one turn into the next


class Filter(NamedTuple):
    """What to keep. An empty field keeps everything."""

    crs: str = ""
    condition: str = ""
    opening: str = ""
    user: str = ""
    outcome: str = ""
    flag: str = ""
    kind: str = ""
    cause: str = ""
    search: str = ""

    @classmethod
    def of(cls, values: Mapping[str, str]) -> Self:
        return cls(*(values.get(name, "") for name in cls._fields))


class Update(NamedTuple):
    turns: list[Said]
    afresh: bool  # they replace those given before


class _Block(NamedTuple):
    ids: "array[int]"
    units: "array[int]"
    starts: "array[int]"  # of each turn in `text`, and then its end
    text: bytes

    def matches(self, units: set[int], needle: bytes) -> list[int]:
        if units.isdisjoint(self.units):
            return []
        rows = self._holding(needle) if needle else range(len(self.ids))
        return [self.ids[row] for row in rows if self.units[row] in units]

    def _holding(self, needle: bytes) -> Iterator[int]:
        following = 0
        while (at := self.text.find(needle, self.starts[following])) >= 0:
            following = bisect(self.starts, at, following)
            yield following - 1


def _fold(text: str) -> bytes:
    return text.casefold().replace("’", "'").encode(errors="replace")


class Feed:
    def __init__(self, queries: Queries, ledger: Ledger) -> None:
        self._queries, self._ledger = queries, ledger
        self._planned = set(ledger.units)
        self._blocks: dict[int, _Block] = {}

    def units(self, keep: Filter) -> set[int]:
        """The units that pass a filter. The set may be the ledger's own, so do not change it."""
        tags = [tag for tag in keep._asdict().items() if tag[1] and tag[0] != "search"]
        first, *rest = [self._ledger.having(*tag) for tag in tags] or [self._planned]
        return first.intersection(*rest) if rest else first

    def warm(self) -> Iterator[None]:
        """Read the blocks that a search would need, one at each step."""
        last = self._queries.last_turn()
        for number in reversed(range((last + 1) // BLOCK)):
            if number not in self._blocks:
                self._block(number, last)
                yield

    def before(self, keep: Filter, stop: int, limit: int) -> list[Said]:
        """The last `limit` matching turns with an id under `stop`, oldest first."""
        last = self._queries.last_turn()
        numbers = range(min(stop - 1, last) // BLOCK, -1, -1)
        ids = (id_ for found in self._scan(keep, numbers, last) for id_ in reversed(found))
        return self._fetch((id_ for id_ in ids if id_ < stop), limit)

    def after(self, keep: Filter, start: int, limit: int) -> list[Said]:
        """The first `limit` matching turns with an id over `start`."""
        last = self._queries.last_turn()
        numbers = range(start // BLOCK, last // BLOCK + 1)
        ids = (id_ for found in self._scan(keep, numbers, last) for id_ in found)
        return self._fetch((id_ for id_ in ids if id_ > start), limit)

    def tail(self, keep: Filter, size: int) -> Iterator[Update]:
        """For ever: the newest `size` matching turns, and then at each step what has come since."""
        while True:
            last = self._queries.last_turn()
            follower = Follower(self, keep, last)
            yield Update(self.before(keep, last + 1, size), afresh=True)
            # A reader who has fallen far behind gets the newest again, not all that went by.
            while (last := self._queries.last_turn()) < follower.cursor + 4 * BLOCK:
                yield Update(self._queries.turns(follower.news(last + 1)[-size:]), afresh=False)

    def between(self, keep: Filter, start: int, stop: int) -> list[int]:
        """The ids of the matching turns in a short range, read from the folder."""
        return self._read(start, stop).matches(self.units(keep), _fold(keep.search))

    def of_units(self, keep: Filter, units: Iterable[int]) -> list[int]:
        """The ids of these units' turns that hold the filter's text."""
        ids, needle = self._queries.turn_ids(units), _fold(keep.search)
        return [t.id for t in self._queries.turns(ids) if needle in _fold(t.text)]

    def _scan(self, keep: Filter, numbers: range, last: int) -> Iterator[list[int]]:
        if units := self.units(keep):
            needle = _fold(keep.search)
            yield from (self._block(number, last).matches(units, needle) for number in numbers)

    def _fetch(self, ids: Iterator[int], limit: int) -> list[Said]:
        # A block still names the turns of a unit that has started again, and those are gone.
        turns: list[Said] = []
        while some := list(islice(ids, limit - len(turns))):
            turns += self._queries.turns(some)
        return sorted(turns)

    def _block(self, number: int, last: int) -> _Block:
        if number in self._blocks:
            return self._blocks[number]
        stop = (number + 1) * BLOCK
        block = self._read(stop - BLOCK, stop)
        if stop <= last + 1:  # else it is still filling
            self._blocks[number] = block
        return block

    def _read(self, start: int, stop: int) -> _Block:
        rows = self._queries.texts(start, stop)
        ids, units, texts = zip(*rows, strict=True) if rows else ((), (), ())
        folded = [_fold(text) + _END for text in texts]
        starts = array("q", accumulate(map(len, folded), initial=0))
        return _Block(array("q", ids), array("q", units), starts, b"".join(folded))


class Follower:
    """One reader's place in the log: each call of `news` gives what has come since the last."""

    def __init__(self, feed: Feed, keep: Filter, cursor: int) -> None:
        self._feed, self._keep, self.cursor = feed, keep, cursor
        # An outcome, flag or failure is known only after the unit's turns have gone by.
        self._late = bool(keep.outcome or keep.flag or keep.cause)
        self._known = set(feed.units(keep)) if self._late else set()

    def news(self, stop: int) -> list[int]:
        """The ids of the matching turns under `stop` that have not been given yet."""
        ids = self._feed.between(self._keep, self.cursor + 1, stop)
        if self._late:
            joined = self._feed.units(self._keep) - self._known
            self._known |= joined
            ids[:0] = [i for i in self._feed.of_units(self._keep, joined) if i <= self.cursor]
        self.cursor = stop - 1
        return ids
