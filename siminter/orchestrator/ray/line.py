"""Calls in both directions between the driver and one worker, in order and many to a message."""

import asyncio
import itertools
import traceback
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

from siminter.core.errors import Halt

GATHER_SECONDS = 0.002  # a call through Ray costs as much as some dozens of ours

# A method's name, its arguments, and the number under which a reply is expected, if one is.
# A reply has no name, and the result and the error for its arguments.
Call = tuple[str, tuple[Any, ...], int | None]


class Line:
    """One end. The other end calls the methods of `host`; `take` and `receive` carry the calls."""

    def __init__(self, host: object) -> None:
        self._host = host
        self._outbox: list[Call] = []
        self._filled = asyncio.Event()
        self._numbers = itertools.count()
        self._asked: dict[int, asyncio.Future[Any]] = {}
        self._serving: set[asyncio.Task[None]] = set()

    def tell(self, method: str, *arguments: Any) -> None:
        self._send((method, arguments, None))

    def ask(self, method: str, *arguments: Any) -> asyncio.Future[Any]:
        """The result of an async method, or its Halt."""
        number = next(self._numbers)
        answer = self._asked[number] = asyncio.get_running_loop().create_future()
        self._send((method, arguments, number))
        return answer

    async def borrow(self, give_back: Callable[[Any], Any], method: str, *arguments: Any) -> Any:
        """`ask`, for something that must be given back even if it comes too late."""
        answer = self.ask(method, *arguments)
        try:
            return await asyncio.shield(answer)
        except asyncio.CancelledError:
            answer.add_done_callback(lambda _: answer.exception() or give_back(answer.result()))
            raise

    async def take(self, patience: float | None = None) -> list[Call]:
        """The calls to carry over, as soon as there are any or `patience` has run out."""
        with suppress(TimeoutError):
            await asyncio.wait_for(self._filled.wait(), patience)
        await asyncio.sleep(GATHER_SECONDS)
        self._filled.clear()
        calls, self._outbox = self._outbox, []
        return calls

    def receive(self, calls: Iterable[Call]) -> None:
        for method, arguments, number in calls:
            if number is None:
                getattr(self._host, method)(*arguments)
            elif method:
                task = asyncio.create_task(self._serve(method, arguments, number))
                self._serving.add(task)
                task.add_done_callback(self._serving.discard)
            elif not (answer := self._asked.pop(number)).done():
                result, error = arguments
                if error:
                    answer.set_exception(error)
                else:
                    answer.set_result(result)

    def cut(self, error: type[Exception]) -> None:
        """Stop serving the other end, and fail what it has not answered."""
        for task in self._serving:
            task.cancel()
        for answer in self._asked.values():
            if not answer.done():
                answer.set_exception(error())

    def _send(self, call: Call) -> None:
        self._outbox.append(call)
        self._filled.set()

    async def _serve(self, method: str, arguments: tuple[Any, ...], number: int) -> None:
        reply: tuple[Any, Exception | None]
        try:
            reply = await getattr(self._host, method)(*arguments), None
        except Halt as halt:
            reply = None, Halt(str(halt))
        except Exception:  # a bug, whose own class may not survive the trip
            reply = None, RuntimeError(traceback.format_exc())
        self._send(("", reply, number))
