"""A CRS behind a chat completions endpoint. Unlike `llm`, it gets no prompt and no second try."""

from collections.abc import Sequence
from typing import Any

from pydantic import JsonValue

from siminter.agents.role import Setting
from siminter.core.json import dumps
from siminter.core.options import Operational
from siminter.core.records import Reply
from siminter.crs_adapters.base import MAX_CHARACTERS
from siminter.crs_adapters.web import Paths, Server, ServerOptions, Web, unusable
from siminter.llm.model import Message, system
from siminter.llm.prices import Price, Tariff
from siminter.llm.wire import BYTES_PER_TOKEN, decode
from siminter.net.address import Url
from siminter.net.endpoint import Response
from siminter.net.faults import Fault
from siminter.store.journal import Usage


class OpenAIOptions(ServerOptions):
    base_url: Operational[Url]
    """The address before /chat/completions."""
    name: str = "default"
    """What the request gives as its model."""
    system: str | None = None
    """A system prompt, if the CRS expects one."""
    extra: dict[str, JsonValue] = {}
    """More fields for each request, such as `temperature`."""
    price: Operational[Price | None] = None
    """US dollars for a million tokens; by default, the published price of `name`."""


class _Metered(Server):
    def __init__(self, setting: Setting) -> None:
        options, where = setting.options, f"crs.{setting.label}"
        super().__init__(setting, options.base_url, stateful=False)
        self.budget = setting.budget
        self.tariff = Tariff(where, options.name, options.base_url, options.price, self.budget)
        # A CRS adds a prompt of its own and is given no bound, so its worst case is a guess.
        self.most_read, self.most_written = 0, MAX_CHARACTERS // BYTES_PER_TOKEN

    async def start(self) -> None:
        await super().start()
        self.tariff.cost(0, 0, 0)  # looked up now, so that no turn waits for it


class OpenAI(Web):
    Options = OpenAIOptions
    paths = Paths(text="choices.0.message.content")
    shared: _Metered

    @classmethod
    def setup(cls, setting: Setting) -> Server:
        return _Metered(setting)

    @classmethod
    def stateful(cls, options: Any) -> bool:
        return False

    async def ask(self, messages: Sequence[Message]) -> Reply:
        options, server = self.options, self.shared
        prompt = [system(options.system)] if options.system else []
        body = {"model": options.name, **options.extra, "messages": [*prompt, *messages]}
        self.model, self.tokens = options.name, len(dumps(body)) // BYTES_PER_TOKEN
        read, written = max(self.tokens, server.most_read), server.most_written
        worst = (read + written, server.tariff.cost(read, 0, written) or 0.0)
        await server.budget.reserve(*worst)
        try:
            return await self.send("POST", server.at("/chat/completions"), json=body)
        finally:
            read, _, written, cost = self.usage
            server.budget.settle(*worst, read + written, cost or 0.0)
            server.endpoint.limiter.correct(max(0, read + written - self.tokens))
            server.most_read = max(server.most_read, read)
            server.most_written = max(server.most_written, written)

    def read(self, response: Response) -> Reply:
        try:
            answer = decode(response)
        except Fault as fault:
            if fault.reason != "bad_reply":  # an error inside a 200 counts as its own status would
                raise
            raise unusable("malformed", "is not a chat completion", response) from None
        used = (
            answer.prompt_tokens or self.tokens,
            answer.cached_tokens,
            answer.completion_tokens,
        )
        self.usage = Usage(*used, self.shared.tariff.cost(*used))
        if answer.finish == "tool_calls":
            raise unusable("malformed", "calls a tool, which a user cannot answer", response)
        return Reply(text=answer.text)
