import asyncio
import subprocess
import sys

import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from siminter.core.errors import Halt, InputError, UnitError
from siminter.net.address import read_key, redact
from siminter.net.endpoint import Endpoint, EndpointOptions
from siminter.net.faults import Fault
from siminter.net.switch import Traffic

KEY = "sk-made-up-0123456789abcdef"


@pytest.fixture
async def serve():
    opened = []

    async def start(handler, **settings):
        server = RawTestServer(handler)
        await server.start_server()
        url = str(server.make_url("/"))
        endpoint = Endpoint("it", url, EndpointOptions(), Traffic(), **settings)
        opened.extend([endpoint, server])
        return endpoint, url

    yield start
    for part in opened:
        await part.close()


async def test_cookies_go_only_with_the_request_that_names_them(serve):
    async def handler(request):
        response = web.Response(text=request.cookies.get("id", "none"))
        response.set_cookie("id", "new")
        return response

    endpoint, url = await serve(handler, owner="crs")
    first = await endpoint.request("GET", url)
    assert (await endpoint.request("GET", url, cookies=first.cookies)).body == b"new"
    assert (await endpoint.request("GET", url)).body == b"none"


@pytest.mark.parametrize("method", ["GET", "POST"])
async def test_a_dropped_request_to_a_stateful_server_is_sent_once(serve, method):
    seen = []

    async def handler(request):
        seen.append(request)
        request.transport.abort()
        return web.Response()

    endpoint, url = await serve(handler, owner="crs", resend=False)
    with pytest.raises(UnitError) as caught:
        await endpoint.request(method, url)
    assert (len(seen), caught.value.final) == (1, False)


async def test_a_models_endless_reply_is_cut_off_and_not_asked_for_again(serve):
    async def handler(request):
        await (response := web.StreamResponse()).prepare(request)
        while True:
            await response.write(b" " * 100_000)
            await asyncio.sleep(0)

    endpoint, url = await serve(handler)
    with pytest.raises(UnitError, match="over 8,000,000 bytes"):
        await endpoint.request("POST", url)
    assert endpoint.state().requests == 1


async def test_a_reply_is_bounded_after_it_is_decompressed(serve):
    async def handler(request):
        response = web.Response(body=b"a" * 50_000)
        response.enable_compression()
        return response

    endpoint, url = await serve(handler, owner="crs", max_bytes=10_000)
    with pytest.raises(UnitError, match="over 10,000 bytes") as caught:
        await endpoint.request("GET", url)
    assert caught.value.final


@pytest.mark.parametrize("owner", ["model", "crs"])
async def test_a_key_does_not_follow_a_redirect(serve, owner):
    paths = []

    async def handler(request):
        paths.append(request.path)
        return web.Response(status=307, headers={"Location": "/elsewhere"})

    endpoint, url = await serve(handler, owner=owner, headers={"X-Key": KEY}, secrets=[KEY])
    with pytest.raises(Halt, match="307 to /elsewhere"):
        await endpoint.request("POST", url)
    assert paths == ["/"]


async def test_an_echoed_key_is_in_no_reply_error_or_state(serve):
    async def handler(request):
        return web.Response(status=int(request.query["status"]), text=f"\x1b[2J got {KEY}")

    endpoint, url = await serve(handler, secrets=[KEY])
    reply = await endpoint.request("GET", url, params={"status": 200})
    with pytest.raises(UnitError, match=r"got \[hidden\]") as caught:
        await endpoint.request("GET", url, params={"status": 400})
    assert KEY not in f"{reply.body} {caught.value} {endpoint.state()}"
    assert "\x1b" not in str(caught.value)


async def test_the_environments_proxy_is_used_and_is_not_shown_the_key(monkeypatch):
    seen = []

    async def proxy(reader, writer):
        seen.append(await reader.readuntil(b"\r\n\r\n"))
        writer.write(b"HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\n\r\n")
        writer.close()

    async with await asyncio.start_server(proxy, "127.0.0.1", 0) as server:
        port = server.sockets[0].getsockname()[1]
        monkeypatch.setenv("https_proxy", f"http://me:hunter22@127.0.0.1:{port}")
        monkeypatch.setenv("no_proxy", "")
        monkeypatch.setattr("siminter.net.address.is_loopback", lambda host: False)
        url, headers = f"https://127.0.0.1:{port}/v1", {"Authorization": KEY}
        endpoint = Endpoint("it", url, EndpointOptions(), Traffic(), headers=headers)
        with pytest.raises(Fault) as caught:
            await endpoint.look(url, 5)
        await endpoint.close()
    assert seen[0].startswith(b"CONNECT 127.0.0.1")
    assert KEY.encode() not in seen[0]
    assert "hunter22" not in endpoint.explain(caught.value)


def test_secrets_in_an_address_are_hidden():
    shown = redact("at http://me:pw@host/v1?code=xyz&api_key=abc now")
    assert shown == "at http://[hidden]@host/v1?[hidden]&[hidden] now"


@pytest.mark.parametrize("value", ["sk-ab cd", "sk-ab\ncd", "“sk-abcd”", '"sk-abcd"'])
def test_a_mangled_key_is_refused_without_being_shown(monkeypatch, value):
    monkeypatch.setenv("MY_KEY", value)
    with pytest.raises(InputError, match="MY_KEY holds") as caught:
        read_key("MY_KEY", "here")
    assert "sk-ab" not in str(caught.value)


@pytest.mark.parametrize(
    "pasted", ["gsk_AbC123dEf456", "a1b2c3d4e5f6a7b8", "A1B2C3D4" * 4, "a" * 99]
)
def test_a_key_pasted_as_the_variables_name_is_not_repeated(pasted):
    with pytest.raises(InputError) as caught:
        read_key(pasted, "here")
    assert pasted not in str(caught.value)


CROWD = """
import asyncio, resource, sys
resource.setrlimit(resource.RLIMIT_NOFILE, (200, 200))
from siminter.net.endpoint import Endpoint, EndpointOptions
from siminter.net.switch import Traffic

async def main(url):
    traffic, body = Traffic(), {"messages": [{"role": "user", "content": "Hi"}]}
    both = [Endpoint(name, url, EndpointOptions(rpm=1e7), traffic) for name in "ab"]
    await asyncio.gather(*(end.request("POST", url, json=body) for end in both * 200))
    print(sum(end.state().retries for end in both))
    await asyncio.gather(*(end.close() for end in both))

asyncio.run(main(sys.argv[1]))
"""


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no limit on open files")
def test_endpoints_share_a_low_limit_on_open_files(fake):
    fake.configure(latency=0.1)
    command = [sys.executable, "-c", CROWD, f"{fake.url}/chat/completions"]
    assert subprocess.run(command, capture_output=True, text=True, check=True).stdout == "0\n"
    assert fake.stats["answered"] == 400
    assert fake.stats["most_in_flight"] <= 100
