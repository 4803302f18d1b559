"""What every data source gives the rest of the program."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, overload

from siminter.core.catalog import Catalog
from siminter.core.domain import Domain
from siminter.core.history import Dialogue, History
from siminter.core.options import Options
from siminter.core.registry import Component, component
from siminter.core.studyfile import StudyFile
from siminter.data.ratings import Ratings


@dataclass(frozen=True)
class Dataset:
    name: str
    credit: str
    key: str  # a digest of the content, whichever folder or archive it came from
    catalog: Catalog
    domain: Domain
    histories: Mapping[str, History]
    dialogues: Sequence[Dialogue] = ()
    synthetic: bool = False

    @cached_property
    def ratings(self) -> Ratings:
        """What the histories hold, as columns."""
        if isinstance(self.histories, Histories):
            return self.histories.ratings
        by_user = {user: history.ratings for user, history in self.histories.items()}
        return Ratings.of(by_user, self.catalog)


class Histories(Mapping[str, History]):
    """Histories that are built when asked for, since a study reads few of them."""

    def __init__(self, ratings: Ratings, build: Callable[[str], History]) -> None:
        self.ratings, self._build = ratings, build

    def __getitem__(self, user: str) -> History:
        return self._build(user)

    def __contains__(self, user: object) -> bool:
        return user in self.ratings.index

    def __iter__(self) -> Iterator[str]:
        return iter(self.ratings.users)

    def __len__(self) -> int:
        return len(self.ratings.users)


class Dialogues(Sequence[Dialogue]):
    """Dialogues that are each built once, when first asked for."""

    def __init__(self, count: int, build: Callable[[int], Dialogue]) -> None:
        self._built: list[Dialogue | None] = [None] * count
        self._build = build

    @overload
    def __getitem__(self, at: int) -> Dialogue: ...
    @overload
    def __getitem__(self, at: slice) -> list[Dialogue]: ...
    def __getitem__(self, at: int | slice) -> Dialogue | list[Dialogue]:
        if isinstance(at, slice):
            return [self[position] for position in range(len(self))[at]]
        dialogue = self._built[at] = self._built[at] or self._build(at)
        return dialogue

    def __len__(self) -> int:
        return len(self._built)


class Source(ABC):
    """A `data:` type."""

    class Options(Options):
        pass

    def __init__(self, options: Any) -> None:
        self.options = options

    @abstractmethod
    def load(self) -> Dataset: ...


def data_source(study: StudyFile, spec: object) -> Source:
    """The source that a study's `data:` names, checked but not yet read."""
    found: Component[Source] = component(study, "dataset", Source, "data", spec, "data")
    return found.cls(found.options)
