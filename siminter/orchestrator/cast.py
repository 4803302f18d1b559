"""The models and roles that a study names: checked, set up once, and identified by content."""

import asyncio
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, Self, TypeVar

from siminter.agents import seats
from siminter.agents.auditor import Auditor
from siminter.agents.enricher import Enricher
from siminter.agents.interviewee import Interviewee
from siminter.agents.interviewer import Interviewer
from siminter.agents.prompt import Prompts
from siminter.agents.role import Casting, Role, Setting
from siminter.core.domain import Domain
from siminter.core.errors import InputError, SimInterError
from siminter.core.hashing import digest
from siminter.core.records import CRS, USER
from siminter.core.registry import Component, component, user_traceback
from siminter.core.studyfile import StudyFile, suggest
from siminter.data.dataset import Dataset
from siminter.llm.budget import Budget
from siminter.llm.model import Model
from siminter.orchestrator.study import Narrowing, Study
from siminter.store.manifest import EndpointState, ModelInfo, RoleInfo

R = TypeVar("R", bound=Role[Any], covariant=True)

INTERVIEW_SEATS: dict[str, type[Role[Any]]] = {
    "interviewer": Interviewer,
    "interviewee": Interviewee,
    "auditor": Auditor,
    "enricher": Enricher,
}


@dataclass(eq=False)
class Member(Generic[R]):
    """One entry of the study. `casting` exists after `Cast.prepare`, `key` after `identify`."""

    component: Component[R]
    model: Model | None
    casting: Casting = None  # type: ignore[assignment]
    key: str = ""

    @property
    def label(self) -> str:
        return self.component.label

    @property
    def cls(self) -> type[R]:
        return self.component.cls

    @property
    def options(self) -> Any:
        return self.component.options

    def info(self) -> RoleInfo:
        measured = issubclass(self.cls, seats.Judge | seats.Observer)
        output = self.cls.output(self.options) if measured else None  # type: ignore[attr-defined]
        return RoleInfo(
            type=self.component.name,
            key=self.key,
            model=self.model and self.model.label,
            output=output and output.model_json_schema(mode="serialization"),
        )


class Cast:
    """Checks every entry at once and with no data or network. Use it in an `async with` block."""

    def __init__(self, file: StudyFile, study: Study) -> None:
        self.file, self.study = file, study
        self.budget = Budget(study.budget)
        self._offered: dict[str, Component[Model]] = {
            label: component(
                file, "model", Model, label, {"type": "openai", **spec}, f"models.{label}"
            )
            for label, spec in study.models.items()
        }
        self.models: dict[str, Model] = {}  # those that a role uses
        self.infos: dict[str, ModelInfo] = {}
        self.members: list[Member[Role[Any]]] = []

        own = {
            label: {name: spec[name] for name in spec if name not in Narrowing.model_fields}
            for label, spec in study.conditions.items()
        }
        self.conditions = self._hire("conditions", "condition", seats.User, own)
        self.crs = self._hire("crs", "crs", seats.CRS, study.crs)
        self.speakers = self._hire("speakers", "speaker", seats.Speaker, study.speakers)
        self.observers = self._hire("observers", "observer", seats.Observer, study.observers)
        self.judges = self._hire("judges", "judge", seats.Judge, study.judges)
        self.interview: dict[str, Member[Any]] = {}
        if any(condition.cls.enriched for condition in self.conditions.values()):
            for seat, base in INTERVIEW_SEATS.items():
                spec = getattr(study, seat)
                spec = {"type": seat, **spec} if isinstance(spec, dict) else spec
                self.interview[seat] = self._member(seat, seat, base, seat, spec)
        for label in self.speakers.keys() & {USER, CRS}:
            raise file.error(f"speakers.{label}", "this label is taken; choose another.")
        for label in self.observers.keys() & self.judges.keys():
            raise file.error(f"observers.{label}", "a judge has this label; choose another.")

    def _hire(
        self, section: str, kind: str, base: Any, entries: Mapping[str, object]
    ) -> dict[str, Member[Any]]:
        return {
            label: self._member(f"{section}.{label}", kind, base, label, spec)
            for label, spec in entries.items()
        }

    def _member(self, where: str, kind: str, base: Any, label: str, spec: object) -> Member[Any]:
        role: Component[Role[Any]] = component(self.file, kind, base, label, spec, where)
        wanted, needs_model = role.options.model, role.cls.needs_model
        if wanted not in self._offered and (needs_model or wanted != "default"):
            fix = (
                suggest(wanted, self._offered)
                if wanted != "default"
                else "Add `models: {default: {name: ..., base_url: ...}}`, or, to use no server, "
                "`models: {default: {type: embedded}}`."
            )
            raise self.file.error(where, f"needs the model '{wanted}', which is not set. {fix}")
        model = None
        if needs_model is not False and (found := self._offered.get(wanted)):
            if wanted not in self.models:
                self.models[wanted] = found.cls(wanted, found.options, self.budget)
            model = self.models[wanted]
        self.members.append(member := Member(role, model))
        return member

    def prepare(self, dataset: Dataset, users: Sequence[str] = ()) -> None:
        """Give each role its prompts and whatever its instances share."""
        self.dataset = dataset
        words = {**dataset.domain.model_dump(), **self.study.domain}
        self.domain = self.file.validate(Domain, words, "domain")
        for member in self.members:
            label, options = member.label, member.options
            prompts = Prompts.load(member.cls.prompt_file, options.prompts, self.domain)
            setting = Setting(
                label, options, self.file, dataset, users, self.study.seed, self.budget
            )
            try:
                shared = member.cls.setup(setting)
            except SimInterError:
                raise
            except Exception as error:
                raise _cannot_start(label, error) from error
            member.casting = Casting(
                label, options, shared, prompts, member.model, dataset.catalog, self.domain
            )

    async def identify(self, known: Mapping[str, ModelInfo] = {}) -> None:
        """Look at each endpoint, free of charge, and fix the keys."""

        async def look(model: Model) -> ModelInfo:
            try:
                return await model.identify()
            except InputError:
                # A finished run needs no endpoint. If there is work, `start` raises this again.
                earlier, now = known.get(model.label), model.describe()
                if earlier and earlier.address == now.address:
                    return now.model_copy(update={"fake": earlier.fake})
                raise

        infos = await asyncio.gather(*map(look, self.models.values()))
        self.infos = dict(zip(self.models, infos, strict=True))
        models = {
            label: [self._offered[label].identity()[1:], self.infos[label].fake]
            for label in self.models
        }
        for member in self.members:
            casting = member.casting
            model = member.model and models[member.model.label]
            member.key = digest(
                member.component.identity(),
                casting.prompts.key,
                casting.shared.identity,
                model,
                self.domain.model_dump(exclude={"generic_words"}),
            )

    @cached_property
    def enders(self) -> list[Member[seats.Observer]]:
        """The observers that shape a conversation, because they may end it."""
        return [one for one in self.observers.values() if one.cls.can_end(one.options)]

    @cached_property
    def readers(self) -> list[Member[Any]]:
        """The roles that only read, which can be added to a finished run."""
        passive = [one for one in self.observers.values() if one not in self.enders]
        return [*self.judges.values(), *passive]

    async def start(self, members: Iterable[Member[Any]]) -> None:
        """Make these ready, and their models. Models come last, since a probe may be paid for."""
        members = list(members)
        for member in members:
            try:
                await member.casting.shared.start()
            except SimInterError:
                raise
            except Exception as error:
                raise _cannot_start(member.label, error) from error
        for model in dict.fromkeys(member.model for member in members if member.model):
            await model.start()

    def endpoints(self) -> tuple[EndpointState, ...]:
        parts = (*self.models.values(), *(member.casting.shared for member in self.members))
        states = filter(None, (part.state() for part in parts))
        return tuple({state.name: state for state in states}.values())

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        shared = [member.casting.shared for member in self.members if member.casting]
        await asyncio.gather(*(part.close() for part in (*shared, *self.models.values())))


def _cannot_start(label: str, error: Exception) -> InputError:
    return InputError(f"'{label}' could not be set up:\n{user_traceback(error)}")
