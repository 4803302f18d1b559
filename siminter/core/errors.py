"""The three ways in which work goes wrong, by what should happen next."""

from typing import Literal

# "source" is the tool that made an imported dialogue; "siminter" is a bug of ours.
Owner = Literal["model", "crs", "plugin", "audit", "source", "siminter"]


class SimInterError(Exception):
    """An error whose message is written for the user: the cause, then the fix."""


class InputError(SimInterError):
    """A bad study, file or argument. Nothing has been paid for; the command exits with 2."""


class Halt(SimInterError):
    """Work cannot go on for now (no credit, a dead endpoint, the budget) and stays pending."""


class UnitError(SimInterError):
    """One unit of work has failed, and is stored as a failure.

    `final` marks a result, such as a CRS's own error. A resume tries every other failure again.
    """

    def __init__(self, owner: Owner, reason: str, message: str, final: bool = False) -> None:
        super().__init__(owner, reason, message, final)
        self.owner, self.reason, self.message, self.final = owner, reason, message, final

    def __str__(self) -> str:
        return self.message
