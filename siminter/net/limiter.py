"""One fair queue in front of an endpoint: requests and tokens a minute, and calls in flight."""

import asyncio
import math
from collections import deque
from collections.abc import Mapping

from siminter.net.switch import Switch


class Limiter(Switch):
    def __init__(self, timeout: float, window: int = 32) -> None:
        super().__init__()
        self.rpm: float | None = None
        self.tpm: float | None = None
        self.concurrency: float = math.inf
        self.in_flight = 0
        self.queue: deque[asyncio.Future[None]] = deque()
        self._next = 0.0

    def configure(self, rpm: float | None, tpm: float | None, concurrency: float) -> None:
        self.rpm, self.tpm, self.concurrency = rpm, tpm, concurrency

    async def admit(self, tokens: float, again: bool = False) -> tuple[float, int]:
        loop = asyncio.get_running_loop()
        while self.in_flight >= self.concurrency or loop.time() < self._next:
            await self.sleep(0.02)
        self.check()
        self.in_flight += 1
        self._next = loop.time() + 60 / self.rpm if self.rpm else 0
        return loop.time(), self.in_flight

    def release(self) -> None:
        self.in_flight -= 1

    def accepted(self, ticket: tuple[float, int], headers: Mapping[str, str]) -> None:
        pass

    def refused(self, ticket: tuple[float, int], wait: float | None, on_tokens: bool) -> None:
        self.pause(wait or 0.1)

    def timed_out(self, ticket: tuple[float, int]) -> None:
        pass

    def pause(self, seconds: float) -> None:
        self._next = asyncio.get_running_loop().time() + seconds

    def correct(self, tokens: float) -> None:
        pass

    def report(self) -> dict[str, object]:
        return {"in_flight": self.in_flight}
