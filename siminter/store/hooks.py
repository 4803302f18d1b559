"""How a display in the same process hears of what is being stored."""

from collections.abc import Callable
from dataclasses import dataclass

from siminter.core.records import Turn
from siminter.store.manifest import Pulse
from siminter.store.queue import Job

OnTurn = Callable[[Job, Turn], None]


@dataclass(frozen=True)
class Hooks:
    """Both are called on the event loop, so they must be quick."""

    on_turn: OnTurn | None = None
    on_pulse: Callable[[Pulse, int, int], None] | None = None  # with units done, and to do
