"""The base class of a metric of your own, named in a study's `analysis.metrics`."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, Literal

from siminter.core import options as settings
from siminter.core.records import Conversation

Better = Literal["higher", "lower"] | None


class Metric(ABC):
    """One number for one user in one cell. The report adds the intervals and paired tests."""

    Options: ClassVar[type[settings.Options]] = settings.Options
    better: ClassVar[Better] = None  # a primary metric with a direction gets a leaderboard
    unit: ClassVar[str] = ""

    def __init__(self, options: Any) -> None:
        self.options = options

    @abstractmethod
    def measure(self, conversations: Sequence[Conversation]) -> float | None:
        """The value over one or more completed conversations, or None where it is undefined."""
