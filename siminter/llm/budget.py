"""The limit on what a run folder may spend, and the switch that stops all new calls."""

from pydantic import PositiveFloat, PositiveInt

from siminter.core.errors import Halt
from siminter.core.options import Options


class BudgetOptions(Options):
    usd: PositiveFloat | None = None
    tokens: PositiveInt | None = None


class Budget:
    def __init__(self, limits: BudgetOptions | None = None) -> None:
        self.limits = limits or BudgetOptions()
        self.usd = 0.0  # spent; a resumed run starts from what its folder has cost
        self.tokens = 0
        self.stopped: str | None = None

    def stop(self, reason: str) -> None:
        """Let the calls in flight finish, and make every other raise Halt."""
        self.stopped = self.stopped or reason

    def check(self) -> None:
        if self.stopped:
            raise Halt(self.stopped)
