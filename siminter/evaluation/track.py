"""A track: measures that are computed together, from one user's conversations in one cell."""

import unicodedata
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar

from siminter.core.records import Conversation
from siminter.evaluation.metric import Better

if TYPE_CHECKING:
    from siminter.evaluation.context import Context

Reading = float | str  # a value, or the reason why there is none
Labels = dict[tuple[str, Hashable], Hashable]  # by question, and the item that it is asked about
Tally = dict[str, Counter[Any]]  # what a track counts over all users of a cell, by name


class _Spaces(dict[int, str]):
    """For `str.translate`: punctuation and symbols become spaces, and apostrophes stay."""

    def __missing__(self, code: int) -> str:
        kind = unicodedata.category(chr(code))[0]
        return self.setdefault(code, " " if kind in "PS" else chr(code))


_SPACES = _Spaces({ord("'"): "'", ord("’"): "'"})


def _spaced(text: str) -> str:
    return f" {text.casefold().translate(_SPACES)} ".replace(" '", " ").replace("' ", " ")


def words(text: str) -> list[str]:
    """In lower case. "Don't" is one word, and 'quoted' loses its quotes."""
    return _spaced(text).split()


def words_of_each(texts: Sequence[str]) -> list[list[str]]:
    """The same for several texts, in one pass, which is much faster."""
    return [part.split() for part in _spaced(" \0 ".join(texts)).split("\0")]


@dataclass(frozen=True, slots=True)
class Measure:
    name: str
    title: str
    unit: str = ""
    better: Better = None
    group: str = ""  # this and the next two are filled in by the track
    judge: str | None = None
    base: str = ""  # the name that it has under the first judge of its kind


class Track(ABC):
    group: ClassVar[str]
    per_user: Sequence[Measure] = ()
    own: ClassVar[bool] = False  # the study's author asked for it by name
    filtered: ClassVar[bool] = True  # whether the conversation audit decides what it reads
    reads_failed: ClassVar[bool] = False
    needs_judge: ClassVar[bool] = True  # else it reads a condition that its judge skips, too

    def __init__(self, judge: str | None = None, second: bool = False) -> None:
        self.judge = judge  # it reads only conversations that have this judge's verdict
        self.second = second  # an earlier judge of this kind has the plain names
        self.auditor: str | None = None
        self.absent: Mapping[str, Sequence[str]] = {}  # by judge, the conditions that it skips
        self.observer: str | None = None  # it leaves out conversations on which this one failed

    @property
    def kind(self) -> object:
        """Two judges whose tracks are of one kind answer the same questions."""
        return type(self)

    def named(self, measure: Measure) -> Measure:
        named = replace(measure, group=self.group, judge=self.judge, base=measure.name)
        if not self.second:
            return named
        return replace(
            named, name=f"{self.judge}.{named.name}", title=f"{named.title} by {self.judge}"
        )

    @property
    def measures(self) -> list[Measure]:
        return [self.named(measure) for measure in self.per_user]

    @abstractmethod
    def read(
        self, conversations: Sequence[Conversation], context: "Context", tally: Tally
    ) -> Sequence[Reading]:
        """One reading for each of `per_user`, from one conversation or more."""

    def pooled(self, tally: Tally, context: "Context") -> Iterator[tuple[Measure, Reading, int]]:
        """The descriptive figures of a whole cell, each with the count that it rests on."""
        yield from ()

    def labels(self, conversation: Conversation) -> Labels:
        """The judge's categorical decisions, on which two judges can agree or not."""
        return {}

    def verdict(self, conversation: Conversation) -> dict[str, Any]:
        return conversation.verdicts[self.judge or ""]


def ratio(part: float, whole: float, otherwise: str) -> Reading:
    return part / whole if whole else otherwise
