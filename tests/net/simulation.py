"""The real endpoint and limiter against the fake's limits, in virtual time and with no sockets."""

import asyncio
import random
from collections import Counter
from typing import NamedTuple
from unittest.mock import AsyncMock

from siminter.llm.fake import FakeOptions
from siminter.llm.fake.server import Gate
from siminter.net.endpoint import Endpoint, EndpointOptions, Response
from siminter.net.switch import Traffic


class VirtualLoop(asyncio.SelectorEventLoop):
    """Jumps to its next timer instead of waiting for it."""

    def __init__(self):
        super().__init__()
        self.now = 1000.0
        self._selector.select = self._jump

    def _jump(self, timeout):
        assert timeout is not None, "every task waits, and no timer is set"
        self.now += timeout
        return []

    def time(self):
        return self.now


def virtually(work):
    with asyncio.Runner(loop_factory=VirtualLoop) as runner:
        return runner.run(work)


class Simulated(Endpoint):
    """An endpoint whose server is a coroutine function that returns (status, headers, body)."""

    def __init__(self, server, traffic=None, owner="model", resend=True, **options):
        options = EndpointOptions(**options)
        address = "http://127.0.0.1"
        super().__init__("it", address, options, traffic or Traffic(), owner=owner, resend=resend)
        self.server = server

    def _open(self):
        self.configure(self.options)
        self._session = AsyncMock()

    async def _send(self, method, url, sent):
        now = asyncio.get_running_loop().time
        began = now()
        status, headers, body = await self.server(sent)
        return Response(status, body, headers, None, {}, now() - began)

    async def ask(self, tokens=0, **sent):
        return await self.call("POST", "", {"tokens": tokens, **sent}, lambda reply: reply, tokens)


class Outcome(NamedTuple):
    seconds: float
    used: float  # the share of the limit
    refused: float  # the share of requests
    accepted: list  # when each was, from the start


def sweep(
    calls,
    callers=40,
    *,
    latency=0.05,
    trip=0.002,
    strays=0.0,
    stray_headers=None,
    change=None,
    known=False,
    seed=0,
    **limits,
):
    """`trip` is the time to the server and back. `change` is (seconds, a new rpm)."""
    chance, counts, accepted = random.Random(seed), Counter(), []
    options = FakeOptions(**limits)

    async def run():
        now = asyncio.get_running_loop().time
        await asyncio.sleep(chance.uniform(0, 60))  # so a window may end at any moment
        began, gate, left = now(), Gate(options), iter(range(calls))
        later = change and Gate(options.model_copy(update={"rpm": change[1]}))

        async def server(sent):
            await asyncio.sleep(trip * chance.uniform(0.4, 0.6))
            if chance.random() < strays:
                short, headers = "requests", stray_headers or {}
            else:
                current = later if later and now() - began > change[0] else gate
                short, headers = current.admit(now(), sent["tokens"])
            counts["refused" if short else "tokens"] += 1 if short else sent["tokens"]
            if not short:
                accepted.append(now() - began)
            await asyncio.sleep(trip / 2 + (0 if short else latency * chance.uniform(0.7, 1.3)))
            return 429 if short else 200, headers, f"Limit on {short}".encode()

        given = {"rpm": options.rpm, "tpm": options.tpm} if known else {}
        endpoint = Simulated(server, **given)

        async def caller():
            for _ in left:
                await endpoint.ask(chance.randint(300, 1700))

        await asyncio.gather(*(caller() for _ in range(callers)))
        await endpoint.close()

    virtually(run())
    seconds = accepted[-1]
    ideal = 60 * max(calls / (options.rpm or 1e18), counts["tokens"] / (options.tpm or 1e18))
    refused = counts["refused"] / (calls + counts["refused"])
    return Outcome(seconds, ideal / seconds, refused, accepted)
