"""The driver's end of one worker, for as long as that worker lives."""

import asyncio
import pickle
from collections.abc import Callable
from typing import Any

from siminter.core.records import Turn
from siminter.orchestrator.ray.limits import Account
from siminter.orchestrator.ray.line import Line
from siminter.orchestrator.stage import Venue
from siminter.store.manifest import EndpointState
from siminter.store.queue import Job


class Lost(Exception):
    """The worker died before it had answered."""


class Link(Account):
    """The driver fetches one message at a time, so the store holds the start of all that the
    worker did, with no gap, and nothing can arrive from a worker that has been given up."""

    def __init__(self, actor: Any, venue: Venue, say: Callable[[str], None]) -> None:
        super().__init__(venue.budget)
        self.actor, self.line, self.say, self._venue = actor, Line(self), say, venue
        self.call = actor.call.remote
        self.live = 0  # conversations
        self.knows: set[str] = set()  # the interviews whose rows it has
        self.states: tuple[EndpointState, ...] = ()
        self.patience: float | None = None  # seconds of silence that show its loop to be stuck

    async def push(self) -> None:
        while True:
            await self.call("hear", pickle.dumps(await self.line.take()))

    async def pull(self) -> None:
        while True:
            async with asyncio.timeout(self.patience):
                calls, rows, states = pickle.loads(await self.call("speak"))
            self._venue.writer.extend(rows)
            self.states = states or self.states
            self.line.receive(calls)

    def turn(self, job: Job, turn: Turn) -> None:
        if self._venue.on_turn:
            self._venue.on_turn(job, turn)

    def close(self) -> None:
        self.line.cut(Lost)
        super().close()
