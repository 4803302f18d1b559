"""A server that we call, be it a model's or a CRS's: limits, retries and who is at fault."""

import asyncio
import math
import random
import time
from collections.abc import Awaitable, Callable, Hashable, Mapping, Sequence
from functools import partial
from typing import Any, Literal, NamedTuple, TypeVar

import aiohttp
import tenacity
from pydantic import PositiveFloat, PositiveInt
from yarl import URL

from siminter.core.errors import Halt, UnitError
from siminter.core.options import Operational, Options
from siminter.core.progress import log
from siminter.net.address import HIDDEN, proxy_for, redact
from siminter.net.faults import FIXES, Fault, Kind, classify
from siminter.net.limiter import Limiter
from siminter.net.sockets import socket_allowance
from siminter.net.switch import Traffic
from siminter.net.watchdog import Watchdog
from siminter.store.manifest import EndpointState

T = TypeVar("T")

TRIES = 8
REFUSALS = 100  # of one request while others pass
FIRST_BACKOFF, LAST_BACKOFF = 0.25, 8.0
LONGEST_WAIT = 900.0  # a longer Retry-After is a daily quota
LONGEST_REFUSAL = 130.0  # two one-minute windows with nothing accepted
NOTICE_EVERY = 30.0
MAX_REPLY_BYTES = 8_000_000


class EndpointOptions(Options):
    rpm: Operational[PositiveFloat | None] = None
    """Requests a minute. A limit that is not given is learnt."""
    tpm: Operational[PositiveFloat | None] = None
    """Tokens a minute. A limit that is not given is learnt."""
    concurrency: Operational[PositiveInt | None] = None
    """The most requests in flight."""
    timeout: Operational[PositiveFloat] = 180
    """Seconds that one request may take once it is sent."""
    outage: Operational[PositiveFloat] = 30
    """Seconds of nothing but failures after which the server counts as dead and its work stops."""

    def joined(self, other: "EndpointOptions") -> "EndpointOptions":
        """For two entries that name one endpoint: the lower limits and the longer waits."""
        picks = {"rpm": min, "tpm": min, "concurrency": min, "timeout": max, "outage": max}
        return EndpointOptions(
            **{
                name: pick(filter(None, (getattr(self, name), getattr(other, name))), default=None)
                for name, pick in picks.items()
            }
        )


class Response(NamedTuple):
    status: int
    body: bytes
    headers: Mapping[str, str]
    charset: str | None
    cookies: dict[str, str]  # those that this reply set
    seconds: float  # on the wire, not in the queue


class Endpoint:
    """Building one needs no event loop and opens nothing."""

    def __init__(
        self,
        name: str,
        address: str,
        options: EndpointOptions,
        traffic: Traffic,
        *,
        owner: Literal["model", "crs"] = "model",
        headers: Mapping[str, str] | None = None,
        secrets: Sequence[str] = (),
        resend: bool = True,
        max_bytes: int = MAX_REPLY_BYTES,
        key: Hashable = None,
    ) -> None:
        """`secrets` never reach a message. Without `resend`, for a server that keeps state, a
        request is repeated only if it surely was not processed. `key` finds it in `traffic`.
        """
        self.name, self.address, self.options, self.owner = name, redact(address), options, owner
        self._traffic, self._headers, self._secrets = traffic, headers or {}, secrets
        self._resend, self._max_bytes, self._proxy = resend, max_bytes, proxy_for(address)
        # Only what is too long to be a word is also taken out of good replies.
        self._echoes = [secret.encode() for secret in secrets if len(secret) >= 16]
        # A CRS is often one process, and a timeout counts against it: start gently.
        self.limiter = Limiter(options.timeout, window=32 if owner == "model" else 4)
        self.watchdog = Watchdog(options.timeout)
        self._session: aiohttp.ClientSession | None = None
        self._requests = self._retries = self._refusals = self._replies = 0
        self._last_error: str | None = None
        self._noticed = -math.inf
        self._failing = 0  # requests that have failed since the last good reply
        self._since: dict[bool, float] = {}  # when refusals, and failures, began
        traffic.endpoints[key or self] = self
        traffic.listeners.add(self.limiter.stop)
        if traffic.stopped:
            self.limiter.stop(traffic.stopped)

    def configure(self, options: EndpointOptions) -> None:
        """Change the limits, at any time."""
        self.options = options
        self.watchdog.timeout = self.limiter.timeout = options.timeout
        sockets = max(1, socket_allowance() // len(self._traffic.endpoints))
        self.limiter.configure(
            options.rpm, options.tpm, min(options.concurrency or sockets, sockets)
        )

    async def request(self, method: str, url: str | URL, **sent: Any) -> Response:
        """A 2xx reply, or Halt or UnitError. Takes `data`, `json`, `params`, `headers` and
        `cookies` as aiohttp does, and keeps no cookie for the next request.
        """
        return await self.call(method, url, sent, lambda response: response)

    async def call(
        self,
        method: str,
        url: str | URL,
        sent: Mapping[str, Any],
        read: Callable[[Response], T],
        tokens: float = 0,
        bound: int = 0,
    ) -> T:
        """The same, reserving `tokens`. `read` may raise Fault for an error inside a 2xx reply.

        The reply may have `bound` tokens, and is waited for accordingly.
        """
        request = (method, url, sent, read, tokens, bound)
        try:
            return await self._try(*request)
        except Fault as fault:
            first = fault
        return await self._retry(first, partial(self._try, *request))

    async def look(self, url: str | URL, seconds: float) -> Response:
        """One GET with any status, outside the limits and retries. Raises Fault."""
        try:
            async with asyncio.timeout(seconds):
                return await self._send("GET", url, {})
        except TimeoutError:
            raise Fault(Kind.ERROR, "timeout", f"no answer in {seconds:g} s") from None

    def explain(self, fault: Fault) -> str:
        """The cause and the fix, as one printable line with no secret."""
        said = redact(fault.message, self._secrets)
        said = " ".join("".join(c if c.isprintable() else " " for c in said[:2000]).split())
        fix = FIXES.get(fault.reason, "")
        return f"'{self.name}' at {self.address}: {said[:400].rstrip('.')}. {fix}".rstrip()

    def state(self) -> EndpointState:
        return EndpointState(
            name=self.name,
            requests=self._requests,
            retries=self._retries,
            refusals=self._refusals,
            last_error=self._last_error,
            **self.limiter.report(),
        )

    async def close(self) -> None:
        self.watchdog.close()
        if self._session:
            session, self._session = self._session, None
            await session.close()

    def _open(self) -> aiohttp.ClientSession:
        self.configure(self.options)
        self._session = aiohttp.ClientSession(
            # A kept connection that the server has just closed leaves a request's fate unknown.
            connector=aiohttp.TCPConnector(limit=0, force_close=not self._resend),
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(sock_connect=10),
            proxy=self._proxy,
        )
        # Else aiohttp silently repeats a GET whose connection drops. It has no public switch.
        self._session._retry_connection = self._resend
        return self._session

    async def _try(
        self,
        method: str,
        url: str | URL,
        sent: Mapping[str, Any],
        read: Callable[[Response], T],
        tokens: float,
        bound: int,
        timeouts: int | None = None,  # of this request so far; None on its first try
    ) -> T:
        limiter, watchdog, is_model = self.limiter, self.watchdog, self.owner == "model"
        if self._session is None:
            self._open()
        ticket = await limiter.admit(tokens, again=timeouts is not None)
        self._requests += 1
        try:
            async with asyncio.timeout(None) as deadline:
                watchdog.watch(deadline, 3 ** (timeouts or 0) if is_model else math.inf, bound)
                response = await self._send(method, url, sent)
            if response.status >= 300:
                raise classify(response.status, response.headers, response.body, is_model)
            result = read(response)
        except TimeoutError:
            waited = min(watchdog.timeout, watchdog.clock - watchdog.watched[deadline][0])
            limiter.timed_out(ticket, waited)
            raise Fault(Kind.ERROR, "timeout", f"no answer in {waited:.4g} s") from None
        except Fault as fault:
            if fault.kind is Kind.REFUSED:
                self._refusals += 1
                limiter.refused(ticket, fault.wait, "token" in fault.message.lower())
            elif fault.wait and fault.kind is not Kind.REJECTED:
                limiter.pause(fault.wait)
            raise
        else:
            self._replies += 1
            self._failing = 0
            self._since.clear()
            watchdog.replied(response.seconds)
            limiter.accepted(ticket, response.seconds, response.headers)
            return result
        finally:
            del watchdog.watched[deadline]
            limiter.release()

    async def _send(self, method: str, url: str | URL, sent: Mapping[str, Any]) -> Response:
        session = self._session or self._open()
        follow = self.owner == "crs" and not self._secrets
        # Not the session's own headers, which aiohttp would also show to a proxy.
        own = self._headers
        sent = {**sent, "headers": {**own, **sent["headers"]} if sent.get("headers") else own}
        started = time.perf_counter()
        try:
            async with session.request(method, url, allow_redirects=follow, **sent) as reply:
                body, content = bytearray(), reply.content
                while not content.at_eof():
                    body += await content.readany()
                    if len(body) > self._max_bytes:
                        problem = f"the reply is over {self._max_bytes:,} bytes"
                        raise Fault(Kind.REJECTED, "oversized", problem)
        except aiohttp.ClientConnectorCertificateError as error:
            raise Fault(Kind.PERMANENT, "certificate", str(error)) from None
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError) as error:
            raise Fault(Kind.UNREACHED, "unreachable", str(error)) from None
        except aiohttp.ClientError as error:
            raise Fault(Kind.LOST, "connection", f"{type(error).__name__}: {error}") from None
        seconds = time.perf_counter() - started
        whole = bytes(body)
        for secret in self._echoes:
            whole = whole.replace(secret, HIDDEN.encode())
        if self.owner == "model":
            return Response(reply.status, whole, reply.headers, None, {}, seconds)
        hops = (*reply.history, reply)
        cookies = {name: cookie.value for hop in hops for name, cookie in hop.cookies.items()}
        return Response(reply.status, whole, reply.headers, reply.charset, cookies, seconds)

    async def _retry(self, first: Fault, again: Callable[[int], Awaitable[T]]) -> T:
        """Entered only after a failure, because tenacity costs more than the rest of a call."""
        faults = [first]
        replies = -1  # how many good replies the endpoint had given at this request's last fault

        def failures() -> int:
            return sum(fault.kind is not Kind.REFUSED for fault in faults)

        def backoff(state: tenacity.RetryCallState) -> float:
            if faults[-1].kind is Kind.REFUSED:
                return 0  # the limiter does this waiting, for everyone
            longest = min(LAST_BACKOFF, FIRST_BACKOFF * 2.0 ** min(failures() - 1, 20))
            return longest * random.uniform(0.5, 1)

        async def attempt() -> T:
            nonlocal replies
            try:
                if replies < 0:
                    raise first
                self._retries += 1
                return await again(sum(fault.reason == "timeout" for fault in faults))
            except Fault as fault:
                if fault is not first:
                    faults.append(fault)
                newly, replies = replies != self._replies, self._replies
                self._settle(fault, newly, failures(), len(faults))
                raise

        retrying = tenacity.AsyncRetrying(
            retry=tenacity.retry_if_exception_type(Fault), wait=backoff, sleep=self.limiter.sleep
        )
        return await retrying(attempt)

    def _settle(self, fault: Fault, newly: bool, failures: int, tries: int) -> None:
        """Raise Halt or UnitError, or return if the request is to be sent again."""
        now, kind, is_crs = asyncio.get_running_loop().time(), fault.kind, self.owner == "crs"
        message = self._last_error = self.explain(fault)
        if is_crs and fault.reason == "not_found" and self._replies:
            kind = Kind.ERROR  # the address has worked, so this is the CRS's own answer
        if kind is Kind.PERMANENT:
            raise self.halt(message)
        if fault.wait and fault.wait > LONGEST_WAIT:
            raise self.halt(f"{message} It asks for a wait of {fault.wait / 60:.0f} minutes.")

        refused = kind is Kind.REFUSED
        # One request that always fails says nothing of the server, unless it cannot get through.
        self._failing += newly and not refused
        down = refused or kind is Kind.UNREACHED or self._failing >= 3
        lasted = now - self._since.setdefault(refused, now)
        if down and lasted >= max(self.options.outage, LONGEST_REFUSAL if refused else 0):
            raise self.halt(f"{message} Nothing has succeeded for {lasted:.0f} s.")

        if kind is Kind.REJECTED or (is_crs and kind is Kind.ERROR):
            raise UnitError(self.owner, fault.reason, message, final=is_crs)
        if not self._resend and kind in (Kind.LOST, Kind.ERROR):
            raise UnitError(self.owner, fault.reason, message)
        if (failures >= TRIES or tries >= REFUSALS) and (newly or not down):
            raise UnitError(self.owner, fault.reason, f"{message} Tried {tries} times.")
        # Refusals are routine, except that a daily quota which refills slowly looks like a hang.
        routine = refused and "per day" not in fault.message
        if not routine and now - self._noticed >= NOTICE_EVERY:
            self._noticed = now
            log.info(f"Trying again after a failure of {message}")

    def halt(self, reason: str) -> Halt:
        """Stop all work on this endpoint, and on no other."""
        self.limiter.stop(reason)
        return Halt(self.limiter.stopped)
