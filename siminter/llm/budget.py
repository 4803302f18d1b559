"""The limit on what a run folder may spend, and the switch that stops all new calls."""

import asyncio
import math

from pydantic import PositiveFloat, PositiveInt

from siminter.core.errors import Halt
from siminter.core.options import Options
from siminter.net.switch import Traffic
from siminter.net.waiting import Waiting


class BudgetOptions(Options):
    usd: PositiveFloat | None = None
    """US dollars that the run folder may cost, over all launches."""
    tokens: PositiveInt | None = None
    """Prompt and completion tokens that the run folder may use, over all launches."""


class Budget(Traffic):
    """A call holds its worst case until its real cost is known.

    One that does not fit waits for those in flight, so the run narrows as the end nears, and
    stops when a single call no longer fits.
    """

    def __init__(self, limits: BudgetOptions | None = None) -> None:
        super().__init__()
        self.usd = 0.0  # spent; a resumed run starts from what its folder has cost
        self.tokens = 0
        self._held_usd, self._held_tokens, self._holders = 0.0, 0, 0
        self._queue: Waiting[tuple[asyncio.Future[None], int, float]] = Waiting()
        self.listeners.add(lambda reason: self._drain())
        self.configure(limits or BudgetOptions())

    def configure(self, limits: BudgetOptions) -> None:
        """Change the limits, at any time before the stop."""
        self.limits = limits
        self._most_usd, self._most_tokens = limits.usd or math.inf, limits.tokens or math.inf
        self._drain()

    async def reserve(self, tokens: int, usd: float) -> None:
        """Hold this much until `settle`, or raise Halt."""
        self.check()
        if not self._queue and self._hold(tokens, usd):
            return
        turn = asyncio.get_running_loop().create_future()
        self._queue.join((turn, tokens, usd))
        self._drain()
        try:
            await turn
        except asyncio.CancelledError:
            if turn.done() and not turn.cancelled() and not turn.exception():
                self.settle(tokens, usd, 0, 0.0)
            raise

    def settle(self, held_tokens: int, held_usd: float, tokens: int, usd: float) -> None:
        self._holders -= 1
        self._held_tokens -= held_tokens
        self._held_usd -= held_usd
        self.tokens += tokens
        self.usd += usd
        if self._queue:
            self._drain()

    def _hold(self, tokens: int, usd: float) -> bool:
        if (
            self.tokens + self._held_tokens + tokens > self._most_tokens
            or self.usd + self._held_usd + usd > self._most_usd
        ):
            return False
        self._holders += 1
        self._held_tokens += tokens
        self._held_usd += usd
        return True

    def _drain(self) -> None:
        while self._queue:
            turn, tokens, usd = self._queue.first()
            if turn.done():
                pass
            elif self.stopped:
                turn.set_exception(Halt(self.stopped))
            elif self._hold(tokens, usd):
                turn.set_result(None)
            else:
                if not self._holders:
                    self.stop(self._spent(tokens))
                return
            self._queue.pop()

    def _spent(self, tokens: int) -> str:
        if self.tokens + tokens > self._most_tokens:
            setting, used = "tokens", f"{self.tokens:,} of {self._most_tokens:,} tokens"
        else:
            setting, used = "usd", f"${self.usd:,.4f} of ${self._most_usd:,g}"
        return f"The budget is spent ({used}). Raise budget.{setting} to go on."
