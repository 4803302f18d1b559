"""Stage 2: the behavioural statistics of a history, and the part of it that fits in a prompt."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import pairwise, takewhile
from statistics import fmean
from typing import get_args

import numpy as np
from pydantic import Field, NonNegativeInt, field_validator

from siminter.core.catalog import percentiles
from siminter.core.hashing import seed_from
from siminter.core.history import Dialogue, History, Item, Profile, ReferenceStyle, Statistics
from siminter.core.linking import people_of
from siminter.core.options import Options
from siminter.core.records import USER
from siminter.core.titles import words
from siminter.data.dataset import Dataset
from siminter.data.ratings import DISLIKED, NEITHER

MOOD_WORDS = frozenset(
    words(
        "mood feel feeling laugh cry relax relaxing unwind cozy light lighthearted uplifting "
        "funny fun scary scared sad happy dark intense exciting gentle quiet calm cheer"
    )
)


class ProfileOptions(Options):
    liked: NonNegativeInt = 12
    """The most liked items that a prompt shows. Likewise the next two."""
    disliked: NonNegativeInt = 8
    seen: NonNegativeInt = 8
    unseen: NonNegativeInt = 6
    """The most unseen items, besides those that are shown as liked or disliked."""
    turns: NonNegativeInt = 10
    """The most turns that a prompt shows of one real conversation."""
    pickiness_bands: tuple[float, float, float, float] = (0.05, 0.12, 0.25, 0.40)
    """The rejection rates at which pickiness becomes 2, 3, 4 and 5."""
    pickiness_prior: float = Field(5, ge=0)
    """How many suggestions at the population's rejection rate are added to a user's own."""

    @field_validator("pickiness_bands")
    @classmethod
    def _rising(cls, bands: tuple[float, ...]) -> tuple[float, ...]:
        if any(low >= high for low, high in pairwise((0, *bands, 1))):
            raise ValueError("should be four rising rates between 0 and 1")
        return bands


class Profiler:
    """All that is personal in a profile comes from the history that is passed in."""

    def __init__(self, dataset: Dataset, seed: int, options: ProfileOptions | None = None) -> None:
        self.catalog, self.seed, self.options = dataset.catalog, seed, options or ProfileOptions()
        ratings = dataset.ratings
        # With ratings alone nothing was suggested, so every like and dislike stands for a verdict.
        self.ratings_only = not ratings.suggested.any()
        verdicts = ratings.liked[
            (ratings.liked != NEITHER) & (ratings.suggested | self.ratings_only)
        ]
        self.population_rate = float(np.mean(verdicts == DISLIKED)) if len(verdicts) else 0.0

    def profile(self, history: History) -> Profile:
        ratings, options = history.ratings, self.options
        # Drawn by a hash of each entry, so that withholding one changes the choice of no other.
        order = {r.item: seed_from("profile", self.seed, history.user, r.item) for r in ratings}

        def some(items: Iterable[str], most: int) -> tuple[Item, ...]:
            return tuple(self.catalog[id] for id in sorted(items, key=order.__getitem__)[:most])

        spoken = {dialogue.id: said for dialogue in history.dialogues if (said := _said(dialogue))}
        shown = min(spoken, key=lambda id: seed_from("dialogue", self.seed, id), default="")
        liked = some((r.item for r in ratings if r.liked), options.liked)
        disliked = some((r.item for r in ratings if r.liked is False), options.disliked)
        # Whoever is shown a like must be told if it was only of the sound of the item.
        unseen = [r.item for r in ratings if r.seen is False]
        judged = tuple(item for item in liked + disliked if item.id in unseen)
        others = set(unseen) - {item.id for item in judged}
        return Profile(
            user=history.user,
            liked=liked,
            disliked=disliked,
            seen=some((r.item for r in ratings if r.seen), options.seen),
            unseen=judged + some(others, options.unseen),
            statistics=self.statistics(history),
            conversation=tuple(spoken.get(shown, [])[: options.turns]),
        )

    def statistics(self, history: History) -> Statistics:
        rated = [rating for rating in history.ratings if rating.liked is not None]
        liked = [rating.item for rating in rated if rating.liked]
        offered = [rating for rating in rated if rating.suggested or self.ratings_only]
        accepted = [rating for rating in offered if rating.liked]
        said = [text for dialogue in history.dialogues for text in _said(dialogue)]
        return Statistics(
            suggestions=len(offered),
            acceptance_rate=_mean([bool(rating.liked) for rating in offered]),
            rejection_rate=_mean([not rating.liked for rating in offered]),
            pickiness=self.pickiness(len(offered) - len(accepted), len(offered)),
            reference_style=self._reference_style(history.dialogues),
            liked_genres=self._genres(liked),
            disliked_genres=self._genres(rating.item for rating in rated if not rating.liked),
            exploration_ratio=_mean(
                [not r.seen for r in accepted if r.suggested and r.seen is not None]
            ),
            popularity_score=_mean([self._percentiles[id] for id in liked]),
            words_per_turn=_mean([len(text.split()) for text in said]),
        )

    def pickiness(self, rejected: int, suggestions: int) -> int | None:
        """The band of the rejection rate, shrunk so that a short history is not an extreme one."""
        if not suggestions:
            return None
        prior = self.options.pickiness_prior
        rate = (rejected + prior * self.population_rate) / (suggestions + prior)
        return 1 + bisect_right(self.options.pickiness_bands, round(rate, 9))

    def _genres(self, items: Iterable[str]) -> dict[str, float]:
        counts = Counter(sorted(genre for id in items for genre in self.catalog[id].genres))
        return {genre: count / counts.total() for genre, count in counts.most_common()}

    def _reference_style(self, dialogues: Sequence[Dialogue]) -> ReferenceStyle | None:
        """What the seeker names in most dialogues, before the first suggestion."""
        counts: Counter[ReferenceStyle] = Counter()
        for dialogue in dialogues:
            opening = takewhile(lambda turn: turn.speaker == USER or not turn.items, dialogue.turns)
            request = [turn for turn in opening if turn.speaker == USER]
            text = " ".join(turn.text for turn in request)
            titles = [self.catalog[id].title for turn in request for id in turn.items]
            for title in titles:
                text = text.replace(title, " ")  # "Scary Movie" is no mood
            said = words(text)
            phrases = {"".join(said[at : at + n]) for n in (1, 2, 3) for at in range(len(said))}
            counts["title"] += bool(titles)
            counts["genre"] += not self._genre_words.isdisjoint(phrases)
            counts["person"] += not self._people.isdisjoint(phrases)
            counts["mood"] += not MOOD_WORDS.isdisjoint(said)
        best: ReferenceStyle = max(get_args(ReferenceStyle), key=counts.__getitem__)
        return best if counts[best] else None

    @cached_property
    def _percentiles(self) -> dict[str, float]:
        return percentiles({item.id: item.popularity for item in self.catalog})

    @cached_property
    def _genre_words(self) -> set[str]:
        genres = {"".join(words(g)) for g in {g for item in self.catalog for g in item.genres}}
        return genres | {g[:-1] + "ies" if g.endswith("y") else g + "s" for g in genres}

    @cached_property
    def _people(self) -> set[str]:
        names = {name for item in self.catalog for name in people_of(item)}
        return {"".join(words(name)) for name in names}


def _said(dialogue: Dialogue) -> list[str]:
    return [turn.text for turn in dialogue.turns if turn.speaker == USER]


def _mean(values: Sequence[float]) -> float | None:
    return fmean(values) if values else None
