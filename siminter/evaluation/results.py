"""The results of a run, as results.json holds them. None is "undefined", and never zero."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Literal

from siminter.evaluation.interviews import AuditSummary
from siminter.evaluation.track import Measure

Between = Literal["conditions", "crs"]
CellKey = tuple[str, str]  # condition, CRS


@dataclass(frozen=True, slots=True)
class Cell:
    """One metric in one cell: the mean over `n` users."""

    condition: str
    crs: str
    metric: str
    mean: float | None
    low: float | None
    high: float | None
    n: int
    missing: dict[str, int]  # the cell's other users, by the reason why they have no value
    failed: int  # conversations
    excluded: int  # completed conversations that the audit rejected or a judge failed on


@dataclass(frozen=True, slots=True)
class Comparison:
    """a - b over `n` paired users: two conditions `within` a CRS, or two CRSs in a condition."""

    metric: str
    between: Between
    within: str
    a: str
    b: str
    delta: float | None
    low: float | None
    high: float | None
    n: int
    mean_a: float | None
    mean_b: float | None
    dz: float | None
    p: float | None
    wins: int
    ties: int
    losses: int
    p_holm: float | None  # over all primary metrics together, or over one exploratory metric
    primary: bool
    significant: bool
    users_needed: int | None  # to resolve an unresolved gap, if its dz is the true one
    reason: str | None  # why there is no test

    def cell(self, side: str) -> CellKey:
        """The cell of `a` or `b`."""
        return (side, self.within) if self.between == "conditions" else (self.within, side)

    @property
    def sign(self) -> int:
        return -1 if (self.delta or 0) < 0 else 1


@dataclass(frozen=True, slots=True)
class Pooled:
    """A descriptive figure over all users of a cell, with no test. `n` counts what it pools."""

    condition: str
    crs: str
    metric: str
    value: float | None
    n: int
    reason: str | None


@dataclass(frozen=True, slots=True)
class Standing:
    """A CRS's place on shared users, and the range of places that the tests leave open."""

    metric: str
    condition: str
    crs: str
    rank: int | None
    best_rank: int | None
    worst_rank: int | None
    beats: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Stability:
    """Whether two conditions rank the CRSs alike."""

    metric: str
    a: str
    b: str
    tau: float | None
    crs: int
    reversals: tuple[tuple[str, str], ...]  # significantly ahead under a, and behind under b


@dataclass(frozen=True, slots=True)
class Subgroup:
    """A primary metric in one cell, for one opening or for the users with one trait."""

    metric: str
    condition: str
    crs: str
    by: str
    value: str
    mean: float | None
    low: float | None
    high: float | None
    n: int


@dataclass(frozen=True, slots=True)
class Realism:
    """A mean over users. `condition` is None for the real seekers."""

    metric: str
    condition: str | None
    mean: float | None
    low: float | None
    high: float | None
    n: int


@dataclass(frozen=True, slots=True)
class Agreement:
    """Two judges' kappa on their decisions, or Pearson's r on the values that users get."""

    a: str
    b: str
    on: str
    statistic: Literal["kappa", "r"]
    value: float | None
    n: int


@dataclass(slots=True)
class Account:
    """What became of a cell's conversations."""

    condition: str
    crs: str
    users: int = 0
    planned: int = 0
    completed: int = 0
    failed: int = 0
    pending: int = 0
    unjudged: int = 0  # completed, and still to be read by a judge
    restarted: int = 0
    failures: Counter[str] = field(default_factory=Counter)  # by "owner: reason"
    judge_failures: Counter[str] = field(default_factory=Counter)
    audit_rejected: Counter[str] = field(default_factory=Counter)  # by judge
    end_reasons: Counter[str] = field(default_factory=Counter)


@dataclass(frozen=True, slots=True)
class Sensitivity:
    """The primary metrics again, with the audit filter the other way, as a family of their own."""

    audit_filter: bool
    cells: list[Cell]
    comparisons: list[Comparison]


@dataclass(frozen=True, slots=True)
class Results:
    finished: bool
    users: int
    alpha: float
    primary: list[str]
    audit_filter: bool
    metrics: list[Measure]
    cells: list[Cell]
    comparisons: list[Comparison]
    sensitivity: Sensitivity | None
    pooled_metrics: list[Measure]
    pooled: list[Pooled]
    leaderboard: list[Standing]
    stability: list[Stability]
    subgroups: list[Subgroup]
    realism: list[Realism]
    judge_agreement: list[Agreement]
    vocabulary: dict[str, list[tuple[str, int, float]]]  # by condition: aspect, mentions, share
    accounts: list[Account]
    interviews: AuditSummary
