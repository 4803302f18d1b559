"""Ends requests that have hung, with one timer for all of them."""

import asyncio

LEAST_PATIENCE = 10.0
LEAST_STRETCH = 5
ENOUGH_REPLIES = 20


class Watchdog:
    """Time is counted in ticks, so a busy event loop or a laptop asleep is no server's fault."""

    def __init__(self, timeout: float) -> None:
        self.timeout = timeout
        self.clock = 0.0
        self.longest = 1  # reply so far, in tokens
        self.watched: dict[asyncio.Timeout, tuple[float, float, int]] = {}
        self._slowest, self._replies = 0.0, 0
        self._timer: asyncio.TimerHandle | None = None

    def watch(self, deadline: asyncio.Timeout, patience: float, bound: int) -> None:
        """Expire at the timeout, or at `patience` times the wait that marks a dead connection.

        A sound reply of `bound` tokens may be as much slower than the others as it is longer.
        """
        self.watched[deadline] = (self.clock, patience, bound)
        if self._timer is None:
            self._wind()

    def replied(self, seconds: float) -> None:
        self._replies += 1
        if seconds > self._slowest:
            self._slowest = seconds

    def close(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None

    def _wind(self) -> None:
        tick = min(0.5, self.timeout / 10)
        self._timer = asyncio.get_running_loop().call_later(tick, self._tick, tick)

    def _tick(self, tick: float) -> None:
        least = LEAST_PATIENCE if self._replies >= ENOUGH_REPLIES else self.timeout
        for deadline, (since, patience, bound) in self.watched.items():
            stretch = max(LEAST_STRETCH, bound / self.longest)
            unheard_of = max(least, stretch * self._slowest)
            overdue = self.clock - since >= min(self.timeout, unheard_of * patience)
            if overdue and not deadline.expired():
                deadline.reschedule(0)
        self.clock += tick
        self._timer = None
        if self.watched:
            self._wind()
