"""Which of a data set's people a study simulates."""

from collections import Counter
from typing import Annotated
from unicodedata import normalize

import numpy as np
from pydantic import AfterValidator, Field, PositiveInt

from siminter.core.errors import InputError
from siminter.core.hashing import seed_from
from siminter.core.options import Options
from siminter.data.dataset import Dataset
from siminter.data.ratings import NEITHER

_Id = Annotated[str, AfterValidator(lambda id: normalize("NFC", id))]  # as tables are read


class UserOptions(Options):
    sample: PositiveInt | None = None
    """How many users to draw. The default is all who are eligible."""
    ids: tuple[_Id, ...] | None = Field(None, min_length=1)
    """These users, in this order. With `sample`, the first so many of them."""
    min_ratings: int = Field(5, ge=0)
    """A user is eligible with this many likes and dislikes."""


def select_users(dataset: Dataset, options: UserOptions, seed: int) -> list[str]:
    """The users in a seeded order, so that a smaller sample is a prefix of a larger one."""
    ratings, least = dataset.ratings, options.min_ratings
    counts = np.bincount(ratings.user[ratings.liked != NEITHER], minlength=len(ratings.users))
    if options.ids:
        for user, times in Counter(options.ids).items():
            if times > 1:
                raise InputError(f"users.ids: '{user}' is listed {times} times. List it once.")
            if user not in ratings.index:
                known = ", ".join(ratings.users[:3])
                raise InputError(
                    f"users.ids: {dataset.name} has no user '{user}'. Its ids look like: {known}."
                )
            if (count := counts[ratings.index[user]]) < least:
                raise InputError(
                    f"users.ids: '{user}' has {count} likes and dislikes, and users.min_ratings "
                    f"is {least}. Leave the user out, or lower it."
                )
        users, have = list(options.ids), f"users.ids lists {len(options.ids)}"
    else:
        eligible = (ratings.users[position] for position in np.flatnonzero(counts >= least))
        users = sorted(eligible, key=lambda user: seed_from("users", seed, user))
        have = f"{dataset.name} has {len(users)} users with {least} or more likes and dislikes"
    if not users:
        raise InputError(f"users: {have}. Lower users.min_ratings.")
    if options.sample and options.sample > len(users):
        raise InputError(f"users.sample is {options.sample}, but {have}. Ask for fewer.")
    return users[: options.sample]
