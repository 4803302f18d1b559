"""A CRS behind a chat completions endpoint. Unlike `llm`, it gets no prompt and no second try."""

from collections.abc import Sequence
from typing import Any

from pydantic import JsonValue

from siminter.agents.role import Setting
from siminter.core.options import Operational
from siminter.core.records import Reply
from siminter.crs_adapters.web import Paths, Server, ServerOptions, Web, unusable
from siminter.llm.model import Message, system
from siminter.llm.wire import decode
from siminter.net.address import Url
from siminter.net.endpoint import Response
from siminter.net.faults import Fault


class OpenAIOptions(ServerOptions):
    base_url: Operational[Url]
    """The address before /chat/completions."""
    name: str = "default"
    """What the request gives as its model."""
    system: str | None = None
    """A system prompt, if the CRS expects one."""
    extra: dict[str, JsonValue] = {}
    """More fields for each request, such as `temperature`."""


class OpenAI(Web):
    Options = OpenAIOptions
    paths = Paths(text="choices.0.message.content")

    @classmethod
    def setup(cls, setting: Setting) -> Server:
        return Server(setting, setting.options.base_url, stateful=False)

    @classmethod
    def stateful(cls, options: Any) -> bool:
        return False

    async def ask(self, messages: Sequence[Message]) -> Reply:
        options = self.options
        prompt = [system(options.system)] if options.system else []
        body = {"model": options.name, **options.extra, "messages": [*prompt, *messages]}
        return await self.send("POST", self.shared.at("/chat/completions"), json=body)

    def read(self, response: Response) -> Reply:
        try:
            answer = decode(response)
        except Fault:
            raise unusable("malformed", "is not a chat completion", response) from None
        if answer.finish == "tool_calls":
            raise unusable("malformed", "calls a tool, which a user cannot answer", response)
        return Reply(text=answer.text)
