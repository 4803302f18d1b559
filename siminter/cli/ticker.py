"""A sign of life from any command that has printed nothing for a while.

It is not a rich `Live`, which would garble the bars of sweeps, downloads and plug-ins.
"""

import shutil
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any, TextIO

from siminter.cli.progress import duration
from siminter.core.progress import resting, under_way
from siminter.core.terminal import plain

TERMINAL_SECONDS, LOG_SECONDS = 1, 15
TICK_SECONDS = 0.25
_CLEAN_LINE = ("\n", "\r", "\x1b[2K")  # the last erases a finished bar


class Ticker:
    """On a terminal, one line that gives way to any other output. In a log, a line now and then."""

    def __init__(self, stream: TextIO) -> None:
        self._stream, self._lock = stream, threading.RLock()
        self._started = self._heard = time.monotonic()
        self._width = 0  # of the line on show
        self._line_is_free = True

    def tick(self) -> None:
        with self._lock:
            now, steps = time.monotonic(), plain("; ".join(map(str, under_way.copy())))
            line, quiet = (
                f"{steps or 'Working'} ({duration(now - self._started)})",
                now - self._heard,
            )
            if resting.is_set():
                self.erase()
            elif not self._stream.isatty():
                if steps and quiet > LOG_SECONDS:
                    self.write(self._stream, f"{line}\n")
            elif self._line_is_free and quiet > TERMINAL_SECONDS:
                line = line[: shutil.get_terminal_size().columns - 1]
                print(line.ljust(self._width), end="\r", file=self._stream, flush=True)
                self._width = len(line)

    def erase(self) -> None:
        if self._width:
            print(" " * self._width, end="\r", file=self._stream, flush=True)
            self._width = 0

    def write(self, stream: TextIO, text: str) -> int:
        with self._lock:
            if text:
                self.erase()
                self._heard, self._line_is_free = time.monotonic(), text.endswith(_CLEAN_LINE)
            return stream.write(text)


class _Overheard:
    def __init__(self, stream: TextIO, ticker: Ticker) -> None:
        self._stream, self._ticker = stream, ticker

    def write(self, text: str) -> int:
        return self._ticker.write(self._stream, text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


@contextmanager
def ticking() -> Iterator[None]:
    ticker, over = Ticker(sys.stderr), threading.Event()

    def keep() -> None:
        while not over.wait(TICK_SECONDS):
            ticker.tick()
        ticker.erase()

    out, err = (_Overheard(stream, ticker) for stream in (sys.stdout, sys.stderr))
    thread = threading.Thread(target=keep, daemon=True)
    thread.start()
    try:
        with redirect_stdout(out), redirect_stderr(err):
            yield
    finally:
        over.set()
        thread.join()
