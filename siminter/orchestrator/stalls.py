"""A plug-in that blocks inside `async def` stops the event loop, and every timeout with it."""

import asyncio
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

CHECK_SECONDS = 0.25

PATIENCE: dict[asyncio.Task[None], float] = {}  # the timeout of each plug-in's task


@contextmanager
def breaking_stalls() -> Iterator[None]:
    """Raise TimeoutError at the plug-in's own line. Only a signal can, so Windows goes without."""
    if (
        not hasattr(signal, "setitimer")
        or threading.current_thread() is not threading.main_thread()
        or signal.getsignal(signal.SIGALRM) != signal.SIG_DFL
    ):
        yield
        return
    loop, alive = asyncio.get_running_loop(), time.monotonic()
    suspect: asyncio.Task[None] | None = None
    heart: asyncio.TimerHandle

    def beat() -> None:
        nonlocal alive, heart
        alive, heart = time.monotonic(), loop.call_later(CHECK_SECONDS, beat)

    def check(number: int, frame: FrameType | None) -> None:
        nonlocal alive, suspect
        task = asyncio.current_task(loop)
        if task is not suspect:  # whatever held the loop until now, it was another task
            alive, suspect = time.monotonic(), task
        if task and (timeout := PATIENCE.get(task)) and time.monotonic() - alive > timeout:
            raise TimeoutError(f"It blocked the whole sweep for {timeout:g} s.")

    heart = loop.call_later(CHECK_SECONDS, beat)
    signal.signal(signal.SIGALRM, check)
    signal.setitimer(signal.ITIMER_REAL, CHECK_SECONDS, CHECK_SECONDS)
    try:
        yield
    finally:
        heart.cancel()
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
