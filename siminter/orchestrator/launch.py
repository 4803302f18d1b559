"""One launch of a planned run: start what is needed, sweep, commit, and stop cleanly."""

import asyncio
import time
from collections.abc import Callable, Mapping
from typing import Any

from siminter.core.collector import patient_collector
from siminter.core.errors import Halt
from siminter.core.history import Profile
from siminter.core.progress import log
from siminter.orchestrator.addresses import keep_addresses
from siminter.orchestrator.cast import Cast, Member
from siminter.orchestrator.engine import Engine, Local, Needs
from siminter.orchestrator.stage import Venue
from siminter.orchestrator.stalls import breaking_stalls
from siminter.orchestrator.sweep import Sweep
from siminter.store.hooks import Hooks
from siminter.store.manifest import Pulse
from siminter.store.progress import known_cost, spending
from siminter.store.queue import Queue, has_answered
from siminter.store.writer import COMMIT_SECONDS, Writer

GRACE_SECONDS = 30  # for the calls in flight at an interruption, which are paid for already


class Launch:
    def __init__(
        self,
        cast: Cast,
        profiles: Mapping[str, Profile],
        writer: Writer,
        hooks: Hooks,
        retry_failed: bool = False,
        engine: Callable[[Cast, Mapping[str, Profile], Venue], Engine] = Local,
    ) -> None:
        self.cast, self.writer, self.hooks = cast, writer, hooks
        queue = Queue(writer.db, [member.key for member in cast.readers], retry_failed)
        self._work = queue.summary()
        self._total = sum(count for *_, count in self._work)
        venue = Venue(writer, cast.dataset.catalog, cast.budget, hooks.on_turn)
        self._engine = engine(cast, profiles, venue)
        self.sweep = Sweep(
            self._engine.conversation,
            {crs: queue.jobs(crs) for crs, *_ in self._work},
            cast.study.concurrency,
            {label: getattr(one.options, "concurrency", None) for label, one in cast.crs.items()},
        )
        self._started = time.time()

    async def run(self) -> tuple[str, ...]:
        """Do all the missing work. Returns the reasons, if any, for which some of it stopped."""
        try:
            await self._start()
            await self._sweep()
        finally:
            await self._engine.close()
            self.writer.release()
        return self._reasons()

    async def _start(self) -> None:
        cast, db = self.cast, self.writer.db
        cast.budget.tokens, usd = spending(db)
        if cast.budget.limits.usd:
            cast.budget.usd = known_cost(db) if usd is None else usd
        members = tuple(map(cast.members.index, self._needed()))
        answered = frozenset(label for label in cast.crs if has_answered(db, label))
        halted = await self._engine.start(Needs(self._total, members, answered))
        for crs, reason in halted.items():
            self.sweep.halt(crs, reason)
        keep_addresses(cast, self.writer)

    async def _sweep(self) -> None:
        self._started = time.time()
        keeper = asyncio.create_task(self._keep())
        sweeping = asyncio.create_task(self.sweep.run())
        try:
            with patient_collector(), breaking_stalls():
                await asyncio.wait([sweeping, keeper], return_when=asyncio.FIRST_COMPLETED)
        except asyncio.CancelledError:
            self.cast.budget.stop("Interrupted.")
            log.info("Stopping after the calls in flight. Interrupt again to stop at once.")
            await asyncio.wait([sweeping], timeout=GRACE_SECONDS)
            raise
        finally:
            keeper.cancel()
            sweeping.cancel()
            endings = await asyncio.gather(sweeping, keeper, return_exceptions=True)
            self._beat("finished" if self.sweep.done == self._total else "stopped")
        for ending in endings:
            if isinstance(ending, Exception):
                raise ending

    def _needed(self) -> list[Member[Any]]:
        cast = self.cast
        needed = list(cast.readers) if self._work else []
        for crs, condition, held, _ in self._work:
            if not held:
                user = cast.conditions[condition]
                needed += [cast.crs[crs], user, *cast.speakers.values(), *cast.enders]
                needed += cast.interviewers(condition)
        return list(dict.fromkeys(needed))

    async def _keep(self) -> None:
        """Commit in groups, and say each second how the run is doing."""
        beaten = 0.0
        while True:
            if time.monotonic() - beaten >= 1:
                beaten = time.monotonic()
                self._beat("running")
            try:
                self.writer.commit()
            except Halt as full:
                self.cast.budget.stop(str(full))
            await asyncio.sleep(COMMIT_SECONDS)

    def _reasons(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.sweep.halted.values()))

    def _beat(self, state: Any) -> None:
        now, done, limits = time.time(), self.sweep.done, self.cast.budget.limits
        left = (now - self._started) * (self._total - done) / done if done else None
        pulse = Pulse(
            state=state,
            started=self._started,
            time=now,
            reasons=self._reasons(),
            seconds_left=left if state == "running" else None,
            endpoints=self._engine.endpoints(),
            budget_usd=limits.usd,
            budget_tokens=limits.tokens,
        )
        self.writer.put("pulse", pulse)
        if self.hooks.on_pulse:
            self.hooks.on_pulse(pulse, done, self._total)
