"""A CRS written in Python: a function, or a class with one instance for each conversation."""

import asyncio
import inspect
import time
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from pathlib import Path
from threading import Thread
from typing import Annotated, Any

from pydantic import AfterValidator, JsonValue, PositiveFloat, PositiveInt, ValidationInfo

from siminter.agents.role import Setting, Shared
from siminter.agents.seats import CRSOptions
from siminter.core.errors import InputError, SimInterError
from siminter.core.options import Operational
from siminter.core.records import Reply
from siminter.core.registry import load, user_traceback
from siminter.core.source import source_digest
from siminter.crs_adapters.base import External, failure
from siminter.crs_adapters.threads import Batcher, in_thread
from siminter.llm.model import Message

Runner = Callable[[Callable[[], Any]], Awaitable[Any]]


def _load(target: Any, info: ValidationInfo) -> Any:
    if isinstance(target, str):
        try:
            target = load(target, info.context["folder"] if info.context else Path.cwd())
        except InputError as error:
            raise ValueError(str(error)) from None
    if {"respond", "__call__"}.isdisjoint(dir(target)):
        raise ValueError("should be a function, or a class with a `respond` method")
    return target


class PythonOptions(CRSOptions):
    target: Operational[Annotated[Any, AfterValidator(_load)]]
    """`file.py:name` or `module:name`. It is given the dialogue as a list of chat messages."""
    arguments: dict[str, JsonValue] = {}
    """Keyword arguments for the function, or for the class's constructor."""
    threads: Operational[PositiveInt] = 16
    """The most blocking calls at once. Set it to 1 for code that is not thread-safe."""
    rpm: Operational[PositiveFloat | None] = None
    """The most calls in a minute."""


class Host(Shared):
    """Runs other people's code beside the sweep's event loop, so that it cannot block it."""

    def __init__(self, setting: Setting) -> None:
        options, target = setting.options, setting.options.target
        name = getattr(target, "__qualname__", type(target).__qualname__)
        self.identity = [name, source_digest(target)]
        self._options, self._setting = options, setting
        self._threads = asyncio.Semaphore(options.threads)
        self._loop: asyncio.AbstractEventLoop | None = None

    async def pace(self) -> None:
        if self._options.rpm:
            await self._setting.budget.pace(self._setting.label, self._options.rpm)

    async def call(self, function: Callable[[], Any], thread: Runner) -> tuple[Any, float]:
        """The result of a blocking or async function, and the seconds that it took."""
        clock = asyncio.timeout(None)
        try:
            async with clock:
                # A call that hangs keeps its thread, and gives up its place.
                async with self._threads:
                    clock.reschedule(asyncio.get_running_loop().time() + self._options.timeout)
                    result, seconds = await thread(partial(_timed, function))
                if inspect.isawaitable(result):
                    result, seconds = await self._beside(result)
        except SimInterError:
            raise
        except Exception as error:
            if clock.expired():
                raise failure("timeout", f"No reply in {self._options.timeout:g} s.") from None
            raise failure("exception", user_traceback(error)) from error
        return result, seconds

    async def _beside(self, work: Awaitable[Any]) -> tuple[Any, float]:
        async def finish() -> tuple[Any, float]:
            started = time.perf_counter()
            try:
                return await work, time.perf_counter() - started
            except SystemExit as error:  # it would stop the loop for every conversation
                raise RuntimeError(f"it raised {error!r}") from error

        if self._loop is None:
            self._loop = asyncio.new_event_loop()
            Thread(target=_serve, args=(self._loop,), daemon=True).start()
        return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(finish(), self._loop))

    async def close(self) -> None:
        loop, self._loop = self._loop, None
        if loop:
            loop.call_soon_threadsafe(loop.stop)


def _timed(function: Callable[[], Any]) -> tuple[Any, float]:
    """On the call's own thread, since the sweep's loop may be slow to take the result."""
    started = time.perf_counter()
    return function(), time.perf_counter() - started


def _serve(loop: asyncio.AbstractEventLoop) -> None:
    with asyncio.Runner(loop_factory=lambda: loop) as runner:
        runner.get_loop().run_forever()


class Python(External):
    """Calls a function or method of the user's own."""

    Options = PythonOptions
    shared: Host
    _answer: Callable[..., Any] | None = None
    _thread: Batcher[Callable[[], Any], Any] | None = None

    @classmethod
    def setup(cls, setting: Setting) -> Host:
        options = setting.options
        messages = () if cls.stateful(options) else ("messages",)
        try:
            inspect.signature(_entry(options.target)).bind(*messages, **options.arguments)
        except TypeError as error:
            raise setting.study.error(
                f"crs.{setting.label}",
                f"the target cannot be called ({error}). A function takes the messages and the "
                "`arguments`; a class takes the `arguments` alone.",
            ) from None
        return Host(setting)

    @classmethod
    def stateful(cls, options: Any) -> bool:
        return isinstance(options.target, type)

    async def ask(self, messages: Sequence[Message]) -> Reply:
        if self._answer is None:
            self._answer = await self._begin()
        await self.shared.pace()
        # Copies, because the journal keeps the originals.
        call = partial(self._answer, [*map(dict, messages)])
        result, seconds = await self.shared.call(call, self._thread or in_thread)
        reply = Reply(text=result) if isinstance(result, str) else result
        if not isinstance(reply, Reply):
            raise failure("malformed", f"It should return text or a Reply, not {reply!r:.80}.")
        return reply.model_copy(update={"seconds": reply.seconds or seconds, "stances": ()})

    async def _begin(self) -> Any:
        """An instance is made where it will be called: connections belong to a thread or loop."""
        target = self.options.target
        bound = partial(_entry(target), **self.options.arguments)
        if not self.stateful(self.options):
            return bound

        async def on_loop() -> Any:
            return bound()

        if inspect.iscoroutinefunction(getattr(target, "respond", target.__call__)):
            instance, _ = await self.shared.call(on_loop, in_thread)
        else:
            self._thread = Batcher(lambda calls: [call() for call in calls], size=1)
            instance, _ = await self.shared.call(bound, self._thread)
        return _entry(instance)

    async def leave(self) -> None:
        if self._thread:
            self._thread.close()


def _entry(target: Any) -> Any:
    return target if isinstance(target, type) else getattr(target, "respond", target)
