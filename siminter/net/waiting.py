"""Who goes next when there is not room for all: the conversation that the plan lists first.

Served as they come, a thousand conversations under a tight limit would advance in step. None would
end for hours, their prompts would drop out of the provider's cache between turns, and a budget
would buy the first half of each.
"""

import heapq
import itertools
from contextvars import ContextVar
from typing import Generic, TypeVar

T = TypeVar("T")

# The place in the plan of the work that a task does. The tasks that it starts inherit it.
PLACE: ContextVar[int] = ContextVar("place", default=0)


class Waiting(Generic[T]):
    """By `PLACE`, and among equals by arrival."""

    def __init__(self) -> None:
        self._heap: list[tuple[int, int, T]] = []
        self._arrivals = itertools.count()

    def __len__(self) -> int:
        return len(self._heap)

    def join(self, entry: T, at_front: bool = False) -> None:
        arrival = next(self._arrivals)
        order = (-1, -arrival) if at_front else (PLACE.get(), arrival)
        heapq.heappush(self._heap, (*order, entry))

    def first(self) -> T:
        return self._heap[0][2]

    def pop(self) -> T:
        return heapq.heappop(self._heap)[2]
