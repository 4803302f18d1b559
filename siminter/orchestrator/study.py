"""The study file of a sweep: users x conditions x CRSs x openings x repeats."""

from collections.abc import Iterable
from typing import Annotated, Any

from pydantic import AfterValidator, Field, PositiveInt

from siminter.agents.simulator import OPENINGS
from siminter.core.engine import Engine, local
from siminter.core.options import Options
from siminter.core.studyfile import (
    Entries,
    Names,
    StudyFile,
    StudySource,
    labelled,
    read_study,
    suggest,
)
from siminter.data.profile import ProfileOptions
from siminter.data.users import UserOptions
from siminter.llm.budget import BudgetOptions


def _known_openings(openings: tuple[str, ...]) -> tuple[str, ...]:
    for opening in openings:
        if opening not in OPENINGS:
            raise ValueError(f"unknown opening '{opening}'. {suggest(opening, OPENINGS)}")
        if openings.count(opening) > 1:
            raise ValueError(f"'{opening}' is listed twice; to run it again, set `repeats`")
    return openings


class Narrowing(Options):
    """The settings that every condition takes, beside those of its type."""

    users: UserOptions | None = None
    """Some of the study's users. A sample is the first of them, so the users are matched."""
    crs: Names | None = None
    """The labels of the CRSs that this condition meets."""
    judges: Names | None = None
    """The labels of its judges. By default all; for `lookup`, those that need no model."""
    observers: Names | None = None
    """Likewise. `cshi` ends its own conversations, and by default has no termination judge."""


class FidelityOptions(Options):
    splits: int = Field(default=5, ge=1, le=100)
    """How many times items are hidden from each user, who is then built afresh."""
    probe: bool = True
    ladder: bool = True
    realism: bool = True


class Study(Options):
    seed: int = Field(default=7, ge=0, lt=2**63)
    """Fixes the sample of users and every other random choice."""
    data: Any
    """Where the real people come from, such as `{type: redial}`."""
    domain: dict[str, Any] = {}
    """Words that replace the data set's own, such as `item` and `verb`."""
    users: UserOptions = Field(default_factory=UserOptions)
    profile: ProfileOptions = Field(default_factory=ProfileOptions)
    models: dict[str, dict[str, Any]] = {}
    """Chat models by label. A role uses `default` unless it names another."""
    interviewer: Any = "interviewer"
    interviewee: Any = "interviewee"
    auditor: Any = "auditor"
    enricher: Any = "enricher"
    direct_enricher: Any = "direct_enricher"
    """The enricher of the condition `direct`. By default it has the enricher's model."""
    conditions: Entries = labelled(["full", "statistical_only"])
    """The simulated users to compare."""
    crs: Entries = {}
    """The recommenders to compare."""
    speakers: Entries = {}
    """Extra voices in every conversation, heard after each CRS turn."""
    observers: Entries = labelled(["termination"])
    """Roles that see each exchange, and may attach a note or end the conversation."""
    judges: Entries = labelled(["mentions", "acceptance", "aspects", "conversation_audit"])
    """Roles that read each finished conversation."""
    openings: Annotated[Names, AfterValidator(_known_openings), Field(min_length=1)] = tuple(
        OPENINGS
    )
    repeats: PositiveInt = 1
    max_turns: int = Field(default=8, ge=1, le=1000)
    """The most CRS turns in a conversation."""
    analysis: dict[str, Any] = {}
    fidelity: FidelityOptions = Field(default_factory=FidelityOptions)
    """What `siminter fidelity` measures."""
    budget: BudgetOptions = Field(default_factory=BudgetOptions)
    """What the run folder may cost in all. Reaching it stops the run, which can be resumed."""
    concurrency: PositiveInt = 1000
    """The most live conversations, shared among the CRSs."""
    engine: Engine = Field(default_factory=local)
    """`local`, or `{type: ray}` for more cores or machines."""


def load_study(source: StudySource, overrides: Iterable[str] = ()) -> tuple[StudyFile, Study]:
    defaults = {name: field.default for name, field in Study.model_fields.items()}
    file = read_study(source, overrides, defaults)
    return file, file.validate(Study, file.settings)
