"""The items that can be recommended, and which of them a text names."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property

from siminter.core.history import Item
from siminter.core.linking import Linker, Span
from siminter.core.progress import log

__all__ = ["Catalog", "Span", "percentiles"]


class Catalog:
    def __init__(
        self,
        items: Iterable[Item],
        aliases: Mapping[str, str] | None = None,
        other_titles: Mapping[str, Sequence[str]] | None = None,
    ) -> None:
        """`aliases` maps an item's other ids to its own; `other_titles` is by item id."""
        self.other_titles = dict(other_titles or {})
        self.items = tuple(items)
        self.index = {item.id: position for position, item in enumerate(self.items)}
        self.aliases = dict(aliases or {})

    def __getitem__(self, id: str) -> Item:
        return self.items[self.index[self.aliases.get(id, id)]]

    def __contains__(self, id: object) -> bool:
        return id in self.index or id in self.aliases

    def __iter__(self) -> Iterator[Item]:
        return iter(self.items)

    def __len__(self) -> int:
        return len(self.items)

    def link(self, text: str) -> tuple[str, ...]:
        """The ids of the items that free text names, each once, in order of mention."""
        return tuple({span.item.id: None for span in self._linker.spans(text)})

    def spans(self, text: str) -> list[Span]:
        """Every mention. A span covers the title and, in "Up (2009)", its year."""
        return self._linker.spans(text)

    def resolve(self, title: str) -> Item | None:
        """The item for text that is known to be one title, forgiving its case and typos."""
        return self._linker.resolve(title)

    @cached_property
    def genres(self) -> frozenset[str]:
        """In lower case."""
        return frozenset(genre.casefold() for item in self.items for genre in item.genres)

    @cached_property
    def _linker(self) -> Linker:
        if len(self) > 50_000:
            log.info(f"Indexing {len(self):,} titles.")
        return Linker(self.items, self.other_titles)


def percentiles(popularity: Mapping[str, int]) -> dict[str, float]:
    """By id, the share of the catalog that is less popular than each item; ties count half."""
    ranks, below = {}, 0
    for level, count in sorted(Counter(popularity.values()).items()):
        ranks[level] = (below + count / 2) / len(popularity)
        below += count
    return {item: ranks[level] for item, level in popularity.items()}
