"""What a recommender under test implements, and all that it may see."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from siminter.core.history import Item
from siminter.core.options import Options
from siminter.discovery.features import Features

Positions = NDArray[np.intp]  # of users in the simulation, or of items in the catalog
Values = NDArray[np.float32]


class Verdicts(NamedTuple):
    """Columns with a row for each user and item."""

    user: Positions
    item: Positions
    value: Values  # the real rating, in [0, 1]; NaN if the user never rated the item
    liked: NDArray[np.bool_]

    def where(self, rows: NDArray[Any]) -> Self:
        return type(self)(*(column[rows] for column in self))

    @property
    def rated(self) -> Self:
        return self.where(~np.isnan(self.value))


class Profiles:
    """Every user's profile as far as it has been discovered. It has no link to the real ones."""

    def __init__(self, users: int, items: Sequence[Item], features: Features) -> None:
        self.users, self.items, self.features = users, items, features
        self.day = 0
        self.joined = np.full(users, -1)  # the day of each user's arrival; -1 until then
        nobody = np.empty(0, np.intp)
        self.known = Verdicts(nobody, nobody, np.empty(0, np.float32), np.empty(0, bool))
        # Users x items, NaN where nothing is known. An item's column is contiguous.
        self.ratings = np.full((users, len(items)), np.nan, np.float32, order="F")
        self._by_item: sparse.csr_array | None = None

    def add(self, verdicts: Verdicts) -> None:
        columns: Iterable[tuple[Any, Any]] = zip(self.known, verdicts, strict=True)
        self.known = Verdicts._make(np.append(old, new) for old, new in columns)
        self.ratings[verdicts.user, verdicts.item] = verdicts.value
        self._by_item = None

    @property
    def by_item(self) -> sparse.csr_array:
        """The known ratings as a sparse items x users matrix, whose stored zeros are ratings."""
        if self._by_item is None:
            user, item, value, _ = self.known
            self._by_item = sparse.csr_array((value, (item, user)), (len(self.items), self.users))
        return self._by_item


class Recommender(ABC):
    """Only `score` is required. The procedure picks the offers, and never repeats one."""

    class Options(Options):
        pass

    def __init__(self, options: Any, profiles: Profiles, rng: np.random.Generator) -> None:
        self.options, self.profiles, self.rng = options, profiles, rng

    @abstractmethod
    def score(self, users: Positions, items: Positions) -> ArrayLike:
        """A users x items array, or one row for all. The best items above 0 are offered."""

    def sources(self, users: Positions, items: Positions) -> Sequence[ArrayLike]:
        """Several such arrays, which take turns to fill a user's offers of the day."""
        return [self.score(users, items)]

    def begin_day(self, initial: Verdicts) -> None:  # noqa: B027
        """Called each morning, with the initial profiles of the users who have just joined."""

    def learn(self, outcomes: Verdicts) -> None:  # noqa: B027
        """Called with the day's first offer to each user, then with the second, and so on."""

    def counts(self) -> Mapping[str, ArrayLike]:
        """Further measures for the report, with one value for each user."""
        return {}

    @classmethod
    def simplest(cls, options: Any) -> tuple[type["Recommender"], Any]:
        """A recommender and options that give exactly the same results, to run in its place."""
        return cls, options
