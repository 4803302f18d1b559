"""Any CRS that takes and gives JSON, described by a request template and paths into the reply."""

import json
from collections.abc import Sequence
from typing import Any, Literal, Self

from pydantic import JsonValue, model_validator
from yarl import URL

from siminter.agents.role import Seat, Setting
from siminter.core.records import Reply
from siminter.core.studyfile import suggest
from siminter.crs_adapters.template import fill, names
from siminter.crs_adapters.web import Paths, Server, Web, WebOptions
from siminter.llm.model import Message

_LISTS = {"messages", "context"}
_NAMES = {"message", "session", "seed", *_LISTS}


class HTTPOptions(WebOptions):
    method: Literal["POST", "PUT", "GET"] = "POST"
    request: JsonValue = None
    """The JSON body, in which $message, $messages, $context, $session and $seed are filled in."""
    query: dict[str, str] = {}
    """The address's parameters, filled in likewise."""
    reply: Paths = Paths()
    stateful: bool = True
    """False says that each request is complete in itself, so it may be resent and replayed."""

    @model_validator(mode="after")
    def _carries_the_dialogue(self) -> Self:
        used = set(names([self.request, self.query]))
        for name, alone in used:
            if name not in _NAMES and not name.isupper():
                raise ValueError(f"there is no ${name}. {suggest(name, _NAMES)}")
            if name in _LISTS and not alone:
                raise ValueError(f"${name} is a list, so it must be a value by itself")
        sent = {name for name, _ in used}
        if not sent & {"message", "messages"}:
            raise ValueError("`request` or `query` must hold $message or $messages")
        if not (self.stateful or sent & _LISTS):
            raise ValueError("with `stateful: false`, send the dialogue: $messages or $context")
        if any(name != "session" for name, _ in names(self.url)):
            raise ValueError("`url` may use only $session. Put the rest in `query`")
        return self


class HTTP(Web):
    Options = HTTPOptions

    def __init__(self, seat: Seat) -> None:
        super().__init__(seat)
        self.paths = self.options.reply

    @classmethod
    def setup(cls, setting: Setting) -> Server:
        options = setting.options
        return Server(setting, options.url, options.stateful, more=[options.request, options.query])

    @classmethod
    def stateful(cls, options: Any) -> bool:
        return bool(options.stateful)

    async def ask(self, messages: Sequence[Message]) -> Reply:
        options = self.options
        *context, message = (one["content"] for one in messages)
        values = {
            **self.shared.secrets,
            "message": message,
            "messages": messages,
            "context": context,
            "session": self.seat.session,
            "seed": self.seat.seed % 2**31,
        }
        params = {
            name: value if isinstance(value, str) else json.dumps(value)
            for name, value in fill(options.query, values).items()
        }
        url, body = URL(fill(options.url, values)), fill(options.request, values)
        return await self.send(options.method, url, params=params, json=body)
