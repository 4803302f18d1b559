"""Stopping work: calls in flight finish, and all others raise Halt at once."""

import asyncio
import time
from collections.abc import Callable, Hashable
from typing import Any

from siminter.core.errors import Halt


class Switch:
    def __init__(self) -> None:
        self.stopped: str | None = None
        self.listeners: set[Callable[[str], None]] = set()

    def stop(self, reason: str) -> None:
        """Let the calls in flight finish, and make every other raise Halt.

        Call it on the event loop's thread.
        """
        if self.stopped is None:
            self.stopped = reason
            for listener in list(self.listeners):
                listener(reason)

    def check(self) -> None:
        if self.stopped:
            raise Halt(self.stopped)

    async def sleep(self, seconds: float) -> None:
        """Wait, unless work stops first."""
        self.check()
        woken: asyncio.Future[str] = asyncio.get_running_loop().create_future()
        self.listeners.add(woken.set_result)
        try:
            await asyncio.wait([woken], timeout=seconds)
        finally:
            self.listeners.discard(woken.set_result)
        self.check()


class Traffic(Switch):
    """The switch of a whole run. It knows the run's endpoints, which share its open files."""

    def __init__(self) -> None:
        super().__init__()
        self.endpoints: dict[Hashable, Any] = {}
        self._turns: dict[str, float] = {}

    async def pace(self, name: str, rpm: float) -> None:
        """Wait for a turn at something that has a limit and is no endpoint."""
        now = time.monotonic()
        turn = max(now, self._turns.get(name, 0.0))
        self._turns[name] = turn + 60 / rpm
        await self.sleep(turn - now)
