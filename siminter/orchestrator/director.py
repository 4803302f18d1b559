"""Takes one unit from wherever the store left it to its end, and stores how that went."""

import asyncio
from collections.abc import Mapping

from siminter.core.errors import UnitError
from siminter.core.history import Profile
from siminter.core.interview import Interview, Traits
from siminter.core.records import Failure
from siminter.orchestrator import scenes
from siminter.orchestrator.cast import Cast
from siminter.orchestrator.stage import Stage, Venue
from siminter.store.queue import Job, find_job, read_outcome, read_verdicts
from siminter.store.reader import read_turns


class Director:
    def __init__(self, cast: Cast, profiles: Mapping[str, Profile], venue: Venue) -> None:
        self.cast, self.profiles, self.venue, self.writer = cast, profiles, venue, venue.writer
        self._traits: dict[str, asyncio.Task[Traits | Failure]] = {}

    async def conversation(self, job: Job) -> None:
        """Hold the conversation if need be, then judge it. Halt leaves it for a resume."""
        cast, writer = self.cast, self.writer
        profile = self.profiles.get(job.user)
        if profile and job.interview:
            traits = await self.traits(job.interview)
            if isinstance(traits, Failure):
                return writer.finish(job.id, None, failure=traits)
            profile = profile.model_copy(update={"traits": traits})
        stage = Stage(self.venue, job)
        judged: Mapping[str, str] = {}
        if job.status == "completed":
            stage.turns, judged = (
                list(read_turns(writer.db, job.id)),
                read_verdicts(writer.db, job.id),
            )
        elif not await self._hold(stage, job, profile):
            return None
        for member in cast.readers:
            if member.key not in judged:
                try:
                    with stage:
                        verdict = await scenes.read(stage, cast, member, profile)
                except UnitError as error:
                    verdict = Failure.of(error)
                writer.verdict(job.id, member.key, verdict)
        return None

    async def _hold(self, stage: Stage, job: Job, profile: Profile | None) -> bool:
        assert profile is not None
        crs, writer = self.cast.crs[job.crs], self.writer
        again = job.starts > 0
        restart = again and crs.cls.stateful(crs.options) and bool(read_turns(writer.db, job.id))
        writer.start(job.id, again, restart)
        history = self.cast.dataset.histories[job.user]
        try:
            with stage:
                end_reason = await scenes.converse(stage, self.cast, job, profile, history)
        except UnitError as error:
            writer.finish(job.id, stage.notes, failure=Failure.of(error))
            return False
        writer.finish(job.id, stage.notes, end_reason)
        return True

    async def traits(self, interview: str) -> Traits | Failure:
        """An interview is made once, however many conversations wait for it."""
        if interview not in self._traits:
            job = find_job(self.writer.db, interview)
            self._traits[interview] = asyncio.create_task(self._enrichment(job))
        return await self._traits[interview]

    async def _enrichment(self, job: Job) -> Traits | Failure:
        cast, writer, profile = self.cast, self.writer, self.profiles[job.user]
        enricher = cast.interview["enricher"]
        if stored := read_verdicts(writer.db, job.id).get(enricher.key):
            return Traits.model_validate_json(stored)
        with Stage(self.venue, job) as stage:
            interview = await self._interview(stage, job)
            if isinstance(interview, Failure):
                return interview
            traits: Traits | Failure
            try:
                traits = await scenes.enrich(stage, enricher, profile, interview.attempts[-1])
            except UnitError as error:
                traits = Failure.of(error)
        writer.verdict(job.id, enricher.key, traits)
        return traits

    async def _interview(self, stage: Stage, job: Job) -> Interview | Failure:
        result, failed = read_outcome(self.writer.db, job.id)
        if failed and (earlier := Failure.model_validate_json(failed)).final:
            return earlier
        if job.status == "completed" and result:
            return Interview.model_validate_json(result)
        self.writer.start(job.id, job.starts > 0)
        profile, history = self.profiles[job.user], self.cast.dataset.histories[job.user]
        try:
            interview = await scenes.interview(stage, self.cast, profile, history)
        except UnitError as error:
            self.writer.finish(job.id, None, failure=Failure.of(error))
            return Failure.of(error)
        failure, audit = None, interview.attempts[-1].audit
        if audit and audit.verdict == "REGENERATE":
            message = f"The audit refused all {len(interview.attempts)} of this user's interviews."
            failure = Failure(
                owner="audit", reason="interview_refused", message=message, final=True
            )
        self.writer.finish(job.id, interview, failure=failure)
        return failure or interview
