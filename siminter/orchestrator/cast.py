"""The models and roles that a study names: checked, set up once, and identified by content."""

import asyncio
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, Self, TypeVar

from siminter.agents import seats
from siminter.agents.ablations import DirectEnricher
from siminter.agents.auditor import Auditor
from siminter.agents.enricher import Enricher
from siminter.agents.interviewee import Interviewee
from siminter.agents.interviewer import Interviewer
from siminter.agents.prompt import Prompts
from siminter.agents.role import Casting, Role, Setting
from siminter.core.domain import Domain
from siminter.core.errors import InputError, SimInterError
from siminter.core.hashing import digest
from siminter.core.progress import log
from siminter.core.records import CRS, USER
from siminter.core.registry import Component, component, user_traceback
from siminter.core.studyfile import StudyFile, suggest
from siminter.data.dataset import Dataset
from siminter.llm.budget import Budget
from siminter.llm.model import Model
from siminter.orchestrator.people import Evidence, People
from siminter.orchestrator.study import Narrowing, Study
from siminter.store.manifest import EndpointState, ModelInfo, RoleInfo

R = TypeVar("R", bound=Role[Any], covariant=True)

INTERVIEW_SEATS: dict[str, type[Role[Any]]] = {
    "interviewer": Interviewer,
    "interviewee": Interviewee,
    "auditor": Auditor,
    "enricher": Enricher,
    "direct_enricher": DirectEnricher,
}
_AUDITED = ("interviewer", "interviewee", "auditor", "enricher")
_SEATS_OF = {"interview": _AUDITED, "unaudited": _AUDITED, "direct": ("direct_enricher",), None: ()}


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

    def info(self, absent: Iterable[str] = ()) -> RoleInfo:
        measured = issubclass(self.cls, seats.Judge | seats.Observer)
        output = self.cls.output(self.options) if measured else None  # type: ignore[attr-defined]
        return RoleInfo(
            type=self.component.name,
            key=self.key,
            model=self.model and self.model.label,
            output=output and output.model_json_schema(mode="serialization"),
            absent=tuple(absent),
        )


class Cast:
    """Checks every entry at once and with no data or network. Use it in an `async with` block."""

    def __init__(self, file: StudyFile, study: Study, budget: Budget | None = None) -> None:
        self.file, self.study = file, study
        self.budget = budget or Budget(study.budget)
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
        self.narrowings = {label: self._narrowing(label) for label in self.conditions}
        # By judge or observer, the conditions that it does not attend.
        self.absent: dict[str, list[str]] = {}
        self.observers = self._invite("observers", "observer", seats.Observer)
        self.judges = self._invite("judges", "judge", seats.Judge)
        self.interview: dict[str, Member[Any]] = {}
        needed = {seat for one in self.conditions.values() for seat in _SEATS_OF[one.cls.traits]}
        for seat in filter(needed.__contains__, INTERVIEW_SEATS):
            spec = getattr(study, seat)
            spec = {"type": seat, **spec} if isinstance(spec, dict) else {"type": spec}
            if seat == "direct_enricher" and isinstance(study.enricher, dict):
                spec.setdefault("model", study.enricher.get("model", "default"))
            self.interview[seat] = self._member(seat, seat, INTERVIEW_SEATS[seat], seat, spec)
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

    def _narrowing(self, condition: str) -> Narrowing:
        spec, where = self.study.conditions[condition], f"conditions.{condition}"
        settings = {name: spec[name] for name in Narrowing.model_fields if name in spec}
        narrowing = self.file.validate(Narrowing, settings, where)
        for section in ("crs", "judges", "observers"):
            known = getattr(self.study, section)
            for label in getattr(narrowing, section) or ():
                if label not in known:
                    problem = f"no '{label}'. {suggest(label, known)}"
                    raise self.file.error(f"{where}.{section}", problem)
        return narrowing

    def _invite(self, section: str, kind: str, base: Any) -> dict[str, Member[Any]]:
        """One that attends no condition is left out, so it asks for no model."""
        entries = {}
        for label, spec in getattr(self.study, section).items():
            role: Any = component(self.file, kind, base, label, spec, f"{section}.{label}").cls
            absent = self.absent[label] = []
            for name, user in self.conditions.items():
                named = getattr(self.narrowings[name], section)
                if not (user.cls.attended_by(role) if named is None else label in named):
                    absent.append(name)
            if not absent or len(absent) < len(self.conditions):
                entries[label] = spec
            elif section in self.file.settings:
                where = f"conditions.{absent[0]}.{section}"
                log.info(f"Leaving out '{label}', which attends no condition. See {where}.")
        return self._hire(section, kind, base, entries)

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

    def prepare(
        self, dataset: Dataset, users: Sequence[str] = (), members: Iterable[Member[Any]] = ()
    ) -> None:
        """Give each role, or each of `members`, its prompts and whatever its instances share."""
        self.dataset, self.users = dataset, users
        self.people = People(dataset, self.study.seed, self.study.profile)
        words = {**dataset.domain.model_dump(), **self.study.domain}
        self.domain = self.file.validate(Domain, words, "domain")
        for member in members or self.members:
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
                casting.domain.model_dump(exclude={"generic_words"}),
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

    def attending(self, members: Iterable[Member[R]], condition: str) -> list[Member[R]]:
        return [one for one in members if condition not in self.absent[one.label]]

    def interviewers(self, condition: str) -> list[Member[Any]]:
        """The roles that make a condition's traits, with its enricher last."""
        return [self.interview[seat] for seat in _SEATS_OF[self.conditions[condition].cls.traits]]

    def evidence(self, condition: str, split: int | None = None) -> Evidence:
        user = self.conditions[condition]
        return Evidence(user.cls.traits, user.cls.reserved(user.options), split)

    def max_turns(self, condition: str) -> int:
        user = self.conditions.get(condition)  # dialogues from outside have none
        return (user and user.cls.turn_cap(user.options)) or self.study.max_turns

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
