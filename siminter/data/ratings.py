"""All of a data set's ratings as columns, for work on whole arrays."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from siminter.core.catalog import Catalog
from siminter.core.history import History, Rating

LIKED, DISLIKED, NEITHER = 1, 0, -1


@dataclass(frozen=True, eq=False)
class Ratings:
    """A row for each user and item with a verdict or a grade, sorted by user and then by time."""

    users: tuple[str, ...]
    user: NDArray[np.int32]  # a position in `users`
    item: NDArray[np.int32]  # a position in the catalog
    value: NDArray[np.float32]  # in [0, 1]; a like with no grade is 1, and a dislike 0
    liked: NDArray[np.int8]  # LIKED, DISLIKED or NEITHER (a middling grade)
    suggested: NDArray[np.bool_]

    def __len__(self) -> int:
        return len(self.user)

    def rows(self, user: str) -> slice:
        """Where one user's ratings are, in every column."""
        position = self.index[user]
        return slice(*self.starts[position : position + 2].tolist())

    @cached_property
    def index(self) -> dict[str, int]:
        return {user: position for position, user in enumerate(self.users)}

    @cached_property
    def starts(self) -> NDArray[np.intp]:
        """Each user's first row, and then the number of rows."""
        return np.searchsorted(self.user, np.arange(len(self.users) + 1, dtype=np.int32))

    @classmethod
    def of(cls, by_user: Mapping[str, Iterable[Rating]], catalog: Catalog) -> Self:
        rows = [
            (
                position,
                catalog.index[rating.item],
                rating.liked if rating.value is None else rating.value,
                NEITHER if rating.liked is None else rating.liked,
                rating.suggested,
            )
            for position, ratings in enumerate(by_user.values())
            for rating in ratings
            if rating.liked is not None or rating.value is not None
        ]
        table = np.array(rows, dtype="i4,i4,f4,i1,?")
        return cls(tuple(by_user), *(table[f"f{column}"].copy() for column in range(5)))

    def history(self, user: str, catalog: Catalog) -> History:
        """The history of someone whose grades are all that is known: they have tried each item."""
        rows = self.rows(user)
        columns = (self.item[rows].tolist(), self.value[rows].tolist(), self.liked[rows].tolist())
        ratings = (
            Rating(
                item=catalog.items[item].id,
                liked=None if liked == NEITHER else liked == LIKED,
                seen=True,
                value=round(value, 6),
            )
            for item, value, liked in zip(*columns, strict=True)
        )
        return History(user=user, ratings=tuple(ratings))
