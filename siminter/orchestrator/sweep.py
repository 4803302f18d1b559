"""Keeps each CRS's slots full until its work is done, with no barrier between users or CRSs."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator, Mapping

from siminter.core.errors import Halt
from siminter.store.queue import Job


class Sweep:
    """A Halt stops the cursor that met it, and its live conversations finish if they can."""

    def __init__(
        self,
        work: Callable[[Job], Awaitable[None]],
        cursors: Mapping[str, Iterator[Job]],
        concurrency: int,
        caps: Mapping[str, int | None],
    ) -> None:
        self._work, self._cursors, self._caps = work, dict(cursors), caps
        self._concurrency = concurrency
        self._live = dict.fromkeys(cursors, 0)
        self.done = 0
        self.halted: dict[str, str] = {}  # the reason, by CRS

    async def run(self) -> None:
        async with asyncio.TaskGroup() as self._group:
            self._fill()

    def halt(self, crs: str, reason: str) -> None:
        self.halted.setdefault(crs, reason)
        self._cursors.pop(crs, None)

    def _fill(self) -> None:
        """Give each free slot to the CRS that has the fewest, so a slow one cannot take them."""
        live, caps = self._live, self._caps
        while self._cursors and sum(live.values()) < self._concurrency:
            share = -(-self._concurrency // len(self._cursors))
            open_ = [crs for crs in self._cursors if live[crs] < (caps.get(crs) or share)]
            if not open_:
                return
            crs = min(open_, key=live.__getitem__)
            if job := next(self._cursors[crs], None):
                live[crs] += 1
                self._group.create_task(self._hold(job))
            else:
                del self._cursors[crs]

    async def _hold(self, job: Job) -> None:
        try:
            await self._work(job)
            self.done += 1
        except Halt as halt:
            self.halt(job.crs, str(halt))
        self._live[job.crs] -= 1
        self._fill()
