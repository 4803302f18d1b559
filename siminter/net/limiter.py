"""One queue in front of an endpoint: requests and tokens a minute, and calls in flight."""

import asyncio
import math
import time
from collections import deque
from collections.abc import Mapping
from typing import Any

from siminter.core.errors import Halt
from siminter.net.faults import seconds_in
from siminter.net.learner import RAMP, Learner, Ticket
from siminter.net.switch import Switch
from siminter.net.waiting import Waiting

HEADROOM = 0.98  # of a known limit, since requests never arrive as evenly as they leave
LATENESS = 0.012  # seconds of a late timer that are made up for
CONNECTING = 0.03  # seconds
WINDOWS = (1, 10, 60)  # seconds over which providers count
THROUGHPUT_SECONDS = 10


class Rate:
    """Even spacing, since a limit a minute may be enforced each second.

    A request goes when its turn comes, whatever its size, and delays the next in proportion.
    """

    def __init__(self, unit: str) -> None:
        self.configured: float | None = None  # these two are a minute
        self.stated: float | None = None
        self.gap = 0.0  # seconds a unit
        self.free = 0.0  # when the next request may go
        self._headers = [f"x-ratelimit-{part}-{unit}" for part in ("limit", "remaining", "reset")]
        self._longest_reset = self._refill = 0.0

    @property
    def limit(self) -> float | None:
        return min(filter(None, (self.configured, self.stated)), default=None)

    def update(self) -> None:
        self.gap = 60 / HEADROOM / limit if (limit := self.limit) else 0.0

    def charge(self, now: float, amount: float) -> None:
        # After a rest, a request opens a connection and arrives late: the next must not crowd it.
        start = now + CONNECTING if self.free < now - 1 else max(self.free, now - LATENESS)
        self.free = start + amount * self.gap

    def read(self, headers: Mapping[str, str]) -> float:
        """Take note of a stated limit. Returns what is left of it, if it is not yet being paced.

        Headers name no window, but once half is used, the time to the reset gives it away.
        """
        try:
            limit, left = float(headers[self._headers[0]]), float(headers[self._headers[1]])
        except (KeyError, ValueError):
            return math.inf
        if not (0 < limit < math.inf and left >= 0):  # Azure sends -1 and 0
            return math.inf
        if left <= limit / 2:
            reset = seconds_in(headers.get(self._headers[2], ""))
            if reset is None:
                self._longest_reset = self._refill = 60
            else:
                self._longest_reset = max(self._longest_reset, reset)
                self._refill = max(self._refill, reset * limit / (limit - left))
        if not self._refill:
            return left
        window = next((n for n in WINDOWS if self._longest_reset <= 1.2 * n), None)
        stated = window and limit * 60 / min(window, self._refill)  # None for a daily quota
        if stated != self.stated:
            self.stated = stated
            self.update()
        return math.inf


class Limiter(Switch):
    """Requests go in the plan's order, whatever their size. One sent again goes to the front."""

    def __init__(self, timeout: float, window: float = 32) -> None:
        super().__init__()
        self.timeout = timeout
        self.requests, self.tokens, self.learner = Rate("requests"), Rate("tokens"), Learner()
        self.concurrency = math.inf
        self.window = window  # requests in flight that the server can answer in time
        self.in_flight = 0
        self._left = math.inf  # requests that the server last said it had room for
        self._queue: Waiting[tuple[asyncio.Future[Ticket], float]] = Waiting()
        self._timer: asyncio.TimerHandle | None = None
        self._free = 0.0  # when the learnt pace lets the next request go
        self._paced = False  # whether that pace is holding the queue back
        self._beside, self._latency, self._fastest = 0.0, 0.0, math.inf
        self._done, self._done_tokens = 0, 0.0
        self._history: deque[tuple[float, int, float]] = deque()
        self.listeners.add(self._dismiss)

    def configure(self, rpm: float | None, tpm: float | None, concurrency: float) -> None:
        """Change the limits, at any time."""
        self.requests.configured, self.tokens.configured = rpm, tpm
        for rate in (self.requests, self.tokens):
            gap = rate.gap
            rate.update()
            if gap != rate.gap:
                rate.free = 0.0
        if rpm and self.learner.limit is None:  # no need to climb to a limit that is known
            self.learner.pace = self.learner.ramp = max(self.learner.pace, rpm / 30)
        self.concurrency = concurrency
        if self._queue:
            self._drain()

    async def admit(self, tokens: float, again: bool = False) -> Ticket:
        """Wait for a turn, or raise Halt. The caller must `release` it."""
        self.check()
        loop = asyncio.get_running_loop()
        if not self._queue and self._has_room() and self._opens() <= (now := loop.time()):
            return self._take(now, tokens)
        turn: asyncio.Future[Ticket] = loop.create_future()
        self._queue.join((turn, tokens), at_front=again)
        if self._timer is None:
            self._drain()
        try:
            ticket = await turn
            self.check()
        except BaseException:
            if turn.done() and not turn.cancelled() and not turn.exception():
                self.release()
            raise
        return ticket

    def release(self) -> None:
        self.in_flight -= 1
        if self._queue and self._timer is None:
            self._drain()

    def accepted(self, ticket: Ticket, seconds: float, headers: Mapping[str, str]) -> None:
        self._done += 1
        self._done_tokens += ticket.tokens
        self._fastest = min(self._fastest, seconds)
        self._observe(ticket, seconds)
        if "x-ratelimit-limit-requests" in headers or "x-ratelimit-limit-tokens" in headers:
            left = min(
                self.requests.read(headers), self.tokens.read(headers) / (ticket.tokens or 1)
            )
            self._left = max(1.0, left)

    def refused(self, ticket: Ticket, wait: float | None, on_tokens: bool) -> None:
        self.learner.refused(asyncio.get_running_loop().time(), ticket, wait, on_tokens)
        self._free = self.learner.paused_until  # it used none of the limit
        if self._queue:
            self._drain()

    def timed_out(self, ticket: Ticket, seconds: float) -> None:
        self._observe(ticket, seconds)

    def pause(self, seconds: float) -> None:
        until = asyncio.get_running_loop().time() + seconds
        self.learner.paused_until = max(self.learner.paused_until, until)

    def correct(self, tokens: float) -> None:
        """Charge what a request used beyond its reservation, or refund what it did not."""
        self._done_tokens += tokens
        if self.tokens.gap:
            self.tokens.free += tokens * self.tokens.gap
            if tokens < 0 and self._queue:
                self._drain()

    def report(self) -> dict[str, Any]:
        """This limiter's part of an EndpointState."""
        now, history, learner = time.monotonic(), self._history, self.learner
        history.append((now, self._done, self._done_tokens))
        while len(history) > 2 and history[1][0] < now - THROUGHPUT_SECONDS:
            history.popleft()
        then, done, tokens = history[0]
        minutes = max(now - then, 0.1) / 60
        limits = {"rpm_limit": self.requests.limit, "tpm_limit": self.tokens.limit}
        if learner.limit:
            name = "tpm_limit" if learner.usual_tokens else "rpm_limit"
            learnt = 60 * max(learner.limit, learner.pace) * (learner.usual_tokens or 1)
            limits[name] = min(learnt, limits[name] or math.inf)
        return {
            "in_flight": self.in_flight,
            "queued": len(self._queue),
            "rpm": (self._done - done) / minutes,
            "tpm": max(0.0, self._done_tokens - tokens) / minutes,
            "waiting": self._obstacle(now) if self._queue else None,
            **limits,
        }

    def _obstacle(self, now: float) -> str:
        if (pause := self.learner.paused_until - now) > 0:
            return f"paused for {math.ceil(pause)} s after a refusal"
        if self.in_flight >= self.concurrency:
            return "at the limit on requests in flight"
        if not self._has_room():
            return "for replies, so as not to overload the server"
        learnt = "at the learnt limit" if self.learner.limit else "while speeding up"
        known = [(self.requests.free, "at the rpm limit"), (self.tokens.free, "at the tpm limit")]
        return max([(self._free, learnt), *known])[1]

    def _observe(self, ticket: Ticket, seconds: float) -> None:
        """A server that queues never refuses, it only slows. By Little's law, this many requests
        in flight would take half the timeout."""
        weight = 0.05 if self._latency else 1.0
        self._beside += weight * (ticket.beside - self._beside)
        self._latency += weight * (max(seconds, 1e-4) - self._latency)
        # A steep climb overshoots a limit by more, and gains little where replies are slow.
        self.learner.climb = min(RAMP, max(1.0, 2 / self._latency))
        bearable = max(self.timeout / 2, 1.5 * self._fastest if self._done else 0)
        fits = self._beside * bearable / self._latency
        self.window = max(1.0, fits if self._latency > bearable else max(fits, self.window))

    def _has_room(self) -> bool:
        return self.in_flight < min(self.window, self.concurrency, self._left)

    def _opens(self) -> float:
        return max(self._free, self.learner.paused_until, self.requests.free, self.tokens.free)

    def _take(self, now: float, tokens: float) -> Ticket:
        learner = self.learner
        self.in_flight += 1
        ticket = learner.admit(now, tokens, self.in_flight, self._paced)
        self._free = max(self._free, now - LATENESS) + ticket.cost / learner.pace + learner.scout
        learner.scout = 0.0
        if self.requests.gap:
            self.requests.charge(now, 1)
        if self.tokens.gap:
            self.tokens.charge(now, tokens)
        return ticket

    def _drain(self) -> None:
        loop, queue = asyncio.get_running_loop(), self._queue
        if self._timer:
            self._timer.cancel()
            self._timer = None
        now = loop.time()
        while queue and self._has_room():
            turn, tokens = queue.first()
            if not turn.done():
                if (opens := self._opens()) > now:
                    self._paced = opens == self._free
                    self._timer = loop.call_later(max(opens - now, 0.001), self._drain)
                    return
                turn.set_result(self._take(now, tokens))
            queue.pop()
        self._paced = False

    def _dismiss(self, reason: str) -> None:
        while self._queue:
            turn, _ = self._queue.pop()
            if not turn.done():
                turn.set_exception(Halt(reason))
