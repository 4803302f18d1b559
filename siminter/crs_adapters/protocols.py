"""The servers that published CRSs come with, each spoken to as its own client does."""

import asyncio
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from pydantic import JsonValue

from siminter.agents.role import Setting
from siminter.core.errors import InputError, SimInterError
from siminter.core.records import Reply
from siminter.crs_adapters.template import select
from siminter.crs_adapters.web import PROBE_SECONDS, Paths, Server, Web, WebOptions, parse
from siminter.llm.model import Message
from siminter.net.endpoint import Response


class IEvaLM(Web):
    """iEvaLM's and CRS Arena's server. Roles go by position, and state is in a cookie."""

    paths = Paths(text="response")
    health = ""

    async def ask(self, messages: Sequence[Message]) -> Reply:
        *context, message = (one["content"] for one in messages)
        return await self.send(
            "POST", self.shared.url, json={"context": context, "message": message}
        )


class Rasa(Web):
    """Rasa's REST channel. A handler that crashes gives an empty list, which is a failure."""

    paths = Paths(text="*.text")

    async def ask(self, messages: Sequence[Message]) -> Reply:
        url = self.shared.url
        if not url.path.rstrip("/").endswith("/webhook"):
            url = self.shared.at("/webhooks/rest/webhook")
        body = {"sender": self.seat.session, "message": _no_command(messages[-1])}
        return await self.send("POST", url, json=body)


class MovieBot(Web):
    """IAI MovieBot. It builds an agent for each session, from /start until /exit."""

    paths = Paths(text="message.text", end="message.intent", end_values=("END",))
    _resting = False  # started, and not in the middle of a turn that failed

    async def ask(self, messages: Sequence[Message]) -> Reply:
        if len(messages) == 1:
            await self._tell("/start")  # the answer is a greeting, and here the user speaks first
        self._resting = False
        reply = await self._tell(_no_command(messages[-1]))
        self._resting = not reply.end
        return reply

    async def leave(self) -> None:
        if self._resting:
            with suppress(SimInterError, TimeoutError):  # the conversation stands, come what may
                await asyncio.wait_for(self._tell("/exit"), PROBE_SECONDS)

    async def _tell(self, text: str) -> Reply:
        body = {"sender": {"id": self.seat.session}, "message": {"text": text}}
        return await self.send("POST", self.shared.url, json=body)


def _no_command(message: Message) -> str:
    """These servers take a message that starts with a slash for a command."""
    return re.sub(r"^[\s/]+", "", message["content"]) or "..."


class RecWizardOptions(WebOptions):
    name: str = "Unicrs"
    """One of the server's models."""


class RecWizard(Web):
    """RecWizard's server. Its models see only those titles that are marked as entities."""

    Options = RecWizardOptions
    paths = Paths(text="response.output")
    health = ""
    _MARKUP = re.compile(r"<(sep|/?entity)>")

    @classmethod
    def stateful(cls, options: Any) -> bool:
        return False

    async def ask(self, messages: Sequence[Message]) -> Reply:
        speakers = {"user": "User", "assistant": "System"}
        lines = [f"{speakers[one['role']]}: {self._marked(one['content'])}" for one in messages]
        params = {"model_name": self.options.name, "query": "<sep>".join(lines), "mode": "info"}
        return await self.send("GET", self.shared.at("/predict"), params=params)

    def _marked(self, text: str) -> str:
        text = self._MARKUP.sub(r"(\1)", text)
        for start, end, item in reversed(self.catalog.spans(text)):
            text = f"{text[:start]}<entity>{item.title}</entity>{text[end:]}"
        return text

    def read(self, response: Response) -> Reply:
        text = self._MARKUP.sub("", super().read(response).text).strip().removeprefix("System:")
        links = select(parse(response), "response.links")
        return self.with_items(text, [title for one in links if type(one) is dict for title in one])


class SimLabOptions(WebOptions):
    name: str = "agent"
    """The agent's id."""
    parameters: dict[str, JsonValue] = {}
    """Sent to /configure before the first conversation."""


class _SimLabServer(Server):
    async def start(self) -> None:
        await super().start()
        body = {"id": self.options.name, "parameters": self.options.parameters}
        try:
            url, headers = self.at("/configure"), self.headers("configure")
            await self.endpoint.request("POST", url, json=body, headers=headers)
        except SimInterError as error:
            raise InputError(f"Cannot configure {error}") from None


class SimLab(Web):
    """SimLab's agent API. The context runs from a greeting up to and including the message."""

    Options = SimLabOptions
    paths = Paths(text="message", end="dialogue_acts.*.intent", end_values=("EXIT",))

    @classmethod
    def setup(cls, setting: Setting) -> Server:
        return _SimLabServer(setting, setting.options.url, stateful=True)

    async def ask(self, messages: Sequence[Message]) -> Reply:
        body = {
            "context": ["Hello! How can I help you?", *(one["content"] for one in messages)],
            "message": messages[-1]["content"],
            "user_id": self.seat.session,
            "agent_id": self.options.name,
        }
        return await self.send("POST", self.shared.at("/receive_utterance"), json=body)
