"""What a discovery run stores, which is all that its report needs."""

from pydantic import Field, JsonValue

from siminter.core.options import Options
from siminter.core.records import Record
from siminter.core.studyfile import Names

KIND = "discovery"  # of its units, and the name under which its Design is kept

Series = tuple[float | None, ...]


class Analysis(Options):
    primary: Names = Field(("precision",), min_length=1)
    """The metrics whose comparisons are one Holm family. All others are exploratory."""
    alpha: float = Field(0.05, gt=0, lt=0.5)
    """The family-wise error rate. Intervals have a level of 1 - alpha."""


class Result(Record):
    """One simulation: one recommender, grid point, seed and fold."""

    final: dict[str, Series]  # by metric: each user's value on the last day
    daily: dict[str, Series]  # by metric: each day's mean over the users who have a value
    errors: dict[str, Series]  # the standard errors of those means
    seconds: float  # of processor time


class Arm(Record):
    """One recommender at one grid point."""

    condition: str  # the grid point in words
    point: dict[str, JsonValue]
    label: str
    type: str
    options: dict[str, JsonValue]
    definition: str  # arms that are sure to give the same results share it
    units: tuple[str, ...]  # a key for each seed and fold


class Design(Record):
    users: tuple[str, ...]
    arms: tuple[Arm, ...]
