"""What is known about a real person, and the profile that a simulator gets from it."""

from typing import Literal

from siminter.core.interview import Traits
from siminter.core.records import Record, Turn

ReferenceStyle = Literal["title", "genre", "person", "mood"]


class Item(Record):
    id: str
    title: str  # as people write it: article first, no year
    year: int | None = None
    genres: tuple[str, ...] = ()
    facts: dict[str, tuple[str, ...]] = {}  # such as director, star and writer
    description: str = ""
    popularity: int = 0  # mentions or ratings in the data set
    imdb: str | None = None  # "tt0114092": joins one data set to another

    @property
    def name(self) -> str:
        return f"{self.title} ({self.year})" if self.year else self.title


class Rating(Record):
    """One person's label on one item. None is "did not say"."""

    item: str
    liked: bool | None = None
    seen: bool | None = None
    suggested: bool = False  # a recommender brought it up
    value: float | None = None  # a graded rating, scaled to [0, 1]


class Dialogue(Record):
    """A conversation between two real people, with the seeker as USER and titles written out."""

    id: str
    seeker: str
    recommender: str
    turns: tuple[Turn, ...]  # consecutive messages of one speaker are one turn
    ratings: tuple[Rating, ...] = ()  # the seeker's own form
    split: Literal["train", "test"] = "train"


class History(Record):
    """Stage 1, the basic profile: one rating an item, oldest first, and the seeker's dialogues."""

    user: str
    ratings: tuple[Rating, ...]
    dialogues: tuple[Dialogue, ...] = ()


class Statistics(Record):
    """Stage 2, the behavioural statistics. A rate with nothing to count is None."""

    suggestions: int  # suggested items with a like or dislike
    acceptance_rate: float | None
    rejection_rate: float | None
    pickiness: int | None  # 1 to 5; a prompt shows it only as one of the traits
    reference_style: ReferenceStyle | None
    liked_genres: dict[str, float]  # shares, largest first
    disliked_genres: dict[str, float]
    exploration_ratio: float | None
    popularity_score: float | None
    words_per_turn: float | None


class Profile(Record):
    """A bounded, seeded selection of a history that fits in a prompt, with its statistics."""

    user: str
    liked: tuple[Item, ...]
    disliked: tuple[Item, ...]
    seen: tuple[Item, ...]
    unseen: tuple[Item, ...]
    statistics: Statistics
    conversation: tuple[str, ...] = ()  # the seeker's side of one real conversation
    traits: Traits | None = None
