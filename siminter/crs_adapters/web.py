"""What every CRS behind HTTP shares: one endpoint a run, and one cookie jar a conversation."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar
from uuid import uuid4

from pydantic import PositiveFloat, field_validator
from yarl import URL

from siminter.agents.role import Setting, Shared
from siminter.agents.seats import CRSOptions
from siminter.core.errors import InputError, UnitError
from siminter.core.options import Operational, Options
from siminter.core.records import Reply
from siminter.crs_adapters.base import MAX_ITEMS, External, with_titles
from siminter.crs_adapters.outage import Outage
from siminter.crs_adapters.template import fill, names, select
from siminter.llm.model import Message
from siminter.net.address import Url, Variable, read_key
from siminter.net.endpoint import Endpoint, EndpointOptions, Response
from siminter.net.faults import Fault, Kind, classify
from siminter.store.manifest import EndpointState

MAX_REPLY_BYTES = 2_000_000
PROBE_SECONDS = 10


class ServerOptions(CRSOptions):
    rpm: Operational[PositiveFloat | None] = None
    """Requests a minute. A limit that is not given is learnt."""
    outage: Operational[PositiveFloat] = 30
    """Seconds of nothing but failures after which the server counts as dead and its work stops."""
    api_key_env: Operational[Variable | None] = None
    """The environment variable that holds a bearer token."""
    headers: Operational[dict[str, str]] = {}
    """Sent with every request. `$NAME`, in capitals, is read from the environment."""

    @field_validator("headers")
    @classmethod
    def _sendable(cls, headers: dict[str, str]) -> dict[str, str]:
        for name, value in headers.items():
            if not re.fullmatch(r"[\w-]+", name, re.ASCII) or not value.isprintable():
                raise ValueError(f"{name!r} should be a header's name with a value of one line")
            used = [used for used, _ in names(value)]
            if any(one != "session" and not one.isupper() for one in used):
                raise ValueError(f"{name} may use only $session and $VARIABLES in capitals")
            if not used and re.search("auth|key|token|secret", name, re.I):
                raise ValueError(
                    f"{name} looks like a secret, and a study is stored with its results. Put the "
                    "value in an environment variable, and write $ITS_NAME here"
                )
        return headers


class WebOptions(ServerOptions):
    url: Operational[Url]


class Paths(Options):
    """Where in a JSON reply its parts are, such as `choices.0.text` or `cards.*.title`."""

    text: str = "text"
    titles: str | None = None
    """The recommended items by title. Without this or `ids`, they are found in the text."""
    ids: str | None = None
    """The recommended items by their ids in the study's data set."""
    end: str | None = None
    """A value that ends the conversation when it is one of `end_values`."""
    end_values: tuple[bool | str, ...] = (True,)


class Server(Shared):
    def __init__(
        self,
        setting: Setting,
        url: str,
        stateful: bool,
        health: str | None = None,
        more: Any = None,
    ) -> None:
        """`more` holds any other templates that may name environment variables."""
        options, where = setting.options, f"crs.{setting.label}"
        self.options, self.address, self.url = options, url, URL(url)
        self._health = None if health is None else self.at(health)
        wanted = [name for name, _ in names([options.headers, more]) if name.isupper()]
        wanted += filter(None, [options.api_key_env])
        self.secrets = {name: read_key(name, where) for name in wanted}
        # A header may choose the model behind the address. A key chooses nothing.
        self.identity = {
            name: value
            for name, value in options.headers.items()
            if not any(used in self.secrets for used, _ in names(value))
        }
        limits = EndpointOptions(
            rpm=options.rpm,
            concurrency=options.concurrency,
            timeout=options.timeout,
            outage=options.outage,
        )
        self.endpoint = Endpoint(
            setting.label,
            url,
            limits,
            setting.budget,
            owner="crs",
            secrets=[*self.secrets.values()],
            resend=not stateful,
            max_bytes=MAX_REPLY_BYTES,
        )
        self.outage = Outage(self.endpoint)

    def at(self, path: str) -> URL:
        """A page below the study's address, which may already end in it."""
        base = self.url.path.rstrip("/").removesuffix(path)
        return self.url.with_path(base + path, keep_query=True) if path else self.url

    def headers(self, session: str) -> dict[str, str]:
        variable = self.options.api_key_env
        bearer = {"Authorization": f"Bearer {self.secrets[variable]}"} if variable else {}
        return {**bearer, **fill(self.options.headers, {**self.secrets, "session": session})}

    async def start(self) -> None:
        """Find a wrong address before a model is paid to talk to it. No dialogue is sent."""
        try:
            found = await self.endpoint.look(self._health or self.url.origin(), PROBE_SECONDS)
            if self._health and found.status == 404:
                raise classify(found.status, found.headers, found.body, model=False)
        except Fault as fault:
            if self._health or fault.kind in (Kind.UNREACHED, Kind.PERMANENT):
                raise InputError(self.endpoint.explain(fault)) from None

    def state(self) -> EndpointState:
        return self.endpoint.state()

    async def close(self) -> None:
        await self.endpoint.close()


class Web(External):
    """A protocol says how to `ask`, with `send`, and where the reply's `paths` are."""

    Options: ClassVar[type[ServerOptions]] = WebOptions
    paths = Paths()
    health: ClassVar[str | None] = None  # a page below `url` that the server must have
    shared: Server
    tokens = 0  # that the next request is expected to use, where the server counts any
    _cookies: Mapping[str, str] = {}

    @classmethod
    def setup(cls, setting: Setting) -> Server:
        return Server(setting, setting.options.url, cls.stateful(setting.options), cls.health)

    @classmethod
    def stateful(cls, options: Any) -> bool:
        return True

    async def _obtain(self, key: int, messages: Sequence[Message], again: bool = False) -> Reply:
        outage = self.shared.outage
        sent = await outage.over()
        try:
            reply = await super()._obtain(key, messages)
        except UnitError as error:
            if not error.final or again or not await outage.explains(sent, self._open_afresh):
                raise
            if self.stateful(self.options):  # it may have taken in the turn
                raise UnitError("crs", "outage", error.message) from None
            return await self._obtain(key, messages, again=True)
        outage.opening = messages[0]
        return reply

    async def _open_afresh(self, opening: Message) -> Reply:
        stranger = type(self)(replace(self.seat, session=uuid4().hex))
        return await External._obtain(stranger, 0, [opening])

    async def send(self, method: str, url: URL, **sent: Any) -> Reply:
        """One request of this conversation. `sent` is aiohttp's `json` or `params`."""
        sent |= {"headers": self.shared.headers(self.seat.session), "cookies": self._cookies}
        return await self.shared.endpoint.call(method, url, sent, self._accept, self.tokens)

    def _accept(self, response: Response) -> Reply:
        self._cookies = {**self._cookies, **response.cookies}
        if not response.body.strip():
            raise Fault(Kind.REJECTED, "empty", "the reply is empty")
        reply = self.read(response)
        if not (reply.text.strip() or reply.items):
            raise unusable("empty", f"has no text at '{self.paths.text}'", response)
        return reply.model_copy(update={"seconds": response.seconds})

    def read(self, response: Response) -> Reply:
        body, paths = parse(response), self.paths
        texts, titles, ids, ends = (
            [] if path is None else select(body, path)
            for path in (paths.text, paths.titles, paths.ids, paths.end)
        )
        if {*map(type, texts)} - {str} or {*map(type, titles + ids)} - {str, int}:
            raise unusable("malformed", "has something other than text at a path", response)
        text = "\n".join(texts).encode(errors="replace").decode()
        reply = self.with_items(text, [*map(str, titles)])
        return Reply(
            text=reply.text,
            items=tuple(map(str, ids)) or reply.items,
            end=any(value in paths.end_values for value in ends),
        )

    def with_items(self, text: str, titles: Sequence[str]) -> Reply:
        """A title that the catalog lacks is still shown to the user."""
        if len(titles) > MAX_ITEMS:
            raise Fault(Kind.REJECTED, "oversized", f"the reply has over {MAX_ITEMS} items")
        found = {title: self.catalog.resolve(title) for title in titles}
        shown = [(item.title if item else title, title) for title, item in found.items()]
        items = tuple(item.id for item in found.values() if item)
        return Reply(text=with_titles(text, shown), items=items if titles else None)


def parse(response: Response) -> Any:
    try:
        return json.loads(response.body)
    except (ValueError, RecursionError):
        raise unusable("malformed", "is not JSON", response) from None


def unusable(reason: str, problem: str, response: Response) -> Fault:
    start = response.body[:2000].decode(errors="replace")
    return Fault(Kind.REJECTED, reason, f"the reply {problem}: {start}")
