"""Each real person as a condition may know them."""

from functools import cached_property, lru_cache
from typing import NamedTuple, Self, cast

from siminter.agents.seats import TraitSource
from siminter.core.hashing import digest
from siminter.core.history import History, Profile, Rating
from siminter.data.dataset import Dataset
from siminter.data.profile import ProfileOptions, Profiler
from siminter.data.withheld import Trials, reserve, without


class Evidence(NamedTuple):
    """What a simulated user is built from. An interview's unit keeps it in place of an opening."""

    traits: TraitSource | None = None
    reserved: float = 0  # the share of ratings that serves for verdicts alone
    split: int | None = None  # the fidelity trial whose items are hidden altogether

    def written(self) -> str:
        if self == ("interview", 0, None):
            return ""
        return f"{self.traits} {self.reserved} {'' if self.split is None else self.split}"

    @classmethod
    def read(cls, text: str) -> Self:
        traits, reserved, split = (text or "interview 0 ").split(" ")
        return cls(cast(TraitSource, traits), float(reserved), int(split) if split else None)


class Person(NamedTuple):
    history: History  # all that a prompt, the statistics or an interview may draw on
    profile: Profile
    reserved: tuple[Rating, ...]
    key: str


class People:
    def __init__(self, dataset: Dataset, seed: int, options: ProfileOptions) -> None:
        self._dataset, self._seed, self._options = dataset, seed, options
        self._person = lru_cache(maxsize=2048)(self._build)

    def person(self, user: str, evidence: Evidence = Evidence()) -> Person:  # noqa: B008
        return self._person(user, evidence.reserved, evidence.split)

    @cached_property
    def trials(self) -> Trials:
        return Trials(self._dataset, self._seed)

    @cached_property
    def _profiler(self) -> Profiler:
        return Profiler(self._dataset, self._seed, self._options)

    def _build(self, user: str, share: float, split: int | None) -> Person:
        dataset = self._dataset
        hidden = set() if split is None else self.trials.of(user, split).hidden
        known = without(dataset.histories[user], hidden, dataset.catalog)
        kept = reserve(known, share, self._seed)
        history = without(known, kept, dataset.catalog)
        profile = self._profiler.profile(history)
        withheld = [sorted(hidden), sorted(kept)] if hidden or kept else []
        key = digest(self._seed, dataset.key, profile.model_dump_json(), *withheld)
        return Person(history, profile, tuple(r for r in known.ratings if r.item in kept), key)
