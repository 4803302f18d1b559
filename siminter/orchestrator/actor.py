"""An actor: a role, a mailbox and a task, alive for one scene."""

import asyncio
import inspect
from collections.abc import Awaitable, Sequence
from typing import Any, Generic, TypeVar

from siminter.agents.role import Role, Seat
from siminter.core.errors import Halt, InputError, UnitError
from siminter.core.records import Turn
from siminter.core.registry import user_traceback
from siminter.crs_adapters.threads import in_thread
from siminter.orchestrator.cast import Member
from siminter.orchestrator.stalls import PATIENCE

T = TypeVar("T")
A = TypeVar("A")


class Actor(Generic[T]):
    """Whatever its role raises reaches the scene as Halt or UnitError."""

    __slots__ = ("_mailbox", "_task", "label", "plugin", "role")

    def __init__(self, member: Member[Role[T]], seat: Seat) -> None:
        self.label, self.plugin = member.label, member.component.plugin
        try:
            self.role = member.cls(seat)
        except Exception as error:
            raise self._blame(error) from error
        self._mailbox: asyncio.Queue[tuple[Sequence[Turn], asyncio.Future[T]]] = asyncio.Queue()
        self._task = asyncio.create_task(self._serve())
        if self.plugin:
            PATIENCE[self._task] = member.options.timeout
            self._task.add_done_callback(PATIENCE.pop)

    def ask(self, turns: Sequence[Turn]) -> asyncio.Future[T]:
        answer: asyncio.Future[T] = self._task.get_loop().create_future()
        self._mailbox.put_nowait((tuple(turns), answer))
        return asyncio.ensure_future(self._watch(answer)) if self.plugin else answer

    async def perform(self, task: Awaitable[A]) -> A:
        """Work of its role's other than `respond`, blamed in the same way."""
        try:
            return await task
        except Exception as error:
            raise self._blame(error) from error

    async def leave(self) -> None:
        """Tell a CRS that its conversation is over."""

        async def leaving(crs: Any) -> None:
            async with asyncio.timeout(crs.options.timeout if self.plugin else None):
                await crs.leave()

        await self.perform(leaving(self.role))

    def dismiss(self) -> None:
        self._task.cancel()

    async def _serve(self) -> None:
        respond: Any = self.role.respond
        if self.plugin and not inspect.iscoroutinefunction(respond):
            respond = self._respond_in_thread
        while True:
            turns, answer = await self._mailbox.get()
            try:
                result = await respond(turns)
            except (Exception, SystemExit, asyncio.CancelledError) as error:
                if self._task.cancelling():
                    raise
                if not answer.done():
                    answer.set_exception(self._blame(error))
            else:
                if not answer.done():
                    answer.set_result(result)

    async def _respond_in_thread(self, turns: Sequence[Turn]) -> Any:
        result = await in_thread(lambda: self.role.respond(turns))
        return await result if inspect.isawaitable(result) else result

    async def _watch(self, answer: asyncio.Future[T]) -> T:
        """A plug-in has hung when its timeout passes with no call to its model."""
        chat, timeout = self.role.chat, self.role.options.timeout
        try:
            while True:
                before = chat and chat.seconds
                await asyncio.wait([answer], timeout=timeout)
                if answer.done():
                    return answer.result()
                if not (self.role.pending or (chat and (chat.pending or chat.seconds != before))):
                    message = f"'{self.label}' gave no answer in {timeout:g} s. It was at:"
                    raise UnitError("plugin", "timeout", f"{message}\n{self._position()}")
        finally:
            answer.cancel()

    def _position(self) -> str:
        lines = []
        step: Any = getattr(self._task.get_coro(), "cr_await", None)
        while frame := getattr(step, "cr_frame", None):
            code = frame.f_code
            lines.append(f'  File "{code.co_filename}", line {frame.f_lineno}, in {code.co_name}')
            step = step.cr_await
        return "\n".join(lines)

    def _blame(self, error: BaseException) -> Halt | UnitError:
        if isinstance(error, Halt | UnitError):
            return error
        if isinstance(error, InputError):
            return Halt(str(error))
        return self.fault("exception", f"raised:\n{user_traceback(error)}")

    def fault(self, reason: str, what: str) -> UnitError:
        message = f"'{self.label}' {what}".encode(errors="replace").decode()
        return UnitError("plugin" if self.plugin else "siminter", reason, message)
