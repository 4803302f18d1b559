"""The three ways in which providers count a limit. A refused request uses none of it."""

from abc import ABC, abstractmethod
from collections import deque


class Quota(ABC):
    def __init__(self, per_minute: float, window: float) -> None:
        self.window, self.limit = window, per_minute * window / 60
        self.used = 0.0

    def wait(self, now: float, cost: float) -> float:
        """Seconds until `cost` fits. One larger than the limit fits when nothing is used."""
        self._expire(now)
        excess = self.used + min(cost, self.limit) - self.limit
        return self.frees(now, excess) if excess > 1e-9 else 0.0

    def take(self, now: float, cost: float) -> None:
        self.used += cost

    @abstractmethod
    def frees(self, now: float, amount: float) -> float:
        """Seconds until this much of what is used has come back."""

    @abstractmethod
    def _expire(self, now: float) -> None: ...


class Bucket(Quota):
    _then = 0.0

    def frees(self, now: float, amount: float) -> float:
        return amount * self.window / self.limit

    def _expire(self, now: float) -> None:
        self.used = max(0.0, self.used - (now - self._then) * self.limit / self.window)
        self._then = now


class Fixed(Quota):
    _ends = 0.0

    def frees(self, now: float, amount: float) -> float:
        return self._ends - now

    def _expire(self, now: float) -> None:
        if now >= self._ends:
            self.used, self._ends = 0.0, (now // self.window + 1) * self.window


class Sliding(Quota):
    def __init__(self, per_minute: float, window: float) -> None:
        super().__init__(per_minute, window)
        self._taken: deque[tuple[float, float]] = deque()

    def take(self, now: float, cost: float) -> None:
        super().take(now, cost)
        self._taken.append((now + self.window, cost))

    def frees(self, now: float, amount: float) -> float:
        if amount < self.used:
            for expires, cost in self._taken:
                if (amount := amount - cost) <= 1e-9:
                    return expires - now
        return self._taken[-1][0] - now if self._taken else 0.0

    def _expire(self, now: float) -> None:
        while self._taken and self._taken[0][0] <= now:
            self.used -= self._taken.popleft()[1]


QUOTAS: dict[str, type[Quota]] = {"bucket": Bucket, "fixed": Fixed, "sliding": Sliding}
