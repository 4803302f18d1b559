"""One id for a film that ReDial lists twice, as it does with and without the year."""

from collections import defaultdict
from collections.abc import Sequence

from rapidfuzz import fuzz

from siminter.core.catalog import Catalog
from siminter.core.history import Item
from siminter.core.titles import numbers, title_key


def merged_catalog(items: Sequence[Item]) -> Catalog:
    """Each duplicate becomes an alias of the dated, most mentioned entry, and adds its mentions.

    The IMDb ids were found by searching for titles, and often join a film to its remake or to a
    stranger. So they merge entries only where title and year agree too, and otherwise the facts
    stay with the best-known claimant.
    """
    kept: dict[str, Item] = {}
    aliases: dict[str, str] = {}
    by_title: dict[str, list[Item]] = defaultdict(list)
    by_imdb: dict[str | None, Item] = {}
    for item in sorted(items, key=lambda item: (not item.year, -item.popularity, item.id)):
        key, twin = title_key(item.title), by_imdb.get(item.imdb)
        same = [twin] if twin and _alike(item, twin) else by_title[key]
        if match := next((other for other in same if item.year in (None, other.year)), None):
            aliases[item.id] = match.id
            total = kept[match.id].popularity + item.popularity
            kept[match.id] = kept[match.id].model_copy(update={"popularity": total})
            continue
        if twin:
            item = Item(id=item.id, title=item.title, year=item.year, popularity=item.popularity)
        elif item.imdb:
            by_imdb[item.imdb] = item
        kept[item.id] = item
        by_title[key].append(item)
    return Catalog((kept[item.id] for item in items if item.id in kept), aliases)


def _alike(item: Item, other: Item) -> bool:
    """ "Slapshot" and "Slap Shot", or "Anchorman" and "Anchorman: The Legend of Ron Burgundy"."""
    key, whole = title_key(item.title), title_key(other.title)
    close = key in map(title_key, other.title.split(": ")) or fuzz.ratio(key, whole) >= 90
    return close and item.year in (None, other.year) and numbers(item.title) == numbers(other.title)
