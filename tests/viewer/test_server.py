import asyncio

import pytest
from aiohttp import WSServerHandshakeError
from aiohttp.test_utils import TestClient as Client
from aiohttp.test_utils import TestServer as Server

from siminter.viewer.guard import token_for
from siminter.viewer.queries import Queries
from siminter.viewer.server import application

ANN = "ann/full/chat/mood"


@pytest.fixture
async def client(script, watched):
    async with Client(Server(application(watched))) as client:
        yield client


async def test_only_loopback_names_and_the_pages_own_origin_are_served(client):
    for host, status in {"localhost:9": 200, "[::1]:9": 200, "run.test": 403, "a:b": 403}.items():
        assert (await client.get("/", headers={"Host": host})).status == status
    with pytest.raises(WSServerHandshakeError, match="403"):
        await client.ws_connect("/live/feed", origin="http://run.test")
    assert "default-src 'none'" in (await client.get("/")).headers["Content-Security-Policy"]
    assert (await client.post("/")).status == 405


async def test_any_other_address_needs_the_token(script, watched):
    assert token_for("127.0.0.1") is token_for("::1") is token_for("localhost") is None
    token = token_for("0.0.0.0")
    assert token != token_for("0.0.0.0")
    async with Client(Server(application(watched, token))) as client:
        for path in ("/", "/?token=wröng", "/static/app.js", "/live/feed"):
            assert (await client.get(path)).status == 403
        reply = await client.get("/", params={"token": token})
        assert (reply.status, reply.url.query_string) == (200, "")
        async with client.ws_connect("/live/feed") as page:
            assert "data" in await page.receive_json()


async def test_a_stalled_page_causes_no_work_and_then_catches_up(client, script, monkeypatch):
    async with client.ws_connect("/live/feed") as page:
        await page.receive_json()
        reads = []
        texts = Queries.texts
        monkeypatch.setattr(Queries, "texts", lambda *args: reads.append(1) or texts(*args))
        script.say(ANN, "one", "two")
        await asyncio.sleep(0.2)
        assert not reads
        await page.send_str("more")
        assert [turn[3] for turn in (await page.receive_json())["data"]["news"]] == ["one", "two"]


@pytest.mark.parametrize(
    "view", ["feed?before=soon", "user?id=zed", "conversation?id=ann", "calls"]
)
async def test_a_bad_address_gets_a_message(client, view):
    async with client.ws_connect(f"/live/{view}") as page:
        assert (await page.receive_json())["error"]
