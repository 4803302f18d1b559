"""Blocking work off the event loop, on threads that cannot keep the program from exiting."""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from queue import SimpleQueue
from threading import Thread
from typing import Generic, TypeVar

Q = TypeVar("Q")
A = TypeVar("A")


async def in_thread(function: Callable[[], A]) -> A:
    """Like `asyncio.to_thread`, whose threads are waited for at exit even when they hang."""
    future: Future[A] = Future()
    future.set_running_or_notify_cancel()
    Thread(target=_settle, args=(future, function), daemon=True).start()
    return await asyncio.wrap_future(future)


def _settle(future: Future[A], function: Callable[[], A]) -> None:
    try:
        future.set_result(function())
    except (StopIteration, SystemExit) as error:  # asyncio cannot pass these on as they are
        failure = RuntimeError(f"it raised {error!r}")
        future.set_exception(failure.with_traceback(error.__traceback__))
    except BaseException as error:
        future.set_exception(error)


class Batcher(Generic[Q, A]):
    """Answers concurrent requests together: those that arrive during one batch make the next."""

    def __init__(self, function: Callable[[Sequence[Q]], Sequence[A]], size: int = 128) -> None:
        self._function, self._size = function, size
        self._queue: SimpleQueue[tuple[Q, Future[A]] | None] = SimpleQueue()
        self._thread: Thread | None = None

    async def __call__(self, request: Q) -> A:
        if self._thread is None:
            self._thread = Thread(target=self._work, daemon=True)
            self._thread.start()
        future: Future[A] = Future()
        self._queue.put((request, future))
        return await asyncio.wrap_future(future)

    def close(self) -> None:
        self._queue.put(None)

    def _work(self) -> None:
        while True:
            waiting = [self._queue.get()]
            while len(waiting) < self._size and not self._queue.empty():
                waiting.append(self._queue.get())
            if batch := [job for job in waiting if job and job[1].set_running_or_notify_cancel()]:
                self._answer(batch)
            if None in waiting:
                return

    def _answer(self, batch: Sequence[tuple[Q, Future[A]]]) -> None:
        if len(batch) == 1:
            self._alone(*batch[0])
            return
        try:
            answered = list(zip(batch, self._function([job[0] for job in batch]), strict=True))
        except Exception:
            # One at a time, so that a bad request fails alone.
            for job in batch:
                self._alone(*job)
        else:
            for (_, future), answer in answered:
                future.set_result(answer)

    def _alone(self, request: Q, future: Future[A]) -> None:
        _settle(future, lambda: self._function([request])[0])
