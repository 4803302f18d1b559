"""What a simulation measures for each user. A ratio with nothing to count is NaN."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from siminter.discovery.features import Features
from siminter.discovery.recommender import Verdicts

Measures = dict[str, NDArray[np.float64]]

METRICS = {
    "precision": "successes over judged offers, which are those that the user really rated",
    "precision_all": "successes over all offers",
    "unrated_share": "offers that the user never rated, over all offers",
    "recall": "successes over the liked items that were left to discover",
    "f_measure": "the harmonic mean of precision and recall",
    "fallout": "failures over the items that were left to discover and are not liked",
    "diversity": "1 minus the mean similarity of two offers",
    "offers": "items offered",
    "cases": "the size of the case base",
    "friends": "the size of the contact list",
    "held_out_accuracy": "held-out items that would be offered if liked, and withheld if not",
    "held_out_balanced_accuracy": "the mean of that accuracy on liked items and on the others",
}


def ratio(part: NDArray[Any], whole: NDArray[Any]) -> NDArray[Any]:
    """Where the whole is 0 so is the part, and 0 / 0 is NaN."""
    with np.errstate(invalid="ignore"):
        return np.divide(part, whole)  # type: ignore[no-any-return]


class Tally:
    """Running counts of each user's offers."""

    def __init__(self, hidden: Verdicts, users: int, features: Features) -> None:
        self.features = features
        self.relevant = np.bincount(hidden.user[hidden.liked], minlength=users)
        self.irrelevant = np.bincount(hidden.user[~hidden.liked], minlength=users)
        self.offers, self.judged, self.successes = np.zeros((3, users))
        # For diversity: offers with attributes, their similarity to each kind, and to each other.
        self._described, self._alike = np.zeros((2, users))
        self._nearness = np.zeros((users, len(features.tags)), np.float32)

    def add(self, outcomes: Verdicts) -> None:
        """Count at most one offer to each user."""
        users, kinds = outcomes.user, self.features.kind[outcomes.item]
        self.offers[users] += 1
        self.judged[users] += ~np.isnan(outcomes.value)
        self.successes[users] += outcomes.liked
        self._described[users] += self.features.similarity[kinds, kinds] > 0
        self._alike[users] += self._nearness[users, kinds]
        self._nearness[users] += self.features.similarity[kinds]

    def measures(self) -> Measures:
        pairs = self._described * (self._described - 1) / 2
        return {
            "precision": ratio(self.successes, self.judged),
            "precision_all": ratio(self.successes, self.offers),
            "unrated_share": ratio(self.offers - self.judged, self.offers),
            "recall": ratio(self.successes, self.relevant),
            "f_measure": ratio(2 * self.successes, self.judged + self.relevant),
            "fallout": ratio(self.judged - self.successes, self.irrelevant),
            "diversity": (1 - ratio(self._alike, pairs)).clip(0),
            "offers": self.offers,
        }


def held_out_measures(held_out: Verdicts, predicted: NDArray[np.bool_], users: int) -> Measures:
    """How often "would be offered" agrees with "is liked"."""

    def accuracy(rows: NDArray[np.bool_]) -> NDArray[np.float64]:
        right = np.bincount(held_out.user[rows], (predicted == held_out.liked)[rows], users)
        return ratio(right, np.bincount(held_out.user[rows], minlength=users))

    return {
        "held_out_accuracy": accuracy(np.ones_like(predicted)),
        "held_out_balanced_accuracy": (accuracy(held_out.liked) + accuracy(~held_out.liked)) / 2,
    }
