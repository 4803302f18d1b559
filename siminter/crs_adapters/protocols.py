"""The servers that published CRSs come with, each spoken to as its own client does."""

import re
from collections.abc import Sequence
from typing import Any

from pydantic import JsonValue
from yarl import URL

from siminter.agents.role import Setting
from siminter.core.errors import InputError, SimInterError
from siminter.core.records import Reply
from siminter.crs_adapters.template import select
from siminter.crs_adapters.web import Paths, Server, Web, WebOptions, parse
from siminter.llm.model import Message
from siminter.net.endpoint import Response
from siminter.net.faults import Fault

LOADING_SECONDS = 600  # RecWizard downloads a model when it is first asked for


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

    @classmethod
    def setup(cls, setting: Setting) -> Server:
        url = setting.options.url
        health = None if _is_webhook(URL(url)) else "/webhooks/rest/"  # if that channel is on
        return Server(setting, url, stateful=True, health=health)

    async def ask(self, messages: Sequence[Message]) -> Reply:
        url = self.shared.url
        if not _is_webhook(url):
            url = self.shared.at("/webhooks/rest/webhook")
        said = re.sub(r"^[\s/]+", "", messages[-1]["content"]) or "..."  # `/name` is an intent
        return await self.send("POST", url, json={"sender": self.seat.session, "message": said})

    def read(self, response: Response) -> Reply:
        """A person would see the buttons, which may be the very items on offer."""
        buttons = [f"- {title}" for title in select(parse(response), "*.buttons.*.title")]
        return Reply(text="\n".join([super().read(response).text, *buttons]))


def _is_webhook(url: URL) -> bool:
    return url.path.rstrip("/").endswith("/webhook")


class MovieBot(Web):
    """IAI MovieBot's REST server, which starts a dialogue when it meets a new sender."""

    paths = Paths(text="message.text", end="message.intent", end_values=("bye", "END"))
    health = ""

    async def ask(self, messages: Sequence[Message]) -> Reply:
        body = {"sender": {"id": self.seat.session}, "message": {"text": messages[-1]["content"]}}
        return await self.send("POST", self.shared.url, json=body)


class RecWizardOptions(WebOptions):
    name: str = "Unicrs"
    """One of the server's models."""


class _RecWizardServer(Server):
    async def start(self) -> None:
        """Else the first turns would each load the model, and a wrong name would fail them all."""
        await super().start()
        name, url = self.options.name, self.at("/loadmodel")
        try:
            loaded = await self.endpoint.look(url.update_query(model_name=name), LOADING_SECONDS)
        except Fault as fault:
            raise InputError(self.endpoint.explain(fault)) from None
        if b"failure" in loaded.body:
            raise InputError(
                f"RecWizard at {self.endpoint.address} cannot load '{name}'. Check `name` against"
                " its /listmodels, and see its log."
            )


class RecWizard(Web):
    """RecWizard's server. Its models know a title only as an entity, and with its year."""

    Options = RecWizardOptions
    paths = Paths(text="response.output")
    _MARKUP = re.compile(r"<(sep|/?entity|\|endoftext\|)>")

    @classmethod
    def setup(cls, setting: Setting) -> Server:
        return _RecWizardServer(setting, setting.options.url, stateful=False, health="")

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
            text = f"{text[:start]}<entity>{item.name}</entity>{text[end:]}"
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
