"""The engine that hands the sweep's conversations to Ray's workers, and replaces those that die."""

import asyncio
import math
import os
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

import ray
from ray.exceptions import RayError

from siminter.core.errors import Halt, InputError
from siminter.core.history import Profile
from siminter.core.progress import log
from siminter.core.registry import component
from siminter.data.dataset import Source
from siminter.net.endpoint import NOTICE_EVERY
from siminter.orchestrator.cast import Cast
from siminter.orchestrator.engine import Needs
from siminter.orchestrator.ray.cluster import Room, connected
from siminter.orchestrator.ray.link import Link, Lost
from siminter.orchestrator.ray.parcel import Parcel, frozen
from siminter.orchestrator.ray.worker import Actor, Kit
from siminter.orchestrator.stage import Venue
from siminter.store.excerpt import excerpt
from siminter.store.manifest import EndpointState
from siminter.store.queue import Job, find_job, read_verdicts

DEATHS = 3  # under one conversation, or in a row while starting, show that it is not bad luck
LEAST_PATIENCE = 60.0
CLOSE_SECONDS = 5


class OnRay:
    def __init__(self, cast: Cast, profiles: Mapping[str, Profile], venue: Venue) -> None:
        self._cast, self._profiles, self._venue = cast, profiles, venue
        self._stack = ExitStack()
        self._posts: list[asyncio.Task[str]] = []  # each keeps one worker employed
        self._links: list[Link] = []  # the dead too, whose requests still count
        self._ready: list[Link] = []
        self._homes: dict[str, Link] = {}  # who makes an interview
        self._halted: dict[str, str] = {}
        self._said: dict[str, float] = {}

    async def start(self, needs: Needs) -> dict[str, str]:
        if not needs.conversations:
            return {}
        cast = self._cast
        most = min(needs.conversations, cast.study.concurrency)
        room = self._stack.enter_context(connected(cast.study.engine, most))
        log.info(f"Waiting for Ray to start {room.workers} worker{'s' * (room.workers > 1)}.")
        for endpoint in cast.budget.endpoints.values():
            endpoint.configure(endpoint.options)
        cast.budget.listeners.add(self._stop)
        kit = ray.put(self._kit(needs, room))
        self._posts = [asyncio.create_task(self._post(room, kit)) for _ in range(room.workers)]
        # The first to be ready would get all of a small study, so the others have as long again.
        began, deadline = time.monotonic(), math.inf
        while len(self._ready) < room.fit and time.monotonic() < deadline:
            for post in filter(asyncio.Task.done, self._posts):
                raise InputError(post.result())
            if self._ready:
                deadline = min(deadline, 2 * time.monotonic() - began)
            await asyncio.sleep(0.05)
        return self._halted

    async def conversation(self, job: Job) -> None:
        writer = self._venue.writer
        for _ in range(DEATHS):
            while not self._ready:
                if all(post.done() for post in self._posts):
                    raise Halt(self._posts[0].result())
                await self._cast.budget.sleep(0.25)
            self._cast.budget.check()
            link = self._worker_for(job)
            link.live += 1
            try:
                await link.line.ask("conversation", job, excerpt(writer.db, job))
                return
            except Lost:  # it goes on from what had reached the store, as after a resume
                job = find_job(writer.db, job.key)
            finally:
                link.live -= 1
        raise Halt(
            f"{DEATHS} Ray workers in turn died or hung while holding one conversation. Check"
            " whether a plug-in crashes, blocks inside `async def` or runs out of memory."
        )

    def endpoints(self) -> tuple[EndpointState, ...]:
        """The limits are the driver's, and the requests the workers'."""
        states = {state.name: state for state in self._cast.endpoints()}
        for link in self._links:
            for own in link.states:
                total = states.setdefault(own.name, own)
                if total is not own:
                    counts = ("requests", "retries", "refusals")
                    sums = {name: getattr(total, name) + getattr(own, name) for name in counts}
                    last = {"last_error": own.last_error or total.last_error}
                    states[own.name] = total.model_copy(update=sums | last)
        return tuple(states.values())

    async def close(self) -> None:
        with self._stack:
            for post in self._posts:
                post.cancel()
            for ending in await asyncio.gather(*self._posts, return_exceptions=True):
                if isinstance(ending, Exception):
                    raise ending

    def _worker_for(self, job: Job) -> Link:
        """The least busy one, except that all who wait for an interview wait where it is made."""
        db, makers = self._venue.writer.db, {one.key for one in self._cast.interview.values()}
        link = min(self._ready, key=lambda one: one.live)
        sources = list(self._interviews(job))
        settled = [not makers.isdisjoint(read_verdicts(db, one.id)) for one in sources]
        if not all(settled):
            home = self._homes.get(sources[-1].key)
            link = self._homes[sources[-1].key] = home if home in self._ready else link
        for source, done in zip(sources, settled, strict=True):
            if source.key not in link.knows:
                link.knows.add(source.key)
                link.line.tell("learn", excerpt(db, source, done))
        return link

    def _interviews(self, job: Job) -> Iterator[Job]:
        """The job's interview, then any that this one draws on."""
        while job.interview:
            yield (job := find_job(self._venue.writer.db, job.interview))

    async def _post(self, room: Room, kit: Any) -> str:
        """Returns why no worker can fill it."""
        actors = ray.remote(Actor).options(max_concurrency=Actor.THREADS, **room.resources)
        deaths = 0
        while True:
            # Not `max_restarts`: with a new actor, no message can be taken for the last one's.
            link = Link(actors.remote(), self._venue, self._say)
            self._links.append(link)
            try:
                await self._employ(link, kit)
            except InputError as error:
                problem = str(error)
                break
            except (RayError, TimeoutError) as error:
                deaths = 0 if link.patience else deaths + 1
                if deaths == DEATHS:
                    problem = f"It died {DEATHS} times. Ray says: {error}"
                    break
                self._say("A Ray worker was lost. Its work goes on, and it is being replaced.")
        problem = f"On a Ray worker: {problem}"
        if self._ready:
            self._say(problem)
        return problem

    async def _employ(self, link: Link, kit: Any) -> None:
        """It ends only by raising."""
        tasks = [*map(asyncio.create_task, (link.pull(), link.push(), self._enlist(link, kit)))]
        try:
            await asyncio.gather(*tasks)
        finally:
            for task in tasks:
                task.cancel()
            await self._dismiss(link)

    async def _enlist(self, link: Link, kit: Any) -> None:
        # As an argument, unlike in a runtime environment, the keys enter none of Ray's records.
        halted = await link.call("start", kit, self._variables())
        if isinstance(halted, str):
            raise InputError(halted)
        self._halted |= halted
        timeouts = (member.options.timeout for member in self._cast.members)
        link.patience = max([LEAST_PATIENCE, *timeouts])
        self._ready.append(link)

    async def _dismiss(self, link: Link) -> None:
        if link in self._ready:
            self._ready.remove(link)
        try:
            self._venue.writer.commit()  # what is taken up elsewhere starts from all that came
        except Halt as full:
            self._cast.budget.stop(str(full))
        link.close()
        try:
            with suppress(RayError, TimeoutError):
                await asyncio.wait_for(link.call("close"), CLOSE_SECONDS)
        finally:
            ray.kill(link.actor)

    def _stop(self, reason: str) -> None:
        for link in self._ready:
            link.line.tell("stop", reason)

    def _say(self, text: str) -> None:
        """Once, though every worker has the same news."""
        if time.monotonic() - self._said.get(text, -math.inf) > NOTICE_EVERY:
            self._said[text] = time.monotonic()
            log.info(text)

    def _kit(self, needs: Needs, room: Room) -> Kit:
        cast, parcel = self._cast, Parcel()
        file, study = cast.file, cast.study
        if room.joined:
            parcel.pack(file.folder, file.settings, self._used())
        return Kit(
            version=version("siminter"),
            parcel=parcel,
            study=frozen((file, study, cast.dataset, cast.users, self._profiles)),
            models=cast.infos,
            keys=[member.key for member in cast.members],
            scripted="__main__:" in str(file.written()),
            needs=needs,
            turns=self._venue.on_turn is not None,
        )

    def _used(self) -> Iterator[object]:
        """Whatever may be, or hold, a plug-in's code or a path. The data travel already read."""
        cast = self._cast
        yield cast.study.engine.files
        yield component(cast.file, "dataset", Source, "data", cast.study.data, "data").cls
        for model in cast.models.values():
            yield type(model), model.options
        for member in cast.members:
            prompts = member.cls.prompt_file
            yield member.cls, member.options, prompts if isinstance(prompts, Path) else None
            if ranker := getattr(member.casting.shared, "component", None):
                yield ranker.cls, ranker.options

    def _variables(self) -> dict[str, str]:
        cast = self._cast
        names = {*cast.study.engine.env}
        names |= {getattr(model.options, "api_key_env", "") for model in cast.models.values()}
        for member in cast.members:
            names.update(getattr(member.casting.shared, "secrets", ()))
        return {name: os.environ[name] for name in names if name}
