"""The real user profiles (RUP), and how a seed splits each of them for one simulation."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BeforeValidator, Field, PositiveInt, model_validator

from siminter.core.errors import InputError
from siminter.core.hashing import seed_from
from siminter.core.history import Item
from siminter.core.options import Options, StudyPath
from siminter.core.studyfile import Names, long_form
from siminter.data.dataset import Dataset
from siminter.data.ratings import LIKED
from siminter.data.table import Table
from siminter.discovery.recommender import Positions, Verdicts

Mask = NDArray[np.bool_]  # over the rows of `Population.real`

# Within these, one simulation takes under 2 GB.
MAX_USERS = 10_000
MAX_PAIRS = 150_000_000


@dataclass(frozen=True, eq=False)
class Population:
    users: tuple[str, ...]
    items: tuple[Item, ...]
    real: Verdicts  # sorted by user and then by time

    @classmethod
    def of(cls, dataset: Dataset, users: Sequence[str]) -> Self:
        ratings, items = dataset.ratings, dataset.catalog.items
        if len(users) > (most := min(MAX_USERS, MAX_PAIRS // len(items))):
            raise InputError(
                f"users: {len(users):,} are selected, and the limit with {len(items):,} items is "
                f"{most:,}. Set users.sample."
            )
        spans = [ratings.rows(user) for user in users]
        rows = np.concatenate([np.arange(span.start, span.stop) for span in spans])
        real = Verdicts(
            np.repeat(np.arange(len(users)), [span.stop - span.start for span in spans]),
            ratings.item[rows].astype(np.intp),
            ratings.value[rows],
            ratings.liked[rows] == LIKED,
        )
        # An item's popularity counts ratings that have not been discovered.
        blind = tuple(item.model_copy(update={"popularity": 0}) for item in items)
        return cls(tuple(users), blind, real)

    def count(self, rows: Mask) -> Positions:
        """How many of these rows each user has."""
        return np.bincount(self.real.user[rows], minlength=len(self.users))

    def rank(self, *keys: NDArray[Any]) -> Positions:
        """Each row's place among its user's rows, when they are sorted by the keys."""
        user = self.real.user
        ranks = np.empty_like(user)
        ranks[np.lexsort((*keys[::-1], user))] = np.arange(len(user)) - user.searchsorted(user)
        return ranks


class Initial(Options):
    """How the initial profile (UP) is taken from the real one."""

    type: Literal["training_set", "stereotype", "given", "empty"] = "training_set"
    size: PositiveInt = 10
    """Ratings in a training set or a stereotype, and never more than half of the user's."""
    order: Literal["random", "earliest"] = "random"
    """Which ratings a training set takes."""
    path: StudyPath | None = None
    """For `given`: a table with the columns `user` and `item`."""

    @model_validator(mode="after")
    def _path_is_for_given(self) -> Self:
        if (self.type == "given") != (self.path is not None):
            raise ValueError("`type: given` and `path`, a table of user and item, go together")
        return self

    def choose(self, people: Population, usable: Mask, rng: np.random.Generator) -> Mask:
        if self.type == "empty":
            return np.zeros_like(usable)
        if self.path:
            return usable & _given(people, Table(self.path, ["user", "item"]))
        keys = [rng.random(len(usable)) if self.order == "random" else np.arange(len(usable))]
        if self.type == "stereotype":
            keys.insert(0, -_typicality(people, usable))
        sizes = np.minimum(self.size, people.count(usable) // 2)
        return people.rank(~usable, *keys) < sizes[people.real.user]


def _given(people: Population, table: Table) -> Mask:
    """The file names the items, and the ratings stay the real ones."""
    pairs = zip(people.real.user.tolist(), people.real.item.tolist(), strict=True)
    rows = {(people.users[u], people.items[i].id): row for row, (u, i) in enumerate(pairs)}
    users, chosen = set(people.users), np.zeros(len(rows), bool)
    for line in table:
        user, item = line.required("user"), line.required("item")
        if (user, item) in rows:
            chosen[rows[user, item]] = True
        elif user in users:
            raise line.error(f"user '{user}' has not rated item '{item}'. Delete the row.")
    if not chosen.any():
        raise InputError(f"{table.file} names none of the study's users. Check its user ids.")
    return chosen


def _typicality(people: Population, usable: Mask) -> Positions:
    """How many users of its user's stereotype, their most rated genre, rated each row's item."""
    genres = sorted({genre for item in people.items for genre in item.genres})
    stereotype, most = np.zeros((2, len(people.users)), np.intp)
    for place, genre in enumerate(genres):
        has = np.array([genre in item.genres for item in people.items])
        counts = people.count(usable & has[people.real.item])
        stereotype[counts > most] = place
        most = np.maximum(most, counts)
    cell = stereotype[people.real.user] * len(people.items) + people.real.item
    _, group = np.unique(cell, return_inverse=True)
    return np.bincount(group[usable], minlength=len(group))[group]


class Procedure(Options):
    """The settings of a simulation that are the same for every recommender."""

    days: int = Field(100, ge=1, le=10_000)
    per_day: int = Field(2, ge=1, le=1_000)
    """The most offers that a user gets in a day."""
    arrival_days: PositiveInt = 1
    """Users join at an even rate over this many days."""
    candidates: Literal["all", "rated"] = "all"
    """With `rated`, only items that the user rated are offered, as in a complete questionnaire."""
    initial: Annotated[Initial, BeforeValidator(long_form)] = Initial()
    folds: int | None = Field(None, ge=2, le=100)
    """Cross-validate: one simulation for each fold, with that part of every real profile hidden."""
    attributes: Names | None = Field(None, min_length=1)
    """What makes items alike: `genres`, `decade` or facts. By default, genres and categories."""

    @model_validator(mode="after")
    def _everyone_arrives(self) -> Self:
        if self.arrival_days > self.days:
            raise ValueError(
                f"arrival_days ({self.arrival_days}) is more than days ({self.days}), so some "
                "users would never join. Lower it"
            )
        return self


class Split:
    """All that a seed fixes before any recommender runs, so that recommenders are paired."""

    def __init__(self, people: Population, procedure: Procedure, seed: int, fold: int = 0) -> None:
        self.people, self.procedure, self.seed = people, procedure, seed
        users, rows = len(people.users), len(people.real.user)
        held_out = np.zeros(rows, bool)
        if procedure.folds:
            rng = self.rng("folds")
            first = rng.integers(procedure.folds, size=users)[people.real.user]
            held_out = (people.rank(rng.random(rows)) + first) % procedure.folds == fold
        initial = procedure.initial.choose(people, ~held_out, self.rng("initial"))
        self.initial, self.held_out = people.real.where(initial), people.real.where(held_out)
        # To the simulation, a held-out item is one that the user never rated.
        self.hidden = people.real.where(~initial & ~held_out)
        self.arrival = self.rng("arrival").permutation(users) * procedure.arrival_days // users

    def rng(self, *purpose: object) -> np.random.Generator:
        return np.random.default_rng(seed_from(self.seed, *purpose))

    def candidates(self, user: int) -> Positions:
        """What the user may be offered, in their own random order, which settles equal scores."""
        if self.procedure.candidates == "rated":
            items = np.sort(items_of(self.hidden, user))
        else:
            items = np.delete(np.arange(len(self.people.items)), items_of(self.initial, user))
        return self.rng("order", user).permutation(items)


def items_of(verdicts: Verdicts, user: int) -> Positions:
    """One user's items, from rows that are sorted by user."""
    return verdicts.item[slice(*verdicts.user.searchsorted([user, user + 1]))]
