"""Whether an error is a CRS's own, and so a result, or its server is failing everyone.

The error does not say, and the conversations beside it may be few or slow. So the server is sent,
in a session of its own, an opening that it has answered before.
"""

import asyncio
import itertools
import math
import time
from collections.abc import Awaitable, Callable

from siminter.core.errors import UnitError
from siminter.core.progress import log
from siminter.llm.model import Message, user
from siminter.net.endpoint import Endpoint

DOWN = 5  # such trials that fail in a row are an outage, and not a CRS that often fails
FIRST_PAUSE, LONGEST_PAUSE = 0.1, 4.0

Trial = Callable[[Message], Awaitable[object]]


class Outage:
    def __init__(self, endpoint: Endpoint) -> None:
        self.opening = user("Hello.")  # until it has answered one
        self._endpoint, self._trying = endpoint, asyncio.Lock()
        self._up = asyncio.Event()
        self._up.set()
        self._served = -math.inf  # when the latest good trial was sent
        self._ended = -math.inf  # when the latest outage did

    async def over(self) -> float:
        """Hold a turn back while trials are failing. Returns the time."""
        await self._up.wait()
        return time.monotonic()

    async def explains(self, sent: float, trial: Trial) -> bool:
        """Whether a turn that has just failed met an outage. Waits for its end, or raises Halt."""
        failed = time.monotonic()
        async with self._trying:
            if self._served <= failed:
                try:
                    await self._until_served(trial)
                finally:
                    self._up.set()
        return sent < self._ended

    async def _until_served(self, trial: Trial) -> None:
        endpoint, began, pause = self._endpoint, time.monotonic(), FIRST_PAUSE
        for failures in itertools.count():
            sent = time.monotonic()
            try:
                await trial(self.opening)
            except UnitError as error:
                problem, lasted = error.message, time.monotonic() - began
            else:
                self._served = sent
                self._ended = sent if failures >= DOWN else self._ended
                return
            self._up.clear()
            if failures + 1 >= DOWN and lasted >= endpoint.options.outage:
                raise endpoint.halt(f"{problem} Nothing has succeeded for {lasted:.0f} s.")
            if failures + 1 == DOWN:
                log.info(f"Waiting for a CRS that fails every request. {problem}")
            await endpoint.limiter.sleep(pause)
            pause = min(2 * pause, LONGEST_PAUSE)
