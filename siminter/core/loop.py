"""Running a coroutine from ordinary code, even inside a notebook's running loop."""

import asyncio
import sys
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from functools import wraps
from typing import Any, ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")

if sys.platform == "win32":
    from asyncio import new_event_loop as new_event_loop
else:
    from uvloop import new_event_loop as new_event_loop


def wait_for(work: Coroutine[Any, Any, T]) -> T:
    """An interruption cancels `work`, which may tidy up, and then raises KeyboardInterrupt."""
    loop = new_event_loop()

    def run() -> T:
        with asyncio.Runner(loop_factory=lambda: loop) as runner:
            return runner.run(asyncio.wait_for(task, None))

    task = loop.create_task(work)
    if asyncio._get_running_loop() is None:
        return run()
    with ThreadPoolExecutor(1) as thread:
        try:
            return thread.submit(run).result()
        except KeyboardInterrupt:
            loop.call_soon_threadsafe(task.cancel)
            raise


def blocking(work: Callable[P, Coroutine[Any, Any, T]]) -> Callable[P, T]:
    """`verb` from `verb_async`: the same arguments and help, and it waits for the result."""

    @wraps(work)
    def waited(*args: P.args, **kwargs: P.kwargs) -> T:
        return wait_for(work(*args, **kwargs))

    waited.__name__ = waited.__qualname__ = work.__name__.removesuffix("_async")
    return waited
