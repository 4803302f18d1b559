"""The study file of profile discovering: recommenders x grid points x seeds x folds."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator, Field, PositiveInt
from pydantic_core import to_jsonable_python

from siminter.core.engine import Engine, local
from siminter.core.hashing import digest
from siminter.core.json import dumps
from siminter.core.registry import Component, component
from siminter.core.studyfile import Entries, StudySource, labelled, read_study, suggest
from siminter.data.dataset import data_source
from siminter.data.users import UserOptions, select_users
from siminter.discovery.features import Features
from siminter.discovery.measures import METRICS
from siminter.discovery.population import Population, Procedure, Split
from siminter.discovery.recommender import Recommender
from siminter.discovery.records import KIND, Analysis, Arm, Design
from siminter.discovery.variants import CBF
from siminter.discovery.worker import Task, file_source
from siminter.store.writer import Planned

VERSION = 1  # raise it when a change to the procedure or a built-in changes results
MAX_SIMULATIONS = 5_000
Seed = Annotated[int, Field(ge=0, lt=2**63)]


def _axes(grid: object) -> object:
    """One value is a list of one, and `initial: {size: [...]}` is `initial.size`."""
    if not isinstance(grid, dict):
        return grid
    flat: dict[str, object] = {}
    # A study written in Python may hold a range or an array.
    for name, values in to_jsonable_python(grid, fallback=lambda v: np.asarray(v).tolist()).items():
        is_section = isinstance(values, dict)
        flat |= {f"{name}.{key}": values[key] for key in values} if is_section else {name: values}
    return {name: values if isinstance(values, list) else [values] for name, values in flat.items()}


class Study(Procedure):
    seed: Seed = 7
    """Fixes the sample of users and, unless `seeds` is set, every other random choice."""
    seeds: tuple[Seed, ...] | None = Field(None, min_length=1)
    """Repeat every simulation with each of these. A user's values are averaged over them."""
    data: Any
    """Where the real ratings come from, such as `{type: movielens}`."""
    users: UserOptions = Field(default_factory=UserOptions)
    recommenders: Entries = labelled(["cbf", "cbf_obf", "cf", "cf_prime", "cft"])
    grid: Annotated[
        dict[str, Annotated[list[Any], Field(min_length=1)]], BeforeValidator(_axes)
    ] = {}
    """Values to try, in every combination, for settings above and for recommenders' options."""
    analysis: Analysis = Field(default_factory=Analysis)
    workers: PositiveInt | None = None
    """Simulations at a time. By default one for each core, up to 8."""
    engine: Engine = Field(default_factory=local)
    """`local`, or `{type: ray}` for more machines."""


@dataclass(frozen=True)
class _Setting:
    """One recommender at one grid point, checked."""

    point: dict[str, Any]
    procedure: Procedure
    recommender: Component[Recommender]
    spec: dict[str, Any]


class Plan:
    """A checked study with its data. Units that are sure to give the same result share a task."""

    def __init__(self, source: StudySource, overrides: Iterable[str] = ()) -> None:
        defaults = {name: field.default for name, field in Study.model_fields.items()}
        self.file = read_study(source, overrides, defaults)
        self.study = self.file.validate(Study, self.file.settings)
        self.seeds = self.study.seeds or (self.study.seed,)
        self._check_lists()
        settings = list(self._settings())
        self._check_primary(settings)
        self.dataset = data_source(self.file, self.study.data).load()
        users = select_users(self.dataset, self.study.users, self.study.seed)
        self.people = Population.of(self.dataset, users)
        self._check_data(settings)
        self.tasks: dict[str, Task] = {}
        self.units: list[Planned] = []
        self.design = Design(users=self.people.users, arms=tuple(map(self._arm, settings)))

    def _check_lists(self) -> None:
        study = self.study
        if not study.recommenders:
            raise self.file.error("recommenders", "list at least one, such as cbf.")
        lists = {"seeds": self.seeds} | {f"grid.{name}": study.grid[name] for name in study.grid}
        folds = study.grid.get("folds", [study.folds])
        count = math.prod(map(len, lists.values())) * len(study.recommenders)
        count *= max(fold if isinstance(fold, int) else 1 for fold in folds)
        if count > MAX_SIMULATIONS:
            problem = f"this makes {count:,} simulations, and the limit is {MAX_SIMULATIONS:,}"
            raise self.file.error("grid", f"{problem}. Try fewer values or seeds.")
        for where, values in lists.items():
            if len(set(map(_words, values))) < len(values):
                raise self.file.error(where, "a value is listed twice. List each once.")

    def _settings(self) -> Iterator[_Setting]:
        """A grid's option goes to each recommender that has it and does not set it itself."""
        file, study = self.file, self.study
        free = {}
        for label, spec in study.recommenders.items():
            options = self._recommender(label, spec).cls.Options.model_fields
            free[label] = options.keys() - spec.keys()
        known = {*Procedure.model_fields}.union(*free.values())
        for name in study.grid:
            if not name.startswith("initial.") and name not in known:
                hint = "Write `seeds: [...]` instead." if "seed" in name else suggest(name, known)
                raise file.error(f"grid.{name}", f"no recommender leaves this option open. {hint}")
        shared = {key: file.settings[key] for key in file.settings if key in Procedure.model_fields}
        for values in product(*study.grid.values()):
            point = dict(zip(study.grid, values, strict=True))
            procedure = file.validate(Procedure, _at(shared, point), "grid")
            for label, spec in study.recommenders.items():
                spec = spec | {name: point[name] for name in point.keys() & free[label]}
                yield _Setting(point, procedure, self._recommender(label, spec), spec)

    def _recommender(self, label: str, spec: dict[str, Any]) -> Component[Recommender]:
        return component(
            self.file, "recommender", Recommender, label, spec, f"recommenders.{label}"
        )

    def _check_primary(self, settings: list[_Setting]) -> None:
        for name in self.study.analysis.primary:
            if name not in METRICS:
                raise self.file.error("analysis.primary", f"no '{name}'. {suggest(name, METRICS)}")
            if name.startswith("held_out") and not any(one.procedure.folds for one in settings):
                raise self.file.error("analysis.primary", f"{name} needs `folds`, such as 5.")

    def _check_data(self, settings: list[_Setting]) -> None:
        """Meet here, before anything is stored, what each simulation would refuse."""
        for procedure in {one.procedure.initial: one.procedure for one in settings}.values():
            Split(self.people, procedure, self.study.seed)
        case_based = [one.recommender for one in settings if issubclass(one.recommender.cls, CBF)]
        for attributes in {one.procedure.attributes for one in settings}:
            if not any(Features(self.people.items, attributes).tags) and case_based:
                raise self.file.error(
                    f"recommenders.{case_based[0].label}",
                    "it compares items by their attributes, and these items have none. Add a "
                    "genres column to the table of items, or set `attributes`.",
                )

    def _arm(self, setting: _Setting) -> Arm:
        own, procedure = setting.recommender, setting.procedure
        simplest = Component("", "", *own.cls.simplest(own.options))
        definition = digest(
            VERSION, self.dataset.key, self.people.users, procedure.identity(), simplest.identity()
        )
        condition = ", ".join(f"{name}={_words(value)}" for name, value in setting.point.items())
        condition, units = condition or KIND, []
        for seed, fold in product(self.seeds, range(procedure.folds or 1)):
            key = digest(definition, seed, fold)
            # Of those that share a task, the simplest one runs it.
            if key not in self.tasks or own.cls is simplest.cls:
                spec = (self.file.folder, setting.spec, file_source(own))
                self.tasks[key] = Task(self.people, procedure, seed, fold, *spec)
            unit = f"{key}-{digest(own.label, condition)}"
            self.units.append(Planned(unit, KIND, condition=condition, crs=own.label))
            units.append(unit)
        return Arm(
            condition=condition,
            point=setting.point,
            label=own.label,
            type=own.name,
            options=own.options.identity(),
            definition=definition,
            units=tuple(units),
        )


def task_of(unit: str) -> str:
    """The key of the task that a unit's key starts with."""
    return unit.partition("-")[0]


def _at(settings: Mapping[str, Any], point: Mapping[str, Any]) -> dict[str, Any]:
    """The procedure's settings at a grid point."""
    found = {**settings, **{name: point[name] for name in point.keys() & Procedure.model_fields}}
    for name, value in point.items():
        if name.startswith("initial."):
            initial = found.get("initial", {})
            initial = initial if isinstance(initial, dict) else {"type": initial}
            found["initial"] = initial | {name.removeprefix("initial."): value}
    return found


def _words(value: object) -> str:
    return value if isinstance(value, str) else dumps(value).decode()
