"""The fake as an OpenAI-compatible server on loopback, with limits and faults."""

import asyncio
import math
import time
from collections import Counter
from collections.abc import AsyncIterator, Mapping
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext
from typing import Any

from aiohttp import web

from siminter.core.errors import InputError
from siminter.core.hashing import seed_from
from siminter.core.json import dumps, loads
from siminter.llm.fake.model import answer
from siminter.llm.fake.options import FakeOptions
from siminter.llm.fake.quota import QUOTAS
from siminter.llm.openai import FAKE_HEADER
from siminter.net.sockets import socket_allowance

_HEADERS = {"Content-Type": "application/json", FAKE_HEADER: "1"}
_ERRORS = {
    "500": (500, "server_error", "The server had an error."),
    "502": (502, "bad_gateway", "Bad gateway."),
    "503": (503, "unavailable", "The model is loading."),
    "429": (429, "overloaded", "The engine is busy."),
    "error_in_200": (200, "provider_error", "The upstream provider failed."),
    "context": (400, "context_length_exceeded", "The maximum context length is exceeded."),
    "filtered": (400, "content_filter", "The prompt was filtered."),
    "no_credit": (429, "insufficient_quota", "The account has no credit left."),
}


class Gate:
    """The limits of a server. It is told the time, so that a simulation can use it too."""

    def __init__(self, options: FakeOptions) -> None:
        self.options = options
        limits = {"requests": options.rpm, "tokens": options.tpm}
        quota = QUOTAS[options.limiter]
        self.quotas = {unit: quota(n, options.window) for unit, n in limits.items() if n}

    def admit(self, now: float, tokens: int) -> tuple[str | None, dict[str, str]]:
        """The unit whose limit refuses the request, if any, and the reply's headers."""
        costs = {"requests": 1, "tokens": tokens}
        waits = ((quota.wait(now, costs[unit]), unit) for unit, quota in self.quotas.items())
        wait, short = max(waits, default=(0.0, ""))
        headers = {}
        for unit, quota in self.quotas.items():
            if not wait:
                quota.take(now, costs[unit])
            if self.options.headers:
                left, reset = max(0, quota.limit - quota.used), quota.frees(now, quota.used)
                headers[f"x-ratelimit-limit-{unit}"] = f"{quota.limit:.0f}"
                headers[f"x-ratelimit-remaining-{unit}"] = str(int(left))
                headers[f"x-ratelimit-reset-{unit}"] = f"{reset:.3f}s"
        if wait and self.options.retry_after != "none":
            headers["retry-after"] = str(math.ceil(wait))
            if self.options.retry_after == "ms":
                headers["retry-after-ms"] = str(math.ceil(wait * 1000))
        return short if wait else None, headers


class FakeServer:
    url = ""  # the base URL, once it is serving

    def __init__(self, options: FakeOptions) -> None:
        self.options = options
        self.requests: list[dict[str, Any]] = []  # the bodies that were answered, with `log`
        self.stats: Counter[str] = Counter()
        self._tries: Counter[int] = Counter()
        self._busy = 0
        self._first = self._last = 0.0
        self.configure()

    def configure(self, **changes: Any) -> None:
        """Change any option but the port, at any time."""
        options = self.options = FakeOptions(**{**dict(self.options), **changes})
        self._gate = Gate(options)
        self._slots: AbstractAsyncContextManager[None] = (
            asyncio.Semaphore(options.slots) if options.slots else nullcontext()
        )

    async def handle(self, request: web.BaseRequest) -> web.StreamResponse:
        path, key = request.path, self.options.key
        if path.endswith("/stats"):
            return _json({**self.stats, "seconds": self._last - self._first})
        if path.endswith("/log"):
            return _json(self.requests)
        given = request.headers.get("Authorization", "").removeprefix("Bearer ")
        if key and given != key:
            return _error(401, "invalid_api_key", f"Incorrect API key provided: {given}")
        if path.endswith("/models"):
            return _json({"object": "list", "data": [{"id": "fake", "object": "model"}]})
        if not path.endswith("/chat/completions"):
            return _error(404, "not_found", f"There is nothing at {path}.")
        raw = await request.content.read()
        self.stats["requests"] += 1
        try:
            body = loads(raw)
            reply = answer(body)
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            return _error(400, "invalid_request_error", f"Not a chat request: {error!r}")
        self._busy += 1
        self.stats["most_in_flight"] = max(self.stats["most_in_flight"], self._busy)
        try:
            return await self._respond(request, body, reply)
        finally:
            self._busy -= 1

    async def _respond(
        self, request: web.BaseRequest, body: dict[str, Any], reply: dict[str, Any]
    ) -> web.StreamResponse:
        options, now, tokens = self.options, time.monotonic(), reply["usage"]["total_tokens"]
        self._first = self._first or now
        short, headers = self._gate.admit(now, tokens)
        if short:
            self.stats["refused"] += 1
            return _error(429, "rate_limit_exceeded", f"Rate limit reached for {short}.", headers)
        self._last = now
        fault = self._draw(reply["id"]) if options.faults else None
        if fault in _ERRORS:
            return _error(*_ERRORS[fault])
        if fault in ("hang", "reset", "cut"):
            return await _drop(request, fault)
        if options.latency:
            async with self._slots:
                await asyncio.sleep(options.latency)
        if fault == "blank":
            return web.Response(body=b"\n\n", headers=_HEADERS)
        if fault:
            _spoil(reply, fault)
        self.stats["answered"] += 1
        self.stats["tokens"] += tokens
        if options.log:
            self.requests.append(body)
        padding = b"\n\n" if fault == "padded" else b""
        return web.Response(body=padding + dumps(reply), headers=_HEADERS | headers)

    def _draw(self, reply_id: str) -> str | None:
        """Fixed by the seed, the request and how often it has failed, whatever else is sent."""
        request = seed_from(self.options.seed, reply_id)
        fault = self.options.fault(seed_from(request, self._tries[request]) / 16**15)
        if fault:
            self._tries[request] += 1
            self.stats["faults"] += 1
            self.stats[fault] += 1
        return fault


def _json(value: object, status: int = 200, headers: Mapping[str, str] = {}) -> web.Response:
    return web.Response(status=status, body=dumps(value), headers={**_HEADERS, **headers})


def _error(status: int, code: str, message: str, headers: Mapping[str, str] = {}) -> web.Response:
    return _json({"error": {"message": message, "type": code, "code": code}}, status, headers)


async def _drop(request: web.BaseRequest, fault: str) -> web.StreamResponse:
    response = web.StreamResponse(headers={**_HEADERS, "Content-Length": "1000"})
    if fault == "hang":
        await asyncio.Event().wait()  # cancelled when the client gives up
    elif fault == "cut":
        await response.prepare(request)
        await response.write(b'{"choices": [')
    if request.transport:
        request.transport.abort()
    return response


def _spoil(reply: dict[str, Any], fault: str) -> None:
    choice = reply["choices"][0]
    text = choice["message"]["content"] or ""
    is_json = text.startswith("{")
    changes: dict[str, dict[str, Any]] = {
        "empty": {"content": ""},
        "spaces": {"content": "  \n "},
        "refusal": {"content": None, "refusal": "I can't help with that."},
        "truncated": {"content": text[: len(text) // 2]},
        "malformed": {"content": text.replace('"', "'") if is_json else ""},
        "fence": {"content": f"Here it is:\n```json\n{text}\n```" if is_json else text},
        "think": {"content": f"<think>Let me see.</think>\n{text}"},
        "think_close": {"content": f"Let me see.</think>\n{text}"},
        "reasoning": {"reasoning_content": "Let me see."},
    }
    choice["message"] |= changes.get(fault, {})
    if fault == "truncated":
        choice["finish_reason"] = "length"
    elif fault == "no_usage":
        del reply["usage"]


@asynccontextmanager
async def serving(**options: Any) -> AsyncIterator[FakeServer]:
    """Serve on this event loop, with any of `FakeOptions`."""
    server = FakeServer(FakeOptions(**options))
    port = server.options.port
    socket_allowance()
    handler = web.Server(server.handle, handler_cancellation=True, access_log=None)
    runner = web.ServerRunner(handler, shutdown_timeout=0.01)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, "127.0.0.1", port, backlog=16384).start()
        except OSError as error:
            raise InputError(f"Cannot listen on port {port}: {error.strerror}.") from None
        server.url = f"http://127.0.0.1:{runner.addresses[0][1]}/v1"
        yield server
    finally:
        await runner.cleanup()
