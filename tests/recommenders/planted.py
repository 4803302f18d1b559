"""Small data with a known answer: a user keeps to one of three groups of items."""

import random
from functools import cache

from siminter.core.catalog import Catalog
from siminter.core.domain import Domain
from siminter.core.history import Dialogue, History, Item, Rating
from siminter.core.records import Turn
from siminter.data.dataset import Dataset

MOODS = ("cosy", "loud", "clever")  # only the users' words tie a mood to its group
CATALOG = Catalog(
    Item(
        id=str(number),
        title=f"Title {number}",
        year=2000,
        genres=(("Comedy", "Western")[number % 2],),
        facts={"star": ("Ada Vale",)} if number in (4, 23) else {},
    )
    for number in range(30)
)


def group(position):
    return position // 10


def user(text, *items):
    return Turn(speaker="user", text=text, items=tuple(map(str, items)))


def crs(*items):
    names = " or ".join(CATALOG[str(item)].name for item in items)
    return Turn(speaker="crs", text=f"Try {names}.", items=tuple(map(str, items)))


def dialogue(*turns, id="d", seeker="s", recommender="r", split="train"):
    return Dialogue(id=id, seeker=seeker, recommender=recommender, turns=turns, split=split)


def dataset(dialogues=(), likes=None, catalog=CATALOG):
    histories = {
        name: History(user=name, ratings=tuple(Rating(item=str(i), liked=True) for i in items))
        for name, items in (likes or {}).items()
    }
    return Dataset("planted", "", "key", catalog, Domain(), histories, tuple(dialogues))


def _taste(number, count):
    return random.Random(number).sample(range(number % 3 * 10, number % 3 * 10 + 10), count)


@cache
def spoken():
    def talk(number):
        first, second, third = _taste(number, 3)
        opening = user(f"Something {MOODS[number % 3]}, please.")
        turns = opening, crs(first), user(f"I liked Title {second} (2000).", second), crs(third)
        return dialogue(*turns, id=str(number), seeker=f"s{number}")

    return dataset(map(talk, range(120)))


@cache
def rated():
    return dataset(likes={f"u{number}": _taste(number, 4) for number in range(120)})
