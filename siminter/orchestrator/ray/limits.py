"""One budget, and one limiter an endpoint, for the whole cluster: the driver's own.

A worker asks before each call and reports how it went. So a limit needs no dividing, an idle
worker holds none of it, and what one worker's refusals teach slows them all.
"""

import asyncio
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from siminter.llm.budget import Budget, BudgetOptions
from siminter.net.endpoint import Endpoint
from siminter.net.learner import Ticket
from siminter.net.limiter import Limiter
from siminter.net.waiting import PLACE
from siminter.orchestrator.ray.line import Line


class Account:
    """In the driver, what one worker holds. An endpoint is named by its position."""

    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._endpoints: Sequence[Endpoint] = list(budget.endpoints.values())
        self._tickets: dict[tuple[int, int], Ticket] = {}
        self._holds: Counter[tuple[int, float]] = Counter()

    async def admit(self, at: int, tokens: float, again: bool, place: int) -> int:
        PLACE.set(place)
        ticket = await self._endpoints[at].limiter.admit(tokens, again)
        self._tickets[at, ticket.number] = ticket
        return ticket.number

    def outcome(self, at: int, number: int, method: str, *details: Any) -> None:
        self.adjust(at, method, self._tickets[at, number], *details)

    def adjust(self, at: int, method: str, *arguments: Any) -> None:
        getattr(self._endpoints[at].limiter, method)(*arguments)

    def release(self, at: int, number: int) -> None:
        del self._tickets[at, number]
        self._endpoints[at].limiter.release()

    async def reserve(self, tokens: int, usd: float, place: int) -> None:
        PLACE.set(place)
        await self._budget.reserve(tokens, usd)
        self._holds[tokens, usd] += 1

    def settle(self, held_tokens: int, held_usd: float, tokens: int, usd: float) -> None:
        self._holds[held_tokens, held_usd] -= 1
        if not self._holds[held_tokens, held_usd]:
            del self._holds[held_tokens, held_usd]
        self._budget.settle(held_tokens, held_usd, tokens, usd)

    async def pace(self, name: str, rpm: float) -> None:
        await self._budget.pace(name, rpm)

    def close(self) -> None:
        """Take it all back. Calls in flight may be paid for, so they count at their worst."""
        sent = sum(ticket.tokens > 0 for ticket in self._tickets.values())
        for rank, held in enumerate(sorted(self._holds.elements(), reverse=True)):
            self.settle(*held, *(held if rank < sent else (0, 0.0)))
        for ticket in list(self._tickets):
            self.release(*ticket)


class RemoteBudget(Budget):
    """In a worker, the way to its `Account`."""

    def __init__(self, limits: BudgetOptions, line: Line) -> None:
        super().__init__(limits)
        self._line, self._limited = line, bool(limits.usd or limits.tokens)

    def share_endpoints(self) -> None:
        """Those that the study names. One that is made later, as an embedded model's, is ours."""
        for at, endpoint in enumerate(self.endpoints.values()):
            endpoint.limiter = RemoteLimiter(at, self._line)
            self.listeners.add(endpoint.limiter.stop)

    async def reserve(self, tokens: int, usd: float) -> None:
        self.check()
        if self._limited:
            unused = partial(self.settle, tokens, usd, 0, 0.0)
            await self._line.borrow(lambda _: unused(), "reserve", tokens, usd, PLACE.get())

    def settle(self, held_tokens: int, held_usd: float, tokens: int, usd: float) -> None:
        if self._limited:
            self._line.tell("settle", held_tokens, held_usd, tokens, usd)

    async def pace(self, name: str, rpm: float) -> None:
        await self._line.ask("pace", name, rpm)


class RemoteLimiter(Limiter):
    def __init__(self, at: int, line: Line) -> None:
        super().__init__(timeout=0)
        self._at, self._line = at, line
        self._numbers: dict[object, int] = {}  # a task releases the ticket that it was given
        self._outcome = partial(line.tell, "outcome", at)
        self._adjust = partial(line.tell, "adjust", at)
        self._release = partial(line.tell, "release", at)
        self.listeners.add(partial(self._adjust, "stop"))

    async def admit(self, tokens: float, again: bool = False) -> Ticket:
        self.check()
        number = await self._line.borrow(
            self._release, "admit", self._at, tokens, again, PLACE.get()
        )
        self._numbers[asyncio.current_task()] = number
        return Ticket(number, 0.0, tokens, 0.0, 0)

    def release(self) -> None:
        self._release(self._numbers.pop(asyncio.current_task()))

    def accepted(self, ticket: Ticket, seconds: float, headers: Mapping[str, str]) -> None:
        stated = {name.lower(): headers[name] for name in headers if "ratelimit" in name.lower()}
        self._outcome(ticket.number, "accepted", seconds, stated)

    def refused(self, ticket: Ticket, wait: float | None, on_tokens: bool) -> None:
        self._outcome(ticket.number, "refused", wait, on_tokens)

    def timed_out(self, ticket: Ticket, seconds: float) -> None:
        self._outcome(ticket.number, "timed_out", seconds)

    def pause(self, seconds: float) -> None:
        self._adjust("pause", seconds)

    def correct(self, tokens: float) -> None:
        self._adjust("correct", tokens)
