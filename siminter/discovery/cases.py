"""Every user's case base, with forgetting. A reconstruction: the paper gives no formulas."""

import numpy as np
from scipy import sparse

from siminter.discovery.features import Features
from siminter.discovery.measures import ratio
from siminter.discovery.recommender import Positions, Values, Verdicts

# Values are compared to the nearest step, so that rounding errors never settle a tie.
STEPS = 1024
TIE = 0.5 / STEPS


class CaseBase:
    """A case is a rated item, with the user's interest in it and a drift that starts at 1."""

    def __init__(self, users: int, features: Features, nearness: float) -> None:
        self._kind_of = features.kind
        self._near = features.similarity * (features.similarity >= nearness - TIE)
        self.user, self.kind = np.empty((2, 0), np.intp)
        self.interest, self.drift = np.empty((2, 0))
        self._confidence = np.full((users, len(self._near)), np.nan, np.float32)
        self._stale = np.zeros(users, bool)

    def retain(self, verdicts: Verdicts) -> None:
        self.user = np.append(self.user, verdicts.user)
        self.kind = np.append(self.kind, self._kind_of[verdicts.item])
        self.interest = np.append(self.interest, verdicts.value)
        self.drift = np.append(self.drift, np.ones(len(verdicts.user)))
        self._stale[verdicts.user] = True

    def reinforce(self, successes: Verdicts, rate: float) -> None:
        """Raise the drift of the cases near each user's one successful item."""
        succeeded: Positions = np.full(len(self._stale), -1)
        succeeded[successes.user] = self._kind_of[successes.item]
        rows = np.flatnonzero(succeeded[self.user] >= 0)
        similarity = self._near[succeeded[self.user[rows]], self.kind[rows]]
        self.drift[rows] += rate * similarity * (1 - self.drift[rows])
        self._stale[successes.user] = True

    def forget(self, rate: float, floor: float) -> None:
        # Confidence is a weighted mean, so an even decay changes it only when a case goes.
        self.drift *= 1 - rate
        kept = self.drift >= floor - TIE
        self._stale[self.user[~kept]] = True
        self.user, self.kind = self.user[kept], self.kind[kept]
        self.interest, self.drift = self.interest[kept], self.drift[kept]

    @property
    def confidence(self) -> Values:
        """Users x kinds: the near cases' mean interest, by similarity x drift. NaN with none."""
        if len(users := np.flatnonzero(self._stale)):
            rows = np.flatnonzero(self._stale[self.user])
            places = (self._stale.cumsum()[self.user[rows]] - 1, self.kind[rows])
            interest, weight = (
                sparse.coo_array((part.astype(np.float32), places), (len(users), len(self._near)))
                @ self._near
                for part in (self.drift[rows] * self.interest[rows], self.drift[rows])
            )
            self._confidence[users] = ratio(interest, weight)
            self._stale[:] = False
        return self._confidence
