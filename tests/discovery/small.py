"""Small random populations, and simulations on them."""

from collections import defaultdict
from pathlib import Path

import numpy as np

from siminter.core.history import Item
from siminter.core.registry import load
from siminter.discovery.population import Population
from siminter.discovery.procedure import Simulation
from siminter.discovery.recommender import Verdicts

VARIANTS = ["cbf", "cbf_obf", "cf", "cf_prime", "cft"]
BUILT_INS = [*VARIANTS, "random", "popularity", "item_knn"]


def population(seed, users=8, items=24, grades=10):
    rng = np.random.default_rng(seed)
    genres = [tuple(name for name in "abcde" if rng.random() < 0.4) for _ in range(items)]
    catalog = [Item(id=f"i{at}", title=f"Item {at}", genres=genres[at]) for at in range(items)]
    user, item = np.nonzero(rng.random((users, items)) < rng.uniform(0.1, 0.9, (users, 1)))
    taste = rng.random(items)[item] + rng.normal(0.15, 0.2, len(item))
    value = (np.rint(taste.clip(0, 1) * (grades - 1)) / (grades - 1)).astype(np.float32)
    real = Verdicts(user, item, value, value > 0.75)
    return Population(tuple(f"u{at}" for at in range(users)), tuple(catalog), real)


def simulation(split, name, **options):
    """Options that the recommender lacks are left out."""
    cls = load(name, Path(), "recommender")
    own = {key: value for key, value in options.items() if key in cls.Options.model_fields}
    return Simulation(split, cls, cls.Options(**own))


def offers(rounds):
    """One day's offers, by user."""
    found = defaultdict(list)
    for outcomes in rounds:
        for user, item in zip(outcomes.user.tolist(), outcomes.item.tolist(), strict=True):
            found[user].append(item)
    return dict(found)


def history(simulation):
    return [offers(rounds) for rounds in simulation.days()]


def pairs(verdicts):
    return set(zip(verdicts.user.tolist(), verdicts.item.tolist(), strict=True))
