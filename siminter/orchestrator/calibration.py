"""A study's judges, each seated once for every model, and a launch in which they read cases."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from pydantic import BaseModel

from siminter.agents.auditor import Auditor
from siminter.agents.role import Role
from siminter.agents.seats import Judge
from siminter.agents.stance import StanceReader
from siminter.core.errors import UnitError
from siminter.core.history import Profile
from siminter.core.progress import log
from siminter.core.records import Failure
from siminter.core.registry import Component, component
from siminter.core.studyfile import StudyFile
from siminter.data.labels.cases import Case
from siminter.orchestrator import scenes
from siminter.orchestrator.cast import Cast, Member
from siminter.orchestrator.engine import Local
from siminter.orchestrator.launch import Launch
from siminter.orchestrator.stage import Stage, Venue
from siminter.orchestrator.study import Study
from siminter.store.hooks import Hooks
from siminter.store.queue import Job
from siminter.store.writer import Writer


class Panel(Cast):
    """The study's models with no conversation to hold. Each label set brings its own domain."""

    def __init__(self, file: StudyFile, study: Study) -> None:
        empty = ("conditions", "crs", "speakers", "observers", "judges", "domain")
        super().__init__(file, study.model_copy(update={section: {} for section in empty}))
        self._written = study

    def hire(self, role: str, model: str) -> Member[Any]:
        """The role as the study sets it, or else the built-in one, on this model."""
        if role not in ("auditor", "stance"):
            label, spec = self._judge(role)
            return self._member(f"judges.{label}", "judge", Judge, label, {**spec, "model": model})
        spec = self._written.auditor
        spec = {"type": "auditor", **spec} if isinstance(spec, dict) else {"type": spec}
        if role == "auditor":
            return self._member(role, role, Auditor, role, {**spec, "model": model})
        shared = {name: spec[name] for name in spec if name in StanceReader.Options.model_fields}
        own = {**shared, "type": StanceReader, "model": model}
        return self._member("auditor", "auditor", Role, role, own)

    def _judge(self, name: str) -> tuple[str, dict[str, Any]]:
        """Of the judges with this one's kind of verdict: the one of its name, or the first."""

        def verdict(label: str, spec: object) -> type[BaseModel]:
            where = f"judges.{label}"
            found: Component[Judge] = component(self.file, "judge", Judge, label, spec, where)
            return found.cls.output(found.options)

        judges, wanted = self._written.judges, verdict(name, name)
        labels = [label for label, spec in judges.items() if verdict(label, spec) is wanted]
        if not labels:
            return name, {"type": name}
        label = name if name in labels else labels[0]
        if len(labels) > 1 and all(member.label != label for member in self.members):
            log.info(f"The study has {len(labels)} {name} judges. Scoring '{label}'.")
        return label, judges[label]


# A role, the case that it is to read, and the record that it returns.
Reading = tuple[Member[Any], Case, type[BaseModel]]


class Hearing(Launch):
    """A unit is one reading. Its `crs` is the model, so each has its own slots and halts alone."""

    def __init__(
        self, panel: Panel, readings: Mapping[str, Reading], writer: Writer, hooks: Hooks
    ) -> None:
        super().__init__(panel, {}, writer, hooks, engine=partial(_Readings, readings))

    def _needed(self) -> list[Member[Any]]:
        waiting = {model for model, *_ in self._work}
        return [member for member in self.cast.members if member.options.model in waiting]


class _Readings(Local):
    def __init__(
        self,
        readings: Mapping[str, Reading],
        cast: Cast,
        profiles: Mapping[str, Profile],
        venue: Venue,
    ) -> None:
        super().__init__(cast, profiles, venue)
        self._readings, self._venue = readings, venue

    async def conversation(self, job: Job) -> None:
        member, case, record = self._readings[job.key]
        writer = self._venue.writer
        writer.start(job.id, job.starts > 0)
        try:
            with Stage(self._venue, job) as stage:
                for turn in case.turns:
                    stage.add(turn)
                evidence: dict[str, Any] = {"profile": case.profile, "history": case.history}
                reader = stage.seat(member, part=member.key, **evidence)
                verdict = await scenes.typed_answer(reader, case.turns, record)
        except UnitError as error:
            writer.finish(job.id, None, failure=Failure.of(error))
        else:
            writer.verdict(job.id, member.key, verdict)
            writer.finish(job.id, None, "source")
