"""What every data source gives the rest of the program."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from siminter.core.catalog import Catalog
from siminter.core.domain import Domain
from siminter.core.history import Dialogue, History
from siminter.core.options import Options
from siminter.core.registry import Component, component
from siminter.core.studyfile import StudyFile


@dataclass(frozen=True)
class Dataset:
    name: str
    credit: str
    key: str  # a digest of the content, whichever folder or archive it came from
    catalog: Catalog
    domain: Domain
    histories: Mapping[str, History]
    dialogues: tuple[Dialogue, ...] = ()
    synthetic: bool = False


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
