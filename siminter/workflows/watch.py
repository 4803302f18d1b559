"""Watch a run, live or after it has ended."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from siminter.core.errors import InputError
from siminter.core.loop import wait_for
from siminter.core.progress import resting
from siminter.store.schema import connect


@contextmanager
def watching(folder: str | Path, port: int | None = None) -> Iterator[str]:
    """Serve the web viewer from a process of its own, and yield its address.

    The folder need not hold a run yet. With no port, the usual one is taken if it is free.
    """
    command = [sys.executable, "-P", "-m", "siminter.viewer", str(Path(folder).resolve())]
    command += [] if port is None else [str(port)]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8", errors="replace"
    ) as process:
        assert process.stdout
        line = process.stdout.readline().strip()
        if not line.startswith("http://"):
            raise InputError(line or "The viewer did not start. Its error is printed above.")
        yield line


def watch(
    folder: str | Path,
    web: bool = False,
    host: str = "127.0.0.1",
    port: int | None = None,
    **filters: str,
) -> None:
    """Show a run until Ctrl-C: in the browser, in the terminal, or as lines for a pipe.

    The filters are crs, condition, opening, user, outcome, flag, kind and search.
    """
    # Here, because `siminter run` imports this module for `watching` alone.
    from siminter.viewer import server, terminal
    from siminter.viewer.feed import Filter
    from siminter.viewer.run import Watched

    folder, keep = Path(folder), Filter(**filters)
    connect(folder).close()  # a mistyped path is refused, not waited for
    with closing(Watched(folder)) as watched, suppress(KeyboardInterrupt):
        if run := watched.current():
            run.check(keep)
        resting.set()
        if web:
            wait_for(server.serve(watched, host, port, keep))
        elif sys.stdout.isatty():
            terminal.show(watched, keep)
        else:
            for line in terminal.lines(watched, keep):
                print(line, flush=True)
