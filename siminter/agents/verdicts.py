"""Grounding: code gives a user's verdict on an offer, from the real person's ratings."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from pydantic import Field

from siminter.agents.role import RoleOptions, Setting, Shared
from siminter.agents.seats import User
from siminter.agents.transcript import since_last
from siminter.core.history import Rating
from siminter.core.records import USER, Stance, Turn

if TYPE_CHECKING:
    from siminter.recommenders.predictor import Floats


class VerdictOptions(RoleOptions):
    reserved: float = Field(0.5, ge=0, lt=1)
    """The share of a user's ratings that serves for verdicts alone, and reaches no prompt."""
    unrated: Literal["predict", "reject"] = "predict"
    """What becomes of an item that the user has not rated. `reject` is Montaner's rule."""
    quantile: float | None = Field(None, gt=0, lt=1)
    """The share of the catalog that is predicted to be rejected. The default suits the data."""


class Predictions(Shared):
    """The predictor, with the scores of the users whose conversations are under way."""

    identity = 1  # raised when the predictor changes its results

    def __init__(self, setting: Setting) -> None:
        from siminter.recommenders.predictor import Predictor  # it imports scipy

        self._predictor = Predictor(setting.dataset)
        self._quantile = setting.options.quantile or self._predictor.weights.quantile
        self._others = lru_cache(maxsize=4)(self._predictor.others)
        self.margins = lru_cache(maxsize=256)(self._margins)

    def _margins(self, user: str, ratings: tuple[Rating, ...]) -> "Floats":
        """How far each item lies above the score from which this user accepts."""
        scores = self._predictor.scores(self._others(user), ratings)
        return scores - np.quantile(scores, self._quantile)


class Decided(User):
    """A user whose verdicts are looked up, or else predicted. A subclass words them."""

    shared: Predictions

    @classmethod
    def setup(cls, setting: Setting) -> Predictions:
        return Predictions(setting)

    @classmethod
    def reserved(cls, options: Any) -> float:
        return float(options.reserved)

    def stance(self, item: str) -> Stance:
        if rating := self._rated.get(item):
            return Stance(item=item, accepted=bool(rating.liked), source="looked_up")
        if self.options.unrated == "reject":
            return Stance(item=item, accepted=False, source="unrated", score=0)
        margin = float(self._margins[self.catalog.index[item]])
        return Stance(item=item, accepted=margin > 0, source="predicted", score=round(margin, 6))

    @cached_property
    def _rated(self) -> dict[str, Rating]:
        assert self.seat.history is not None
        ratings = (*self.seat.history.ratings, *self.seat.reserved)
        return {r.item: r for r in ratings if r.liked is not None or r.value is not None}

    @cached_property
    def _margins(self) -> "Floats":
        return self.shared.margins(self.profile.user, tuple(self._rated.values()))


def new_offers(turns: Sequence[Turn]) -> list[str]:
    """The items named since the user last spoke and never before, so an echo earns nothing."""
    heard = since_last(turns, USER)
    earlier = {item for turn in turns[: len(turns) - len(heard)] for item in turn.items}
    named = dict.fromkeys(item for turn in heard for item in turn.items)
    return [item for item in named if item not in earlier]
