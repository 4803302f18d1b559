"""The web viewer: static files, and one WebSocket for each open view.

An update is sent only when the browser has drawn the last one and asked for more. So a stalled
or hidden page costs nothing, and nothing queues up for it.
"""

import asyncio
import socket
import sqlite3
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from aiohttp import WSMsgType, web
from pydantic import BaseModel

from siminter.core.errors import InputError
from siminter.core.json import dumps
from siminter.core.progress import log
from siminter.viewer.feed import Filter
from siminter.viewer.guard import add_headers, guard, token_for
from siminter.viewer.overview import status
from siminter.viewer.pages import PAGES, Page, Params
from siminter.viewer.run import Watched

STATIC = Path(__file__).with_name("static")
LOOPBACK = "127.0.0.1"
DEFAULT_PORT = 8642
TICK_SECONDS = 0.2
KEEP_UP_SECONDS = 2


def _plain(value: Any) -> object:
    """Records and named tuples as objects, whose fields the page reads by name."""
    if isinstance(value, BaseModel):
        value = dict(value)
    elif hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, dict):
        return {name: _plain(inner) for name, inner in value.items()}
    return list(map(_plain, value)) if isinstance(value, list | tuple) else value


def _updates(watched: Watched, view: str, params: Params) -> Iterator[bytes | None]:
    """What to send at each tick, if anything."""
    run, header = None, None
    steps: Page = iter(())
    while True:
        message: dict[str, object] = {}
        try:
            before, run = run, watched.current()
            was, header = header, status(run)
            if header != was:
                message["status"] = {**dict(header), "name": watched.folder.resolve().name}
            if run is not before:
                steps = iter(())  # until this launch's page is known to exist
                steps = PAGES[view](run, params) if run else steps
            if data := next(steps, None):
                message["data"] = data
        except InputError as error:
            message["error"] = str(error)
        except sqlite3.DatabaseError as error:
            run, message["error"] = None, f"Cannot read {watched.folder}: {error}. Trying again."
        yield dumps(_plain(message)) if message else None


def application(watched: Watched, token: str | None = None) -> web.Application:
    sockets: set[web.WebSocketResponse] = set()

    async def index(_: web.Request) -> web.FileResponse:
        return web.FileResponse(STATIC / "index.html")

    async def live(request: web.Request) -> web.WebSocketResponse:
        if (view := request.match_info["view"]) not in PAGES:
            raise web.HTTPNotFound
        connection = web.WebSocketResponse(compress=False, max_msg_size=1024, timeout=1)
        await connection.prepare(request)
        sockets.add(connection)
        try:
            for update in _updates(watched, view, request.query):
                next_tick = asyncio.get_running_loop().time() + TICK_SECONDS
                if update:
                    await connection.send_frame(update, WSMsgType.TEXT)
                    if (await connection.receive()).type != WSMsgType.TEXT:
                        break
                with suppress(TimeoutError):
                    async with asyncio.timeout_at(next_tick):
                        await connection.receive()  # nothing is due from the page but a goodbye
                        break
        except ConnectionError:
            pass
        finally:
            sockets.discard(connection)
        return connection

    async def keep_up() -> None:
        """Read what is new even with no page open, so that the next one opens at once."""
        while True:
            with suppress(InputError, sqlite3.DatabaseError):  # a page reports these
                run = watched.current()
                for _ in run.feed.warm() if run else ():
                    await asyncio.sleep(0)
            await asyncio.sleep(KEEP_UP_SECONDS)

    async def background(_: web.Application) -> AsyncIterator[None]:
        task = asyncio.create_task(keep_up())
        yield
        task.cancel()

    async def hang_up(_: web.Application) -> None:
        await asyncio.gather(*(connection.close() for connection in sockets))

    app = web.Application(middlewares=[guard(token)])
    app.add_routes(
        [web.get("/", index), web.get("/live/{view}", live), web.static("/static", STATIC)]
    )
    app.on_response_prepare.append(add_headers)
    app.cleanup_ctx.append(background)
    app.on_shutdown.append(hang_up)
    return app


def _listen(host: str, port: int | None) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    if port is None:
        with suppress(OSError):
            return socket.create_server((host, DEFAULT_PORT), family=family)
    try:
        return socket.create_server((host, port or 0), family=family)
    except (OSError, OverflowError) as error:
        raise InputError(
            f"Cannot serve the viewer on {host}, port {port or 0}: {error}. Choose another address "
            "or port."
        ) from None


@asynccontextmanager
async def serving(watched: Watched, host: str, port: int | None) -> AsyncIterator[str]:
    """Serve a run folder, which need not exist yet, and yield the address to open."""
    listener, token = _listen(host, port), token_for(host)
    runner = web.AppRunner(application(watched, token), access_log=None, shutdown_timeout=1)
    await runner.setup()
    try:
        await web.SockSite(runner, listener).start()
        name = socket.gethostname() if host in ("", "0.0.0.0", "::") else host
        name = f"[{name}]" if ":" in name else name
        yield f"http://{name}:{listener.getsockname()[1]}/" + (f"?token={token}" if token else "")
    finally:
        await runner.cleanup()


async def serve(watched: Watched, host: str, port: int | None, keep: Filter) -> None:
    """Print the address, which leads to the feed if anything is filtered, and serve for ever."""
    async with serving(watched, host, port) as url:
        query = urlencode({name: value for name, value in keep._asdict().items() if value})
        print(f"{url}#/feed?{query}" if query else url, flush=True)
        log.info("Open this address in a browser. Ctrl-C stops the viewer, and never the run.")
        await asyncio.Event().wait()
