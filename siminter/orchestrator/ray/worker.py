"""A Ray actor with the local engine inside. It stores nothing, and owns no limit."""

import asyncio
import logging
import math
import os
import pickle
import time
from collections.abc import Mapping, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, replace
from functools import partial
from importlib.metadata import version
from threading import Thread
from typing import Any

from siminter.core.collector import patient_collector
from siminter.core.errors import Halt, InputError, SimInterError
from siminter.core.loop import new_event_loop
from siminter.core.progress import log
from siminter.llm.embedded import EmbeddedModel
from siminter.orchestrator.cast import Cast
from siminter.orchestrator.engine import Local, Needs
from siminter.orchestrator.ray.limits import RemoteBudget
from siminter.orchestrator.ray.line import Line
from siminter.orchestrator.ray.parcel import Parcel
from siminter.orchestrator.ray.scratch import scratch_folder
from siminter.orchestrator.stage import Venue
from siminter.store.excerpt import graft, prune
from siminter.store.manifest import ModelInfo
from siminter.store.queue import Job
from siminter.store.writer import Batch, Writer

QUIET_SECONDS = 0.25  # the longest that rows wait for a ride to the driver
STATE_SECONDS = 0.5


@dataclass(frozen=True)
class Kit:
    """All that a worker needs, but for the API keys: Ray may write this to disk."""

    version: str
    parcel: Parcel
    study: bytes  # frozen: the file, the study, the data set, the users and their profiles
    models: Mapping[str, ModelInfo]
    keys: Sequence[str]  # of the cast's members
    scripted: bool  # some of their code is a script's or a notebook's, and has travelled whole
    needs: Needs
    turns: bool  # whether a hook wants them


class Actor:
    """Gives Ray's threads the way into a worker's event loop."""

    THREADS = 4  # for start, hear, speak and close

    def __init__(self) -> None:
        self._worker, self._loop = Worker(), new_event_loop()
        Thread(target=self._loop.run_forever, daemon=True).start()

    def call(self, method: str, *arguments: Any) -> Any:
        work = getattr(self._worker, method)(*arguments)
        return asyncio.run_coroutine_threadsafe(work, self._loop).result()


class Worker:
    def __init__(self) -> None:
        self._line, self._stack = Line(self), AsyncExitStack()
        self._engine: Local | None = None
        self._writer: Writer | None = None
        self._halted: dict[str, str] = {}
        self._live, self._stated = 0, 0.0

    # What the driver calls through Ray.

    async def start(self, kit: Kit, variables: Mapping[str, str]) -> dict[str, str] | str:
        """What `Engine.start` returns, or the message of its error."""
        os.environ.update(variables)
        log.addHandler(_Forward(self._line))
        log.setLevel(logging.INFO)
        try:
            self._engine = await self._build(kit)
            self._halted = await self._engine.start(kit.needs)
        except SimInterError as error:
            return str(error)
        self._stack.enter_context(patient_collector())
        return self._halted

    async def hear(self, message: bytes) -> None:
        self._line.receive(pickle.loads(message))

    async def speak(self) -> bytes:
        """One moment's calls and rows together: a job is never reported done without its rows."""
        calls, states = await self._line.take(QUIET_SECONDS), None
        if self._engine and (not self._live or time.monotonic() - self._stated > STATE_SECONDS):
            states, self._stated = self._engine.endpoints(), time.monotonic()
        return pickle.dumps((calls, self._writer.take() if self._writer else {}, states))

    async def close(self) -> None:
        await self._stack.aclose()

    # What it calls through the line.

    def learn(self, rows: Batch) -> None:
        assert self._writer
        graft(self._writer.db, rows)

    async def conversation(self, job: Job, rows: Batch) -> None:
        assert self._engine and self._writer
        if reason := self._halted.get(job.crs):
            raise Halt(reason)
        self.learn(rows)
        self._live += 1
        try:
            await self._engine.conversation(job)
        finally:
            self._live -= 1
            prune(self._writer.db, job)

    def stop(self, reason: str) -> None:
        self._budget.stop(reason)

    async def _build(self, kit: Kit) -> Local:
        if (own := version("siminter")) != kit.version:
            raise InputError(f"SimInter is {own} there, not {kit.version}. Install the same.")
        scratch = self._stack.enter_context(scratch_folder())
        relocate = self._stack.enter_context(kit.parcel.opened(scratch / "files"))
        try:
            file, study, dataset, users, profiles = pickle.loads(kit.study)
        except ImportError as error:
            raise InputError(f"{error}. Install it on each of the cluster's machines.") from None
        file = replace(file, settings=relocate(file.settings), folder=relocate(file.folder))
        budget = self._budget = RemoteBudget(study.budget, self._line)
        cast = await self._stack.enter_async_context(Cast(file, relocate(study), budget))
        for model in cast.models.values():
            # By default it takes every core, and so would each other worker on the machine.
            if isinstance(model, EmbeddedModel) and not model.options.threads:
                threads = math.ceil(study.engine.cpus)
                model.options = model.options.model_copy(update={"threads": threads})
        cast.prepare(dataset, users)
        budget.share_endpoints()
        await cast.identify(kit.models)
        for member, key in zip(cast.members, kit.keys, strict=True):
            if member.key != key and not kit.scripted:
                raise InputError(
                    f"'{member.label}' is not the same there as here: its code, its prompts or its"
                    " model differ. Install the same versions, and edit no file during a run."
                )
            member.key = key
        self._writer = self._stack.enter_context(Writer(scratch))
        on_turn = partial(self._line.tell, "turn") if kit.turns else None
        return Local(cast, profiles, Venue(self._writer, dataset.catalog, budget, on_turn))


class _Forward(logging.Handler):
    def __init__(self, line: Line) -> None:
        super().__init__()
        self._line, self._loop = line, asyncio.get_running_loop()

    def emit(self, record: logging.LogRecord) -> None:
        self._loop.call_soon_threadsafe(self._line.tell, "say", record.getMessage())
