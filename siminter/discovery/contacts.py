"""Contact lists: finding friends, asking them, and adapting trust. A reconstruction."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from siminter.discovery.cases import TIE
from siminter.discovery.measures import ratio
from siminter.discovery.recommender import Positions, Profiles, Values, Verdicts


class Contacts:
    def __init__(self, profiles: Profiles, threshold: float) -> None:
        self.profiles, self.threshold = profiles, threshold
        # Row u holds u's trust in each friend, and 0 for everyone else.
        self.trust = np.zeros((profiles.users, profiles.users), np.float32)

    def agreement(self, user: int, least: int, estimates: Values | None = None) -> Values:
        """1 - the mean absolute difference from each other user, over the items this one knows.

        Playing agents answer from `estimates` (kinds x users) where they do not know an item. In a
        direct comparison they do not answer. Fewer than `least` answers make no friend.
        """
        known = self.profiles.known
        own = known.where(np.flatnonzero(known.user == user))
        answers = self.profiles.ratings.T[own.item]
        if estimates is not None:
            # The rating, or else the estimate. np.where would take several times as long.
            guesses = estimates[self.profiles.features.kind[own.item]]
            guesses *= np.isnan(answers)
            np.fmax(answers, guesses, out=answers)
        answers -= own.value[:, None]
        gaps = np.abs(answers, out=answers)
        answered = (gaps >= 0).sum(axis=0, dtype=np.int32)
        answered[user] = 0
        total = np.fmax(gaps, 0, out=gaps).sum(axis=0)
        return self._befriend((1 - total / answered.clip(1)) * (answered >= least))

    def adapt(self, outcomes: Verdicts, phi: float) -> None:
        """Move trust toward each friend's agreement on one item, if the friend knows the item."""
        trust = self.trust[outcomes.user]
        agreed = 1 - np.abs(self.profiles.ratings.T[outcomes.item] - outcomes.value[:, None])
        heard = np.flatnonzero((trust > 0) & (agreed >= 0))
        moved = phi * trust.take(heard) + (1 - phi) * agreed.take(heard)
        trust.put(heard, self._befriend(moved))
        self.trust[outcomes.user] = trust

    def _befriend(self, trust: Values) -> Values:
        return trust * (trust > self.threshold + TIE)

    def opinions(self, users: Positions, ratings: sparse.csr_array) -> Values:
        """Users x items: the trust-weighted mean of friends' ratings. NaN if no friend has one."""
        everyone = np.ones(ratings.nnz, bool)
        return ratio(self.sums(users, ratings, ratings.data), self.sums(users, ratings, everyone))

    def sums(self, users: Positions, ratings: sparse.csr_array, values: NDArray[Any]) -> Values:
        """Users x items: the trust-weighted sum of a value for each rating in items x users."""
        matrix = sparse.csr_array(
            (values.astype(np.float32), ratings.indices, ratings.indptr), ratings.shape
        )
        found: Values = (matrix @ self.trust[users].T).T.copy()
        return found
