"""Takes one unit from wherever the store left it to its end, and stores how that went."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from typing import NamedTuple

from siminter.core.errors import UnitError
from siminter.core.history import Profile
from siminter.core.interview import Attempt, Interview, Traits
from siminter.core.records import Failure
from siminter.crs_adapters.scripted import Scripted
from siminter.net.waiting import PLACE
from siminter.orchestrator import scenes
from siminter.orchestrator.cast import Cast
from siminter.orchestrator.people import Evidence, Person
from siminter.orchestrator.stage import Stage, Venue
from siminter.store.queue import Job, find_job, read_outcome, read_verdicts
from siminter.store.reader import read_turns


class Enriched(NamedTuple):
    first: Attempt | None  # at the interview, which `unaudited` takes up
    traits: Traits | Failure


class Director:
    def __init__(self, cast: Cast, profiles: Mapping[str, Profile], venue: Venue) -> None:
        self.cast, self.profiles, self.venue, self.writer = cast, profiles, venue, venue.writer
        self._enriched: dict[str, asyncio.Task[Enriched]] = {}

    async def conversation(self, job: Job) -> None:
        """Hold the conversation if need be, then judge it. Halt leaves it for a resume."""
        cast, writer = self.cast, self.writer
        PLACE.set(job.position)
        person = None
        if job.user in self.profiles:  # else the dialogue was held elsewhere
            split = job.repeat if issubclass(cast.crs[job.crs].cls, Scripted) else None
            person = cast.people.person(job.user, cast.evidence(job.condition, split))
        if person and job.interview:
            traits = await self.traits(job.interview)
            if isinstance(traits, Failure):
                return writer.finish(job.id, None, failure=traits)
            person = person._replace(profile=person.profile.model_copy(update={"traits": traits}))
        stage = Stage(self.venue, job)
        judged: Mapping[str, str] = {}
        if job.status == "completed":
            stage.turns, judged = (
                list(read_turns(writer.db, job.id)),
                read_verdicts(writer.db, job.id),
            )
        elif not await self._hold(stage, job, person):
            return None
        profile, cap = person.profile if person else None, cast.max_turns(job.condition)
        for member in cast.attending(cast.readers, job.condition):
            if member.key not in judged:
                try:
                    with stage:
                        verdict = await scenes.read(stage, member, profile, cap)
                except UnitError as error:
                    verdict = Failure.of(error)
                writer.verdict(job.id, member.key, verdict)
        return None

    async def _hold(self, stage: Stage, job: Job, person: Person | None) -> bool:
        assert person is not None
        crs, writer = self.cast.crs[job.crs], self.writer
        again = job.starts > 0
        restart = again and crs.cls.stateful(crs.options) and bool(read_turns(writer.db, job.id))
        writer.start(job.id, again, restart)
        offers: tuple[str, ...] = ()
        scene: Callable[..., Awaitable[str]] = scenes.converse
        if issubclass(crs.cls, Scripted):
            offers = crs.cls.script(crs.options, self.cast.people.trials.of(job.user, job.repeat))
            scene = scenes.probe if crs.options.offers == "probe" else scene
        try:
            with stage:
                end_reason = await scene(stage, self.cast, job, person, offers)
        except UnitError as error:
            writer.finish(job.id, stage.notes, failure=Failure.of(error))
            return False
        writer.finish(job.id, stage.notes, end_reason)
        return True

    async def traits(self, interview: str) -> Traits | Failure:
        return (await self._once(interview)).traits

    def _once(self, interview: str) -> asyncio.Task[Enriched]:
        """An interview is made once, however many conversations wait for it."""
        if interview not in self._enriched:
            job = find_job(self.writer.db, interview)
            self._enriched[interview] = asyncio.create_task(self._enrichment(job))
        return self._enriched[interview]

    async def _enrichment(self, job: Job) -> Enriched:
        cast, writer, evidence = self.cast, self.writer, Evidence.read(job.opening)
        person = cast.people.person(job.user, evidence)
        enricher = cast.interview["direct_enricher" if evidence.traits == "direct" else "enricher"]
        audited = await self._once(job.interview) if job.interview else None
        with Stage(self.venue, job) as stage:
            interview, failure = await self._interview(stage, job, person, audited)
            first = interview.attempts[0] if interview.attempts else None
            if failure:
                return Enriched(first, failure)
            if stored := read_verdicts(writer.db, job.id).get(enricher.key):
                return Enriched(first, Traits.model_validate_json(stored))
            traits: Traits | Failure
            audit = audited and audited.first and audited.first.audit
            if audited and audit and audit.verdict == "ACCEPT":  # it took nothing out
                traits = audited.traits
            else:
                try:
                    traits = await scenes.enrich(stage, enricher, person.profile, interview)
                except UnitError as error:
                    traits = Failure.of(error)
        writer.verdict(job.id, enricher.key, traits)
        return Enriched(first, traits)

    async def _interview(
        self, stage: Stage, job: Job, person: Person, audited: Enriched | None
    ) -> tuple[Interview, Failure | None]:
        result, failed = read_outcome(self.writer.db, job.id)
        failure = Failure.model_validate_json(failed) if failed else None
        interview = Interview.model_validate_json(result) if result else Interview(attempts=())
        if job.status == "completed" or (failure and failure.final):
            return interview, failure
        self.writer.start(job.id, job.starts > 0)
        failure = None
        if audited and audited.first:
            interview = Interview(attempts=(Attempt(turns=audited.first.turns, audit=None),))
        elif audited and isinstance(audited.traits, Failure):
            failure = audited.traits
        elif Evidence.read(job.opening).traits != "direct":
            try:
                interview = await scenes.interview(stage, self.cast, person.profile, person.history)
                failure = _refusal(interview)
            except UnitError as error:
                failure = Failure.of(error)
        held = interview.attempts or not failure
        self.writer.finish(job.id, interview if held else None, failure=failure)
        return interview, failure


def _refusal(interview: Interview) -> Failure | None:
    audit = interview.attempts[-1].audit
    if not audit or audit.verdict != "REGENERATE":
        return None
    message = f"The audit refused all {len(interview.attempts)} of this user's interviews."
    return Failure(owner="audit", reason="interview_refused", message=message, final=True)
