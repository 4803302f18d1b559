"""The five filtering methods of the paper's Figure 4. A reconstruction: it gives no formulas."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field, PositiveInt, model_validator
from scipy import sparse

from siminter.discovery.cases import STEPS, TIE, CaseBase
from siminter.discovery.contacts import Contacts
from siminter.discovery.recommender import Positions, Profiles, Recommender, Values, Verdicts


class CBF(Recommender):
    """The case-based, content-based filter."""

    class Options(Recommender.Options):
        upper: float = Field(0.7, ge=0, le=1)
        """An item is recommended above this confidence."""
        nearness: float = Field(0.6, gt=0, le=1)
        """A case is near an item from this similarity up."""
        forgetting: float = Field(0.02, ge=0, lt=1)
        """The share of its drift that a case loses each day. At 0 nothing is forgotten."""
        reinforcement: float = Field(0.5, ge=0, le=1)
        """The share of lost drift that a case regains when an identical item succeeds."""
        floor: float = Field(0.3, ge=0.01, le=1)
        """A case is deleted below this drift."""

    def __init__(self, options: Any, profiles: Profiles, rng: np.random.Generator) -> None:
        super().__init__(options, profiles, rng)
        self.cases = CaseBase(profiles.users, profiles.features, options.nearness)

    def begin_day(self, initial: Verdicts) -> None:
        self.cases.forget(self.options.forgetting, self.options.floor)
        self.cases.retain(initial)

    def learn(self, outcomes: Verdicts) -> None:
        self.cases.reinforce(outcomes.where(outcomes.liked), self.options.reinforcement)
        self.cases.retain(outcomes.rated)

    def margin(self, interest: Values) -> Values:
        """How many steps above the upper threshold; NaN stays NaN."""
        return np.rint((interest - self.options.upper) * STEPS)  # type: ignore[no-any-return]

    def score(self, users: Positions, items: Positions) -> Values:
        margin = self.margin(self.cases.confidence[users])
        # With nothing to recommend from, try what is unknown, or an empty profile would stay so.
        exploring = ~(margin > 0).any(axis=1, keepdims=True)
        margin = np.where(np.isnan(margin), exploring * np.float32(0.5), margin)
        return margin.take(self.profiles.features.kind[items], axis=1)

    def counts(self) -> Mapping[str, ArrayLike]:
        users = self.profiles.users
        return {"cases": np.bincount(self.cases.user, minlength=users), "friends": np.zeros(users)}


class OBF(CBF):
    """CBF+OBF: friends' opinions settle the items that the case base is in doubt about."""

    class Options(CBF.Options):
        lower: float = Field(0.3, ge=0, le=1)
        """An item is dropped below this confidence. From here to `upper`, it is doubtful."""
        threshold: float = Field(0.7, ge=0, le=1)
        """A friend is trusted strictly more than this."""
        contacts: Literal["playing_agents", "direct"] = "playing_agents"
        """How friends are found."""
        search_every: PositiveInt = 10
        """Days between a user's searches for new friends, from the day of joining."""
        min_answers: PositiveInt = 2
        """The fewest items on which two users can be found to agree."""
        phi: float = Field(0.9, ge=0, le=1)
        """The weight of earlier trust in an update. At 1 trust does not adapt."""

        @model_validator(mode="after")
        def _ordered(self) -> Self:
            if self.lower > self.upper:
                raise ValueError(f"lower ({self.lower}) should not be above upper ({self.upper})")
            return self

    def __init__(self, options: Any, profiles: Profiles, rng: np.random.Generator) -> None:
        super().__init__(options, profiles, rng)
        self.friends = Contacts(profiles, options.threshold)

    @classmethod
    def simplest(cls, options: Any) -> tuple[type[Recommender], Any]:
        # Trust is at most 1, so nobody has a friend. A subclass may not work that way.
        if options.threshold == 1 and cls.__module__ == __name__:
            return CBF, CBF.Options(**options.model_dump(include=set(CBF.Options.model_fields)))
        return cls, options

    def searching(self) -> list[int]:
        joined = self.profiles.joined
        due = (joined >= 0) & ((self.profiles.day - joined) % self.options.search_every == 0)
        return [*np.flatnonzero(due)]

    def begin_day(self, initial: Verdicts) -> None:
        super().begin_day(initial)
        playing = self.options.contacts == "playing_agents"
        estimates = self.cases.confidence.T.copy() if playing else None
        for user in self.searching():
            found = self.friends.agreement(user, self.options.min_answers, estimates)
            earned = self.friends.trust[user]
            np.copyto(earned, found, where=earned == 0)  # a friend keeps the trust earned so far

    def learn(self, outcomes: Verdicts) -> None:
        super().learn(outcomes)
        self.friends.adapt(outcomes.rated, self.options.phi)

    def score(self, users: Positions, items: Positions) -> Values:
        return self.consult(users, items)[0]

    def consult(
        self, users: Positions, items: Positions
    ) -> tuple[Values, Positions, sparse.csr_array, Values]:
        """The scores; the columns that anyone has rated; their ratings; the friends' margin."""
        by_item = self.profiles.by_item
        rated = np.flatnonzero(np.diff(by_item.indptr)[items])
        ratings = by_item[items[rated]]
        opinion = self.margin(self.friends.opinions(users, ratings))
        confidence = self.cases.confidence[users]
        settled = (self.margin(confidence) > 0) | (confidence < self.options.lower - TIE)
        doubtful = ~settled.take(self.profiles.features.kind[items[rated]], axis=1)
        scores = super().score(users, items)
        heard = doubtful & ~np.isnan(opinion)
        scores[:, rated] = heard * np.fmax(opinion, 0) + ~heard * scores.take(rated, axis=1)
        return scores, rated, ratings, opinion

    def counts(self) -> Mapping[str, ArrayLike]:
        return {**super().counts(), "friends": np.count_nonzero(self.friends.trust > 0, axis=1)}


class CFT(OBF):
    """CBF+OBF+CFT: every other offer is a favourite of trusted friends, vetted by OBF."""

    class Options(OBF.Options):
        favourite: float = Field(0.85, ge=0, le=1)
        """An item is a favourite from this rating up."""

    vetted: ClassVar[bool] = True

    @property
    def advisers(self) -> Contacts:
        return self.friends

    def sources(self, users: Positions, items: Positions) -> Sequence[Values]:
        scores, rated, ratings, opinion = self.consult(users, items)
        votes = self.advisers.sums(users, ratings, ratings.data >= self.options.favourite - TIE)
        favourites = np.zeros_like(scores)
        favourites[:, rated] = np.rint(votes * STEPS) * (opinion > 0 if self.vetted else 1)
        return [favourites, scores]


class CFPrime(CFT):
    """CBF+OBF+CF': favourites come from neighbours, found by direct comparison of profiles."""

    def __init__(self, options: Any, profiles: Profiles, rng: np.random.Generator) -> None:
        super().__init__(options, profiles, rng)
        self.neighbours = Contacts(profiles, options.threshold)

    @property
    def advisers(self) -> Contacts:
        return self.neighbours

    def begin_day(self, initial: Verdicts) -> None:
        super().begin_day(initial)
        for user in self.searching():
            self.neighbours.trust[user] = self.neighbours.agreement(user, self.options.min_answers)


class CF(CFPrime):
    """CBF+OBF+CF: the neighbours' favourites are offered without vetting."""

    vetted = False
