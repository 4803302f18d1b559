"""The web viewer as a child process: `python -m siminter.viewer FOLDER [PORT]`.

It prints its address or its error on one line, and serves until its input closes, which happens
however the parent ends.
"""

import asyncio
import signal
import sys
from pathlib import Path

from siminter.core.errors import InputError
from siminter.core.loop import wait_for
from siminter.viewer.ledger import FRESH_SECONDS
from siminter.viewer.run import Watched
from siminter.viewer.server import LOOPBACK, TICK_SECONDS, serving


async def _serve(folder: str, port: str | None = None) -> None:
    async with serving(Watched(Path(folder)), LOOPBACK, int(port) if port else None) as url:
        print(url, flush=True)
        await asyncio.to_thread(sys.stdin.read)
        await asyncio.sleep(FRESH_SECONDS + TICK_SECONDS)  # an open page gets the final state


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the sweep, which ends in its time
    try:
        wait_for(_serve(*sys.argv[1:]))
    except InputError as error:
        print(error)
