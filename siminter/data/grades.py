"""A table of graded ratings, with its items, as a catalog and histories."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from siminter.core.catalog import Catalog
from siminter.core.errors import InputError
from siminter.core.history import Item
from siminter.data.cache import cached
from siminter.data.dataset import Histories
from siminter.data.ratings import DISLIKED, LIKED, NEITHER, Ratings
from siminter.data.table import Parser, Row, Table, parse_number

VERSION = 1  # of the cached columns: raise it when the same files would give other ones


class Scale(NamedTuple):
    low: float
    high: float
    liked: float  # this grade and above
    disliked: float  # this grade and below


class Columns(NamedTuple):
    user: str
    item: str
    rating: str
    time: str | None = None  # without one, the order of the rows is the order in time


def read_grades(
    table: Table,
    columns: Columns,
    scale: Scale,
    items: Sequence[Item],
    key: str,
    other_titles: Mapping[str, Sequence[str]] | None = None,
) -> tuple[Catalog, Histories]:
    """Each item's popularity is its number of ratings. `key` stands for all the other arguments."""
    arrays = cached(f"ratings-{VERSION}-{key}", partial(_parse, table, columns, scale, items))
    ratings = Ratings(tuple(map(str, arrays.pop("users"))), **arrays)
    counts = np.bincount(ratings.item, minlength=len(items)).tolist()
    counted = (i.model_copy(update={"popularity": n}) for i, n in zip(items, counts, strict=True))
    catalog = Catalog(counted, other_titles=other_titles)
    return catalog, Histories(ratings, partial(ratings.history, catalog=catalog))


def item_rows(table: Table, id_column: str) -> Iterable[tuple[str, Row]]:
    """The rows of a table of items, with their ids."""
    lines: dict[str, int] = {}
    for row in table:
        id = row.required(id_column)
        if lines.setdefault(id, row.line) != row.line:
            raise row.error(f"{id_column} {id!r} is also on line {lines[id]}. Keep one of them.")
        yield id, row


def _parse(table: Table, columns: Columns, scale: Scale, items: Sequence[Item]) -> dict[str, Any]:
    users: dict[str, int] = {}
    positions = {item.id: position for position, item in enumerate(items)}

    def grade_of(cell: str) -> float:
        if not scale.low <= (grade := parse_number(cell)) <= scale.high:
            raise ValueError(
                f"is {cell}, outside the scale of {scale.low:g} to {scale.high:g}. Mend the "
                "rating, or the study's scale."
            )
        return grade

    def user_of(cell: str) -> int:
        if not cell:
            raise ValueError("is empty.")
        return users.setdefault(cell, len(users))

    def item_of(cell: str) -> int:
        if cell not in positions:
            raise ValueError(
                f"is {cell!r}, which is not in the table of items. Add it there; ids must match "
                "to the letter, leading zeros too."
            )
        return positions[cell]

    parsers: dict[str, Parser] = {
        columns.rating: grade_of,
        columns.user: user_of,
        columns.item: item_of,
    }
    if columns.time:
        parsers[columns.time] = _time
    grade, user, item, *time = table.arrays(parsers, plain=columns.time)
    if not users:
        raise InputError(f"{table.file} has no ratings below its header. Check the file.")
    # Complex numbers sort by one part and then the other, several times faster than lexsort.
    order = np.argsort(user + 1j * time.pop() if time else user, kind="stable")
    # Of a user's several ratings of one item, the latest stays.
    pairs = (user * len(items) + item)[order]
    by_pair = np.argsort(pairs, kind="stable")
    order = np.delete(order, by_pair[:-1][np.diff(pairs[by_pair]) == 0])
    grade = grade[order]
    liked = np.full(len(order), NEITHER, np.int8)
    liked[grade >= scale.liked], liked[grade <= scale.disliked] = LIKED, DISLIKED
    return {
        "users": list(users),
        "user": user.astype(np.int32)[order],
        "item": item.astype(np.int32)[order],
        "value": ((grade - scale.low) / (scale.high - scale.low)).astype(np.float32),
        "liked": liked,
        "suggested": np.zeros(len(order), np.bool_),
    }


def _time(cell: str) -> float:
    with suppress(ValueError):
        return parse_number(cell)
    with suppress(ValueError):
        moment = datetime.fromisoformat(cell)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    raise ValueError(f"is {cell!r}. Write it as 2024-01-31, 2024-01-31 18:30 or a number.")
