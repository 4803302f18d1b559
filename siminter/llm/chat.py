"""A role's handle on its model: journalled, checked, and asked again when a reply is unusable."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any, TypeVar

from pydantic import BaseModel

from siminter.core.errors import UnitError
from siminter.llm.model import Message, Model, Request, assistant, user
from siminter.store.journal import Journal

T = TypeVar("T")
M = TypeVar("M", bound=BaseModel)

TRIES = 4


class Chat:
    """One role's calls in one unit of work. With no journal, nothing is kept."""

    __slots__ = ("journal", "model", "part", "pending", "role", "seconds", "seed")

    def __init__(
        self, model: Model, role: str, seed: int, journal: Journal | None = None, part: str = ""
    ) -> None:
        self.model, self.role, self.seed, self.journal, self.part = model, role, seed, journal, part
        self.pending = 0  # calls under way: a role that waits for its model has not hung
        self.seconds = 0.0  # on the wire so far, replayed calls included

    async def text(
        self,
        messages: Sequence[Message],
        *,
        max_tokens: int = 300,
        temperature: float = 0.7,
        prefill: str = "",
        clean: Callable[[str], str] = str.strip,
    ) -> str:
        """Free text. `clean` may raise ValueError, with words for the model, to ask again."""
        request = Request(messages, max_tokens, temperature, 0, prefill=prefill)
        return await self.call(request, clean)

    async def json(
        self,
        messages: Sequence[Message],
        output: type[M],
        *,
        max_tokens: int = 1000,
        temperature: float = 0.0,
    ) -> M:
        """A reply that fits `output`, validated here whatever the endpoint promises."""
        request = Request(messages, max_tokens, temperature, 0, schema=_schema(output))
        return await self.call(request, output.model_validate_json)

    async def call(self, request: Request, parse: Callable[[str], T]) -> T:
        journal, key = self.journal, 0
        if journal:
            key = journal.key(self.part, self.seed, request)
            if earlier := journal.recall(key):
                self.seconds += earlier[1]
                return parse(earlier[0])
        request.seed = (self.seed + key) % 2**31
        asked = request.messages
        for _ in range(TRIES):
            self.pending += 1
            try:
                reply = await self.model.complete(request)
            finally:
                self.pending -= 1
            problem = None
            try:
                if reply.finish == "length" or not reply.text.strip():
                    raise ValueError("It was empty or cut off. Answer again, more briefly.")
                result = parse(reply.text)
            except ValueError as error:
                problem = str(error)
            if journal:
                call = (self.role, self.model.label, request.messages, reply.text, reply.usage)
                journal.record(key, self.part, *call, reply.seconds, problem)
            if problem is None:
                self.seconds += reply.seconds
                return result
            request.messages = [*asked, assistant(reply.text or "..."), user(problem)]
            request.seed += 1
        raise UnitError("model", "malformed", f"{TRIES} unusable replies to {self.role}: {problem}")


@lru_cache(maxsize=1024)
def _schema(output: type[BaseModel]) -> Mapping[str, Any]:
    return output.model_json_schema()
