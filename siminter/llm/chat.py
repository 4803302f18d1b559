"""A role's handle on its model: journalled, checked, and asked again when a reply is unusable."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from siminter.core.errors import UnitError
from siminter.llm.model import Completion, Message, Model, Request, assistant, user
from siminter.llm.schema import forms_of
from siminter.store.journal import Journal

T = TypeVar("T")
M = TypeVar("M", bound=BaseModel)

TRIES = 4
RESUMED_TEMPERATURE = 0.3
SEEDS = 2**31
ECHOED = 2000  # the most characters of an unusable reply that are shown back to the model
_TOO_MUCH_ROOM = ("bad_request", "context", "too_large")  # the ways in which servers say so
_FLAWS = {
    "truncated": "It was too long. Be much briefer.",
    "refusal": "It held no answer.",
    "empty": "It was empty.",
}


class Chat:
    """One role's calls in one unit of work. With no journal, nothing is kept.

    A plain string stands for one user message.
    """

    __slots__ = ("journal", "model", "part", "pending", "role", "seconds", "seed")

    def __init__(
        self, model: Model, role: str, seed: int, journal: Journal | None = None, part: str = ""
    ) -> None:
        self.model, self.role, self.seed, self.journal, self.part = model, role, seed, journal, part
        self.pending = 0  # calls under way: a role that waits for its model has not hung
        self.seconds = 0.0  # on the wire so far, replayed calls included

    async def text(
        self,
        messages: str | Sequence[Message],
        *,
        max_tokens: int = 300,
        temperature: float = 0.7,
        prefill: str = "",
        clean: Callable[[str], str] = str.strip,
    ) -> str:
        """Free text. `clean` may raise ValueError, with words for the model, to ask again."""
        request = Request(_listed(messages), max_tokens, temperature, 0, prefill=prefill)
        return await self.call(request, clean)

    async def json(
        self,
        messages: str | Sequence[Message],
        output: type[M],
        *,
        max_tokens: int = 1000,
        temperature: float = 0.0,
    ) -> M:
        """A reply that fits `output`, validated here whatever the endpoint promises."""
        request = Request(_listed(messages), max_tokens, temperature, 0, schema=_schema(output))
        return await self.call(request, output.model_validate_json)

    async def call(self, request: Request, parse: Callable[[str], T]) -> T:
        journal, key, asked = self.journal, 0, request.messages
        if journal:
            schema = request.schema and forms_of(request.schema).key
            settings = (request.max_tokens, request.temperature, request.prefill, request.tools)
            key = journal.key(self.part, self.seed, asked, schema, settings)
            if earlier := journal.recall(key):
                self.seconds += earlier[1]
                return parse(earlier[0])
        # A request that has failed for good would fail the same way in every resume.
        lost = journal.spoiled(key) // TRIES * TRIES if journal else 0
        if lost:
            request.temperature = max(request.temperature, RESUMED_TEMPERATURE)
        request.seed = (self.seed + key + lost) % SEEDS
        room = request.max_tokens
        for tried in range(TRIES):
            reply = await self._complete(request, room)
            room = request.max_tokens
            reason = _flaw(reply)
            problem = reason and _FLAWS[reason]
            if problem is None:
                try:
                    result = parse(reply.text)
                except ValueError as error:
                    reason, problem = "malformed", _in_words(error)
            if journal:
                call = (self.role, self.model.label, request.messages, reply.text, reply.usage)
                journal.record(key, self.part, *call, reply.seconds, problem)
            if problem is None:
                self.seconds += reply.seconds
                return result
            # An unchanged request would get the same reply. A reply that was cut off first gets
            # more room and no remark, since a remark would change what the role says.
            request = replace(request, seed=(request.seed + 1) % SEEDS)
            if reason == "truncated":
                request.max_tokens *= 2
            if reason != "truncated" or tried:
                note = f"[That reply cannot be used. {problem} Reply afresh, with no apology.]"
                request.messages = [
                    *asked,
                    assistant(reply.text[:ECHOED].strip() or "..."),
                    user(note),
                ]
        raise UnitError("model", str(reason), f"{TRIES} unusable replies to {self.role}. {problem}")

    async def _complete(self, request: Request, room: int) -> Completion:
        """`room` is a bound that the model has taken, in case it refuses the request's own."""
        self.pending += 1
        try:
            return await self.model.complete(request)
        except UnitError as error:
            if request.max_tokens == room or error.reason not in _TOO_MUCH_ROOM:
                raise
            request.max_tokens = room
            return await self.model.complete(request)
        finally:
            self.pending -= 1


def _listed(messages: str | Sequence[Message]) -> Sequence[Message]:
    return [user(messages)] if isinstance(messages, str) else messages


def _flaw(reply: Completion) -> str | None:
    if reply.finish == "length":
        return "truncated"
    if reply.finish == "refusal":
        return "refusal"
    return None if reply.text.strip() else "empty"


def _in_words(error: ValueError) -> str:
    if not isinstance(error, ValidationError):
        return str(error)
    found = error.errors()[:5]
    return " ".join(f"{'.'.join(map(str, e['loc'])) or 'It'}: {e['msg']}." for e in found)


@lru_cache(maxsize=1024)
def _schema(output: type[BaseModel]) -> Mapping[str, Any]:
    return output.model_json_schema()
