"""What the sweep benchmarks share: a fake endpoint in its own process, and measured commands."""

import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple
from urllib.request import urlopen

SIMINTER = [sys.executable, "-m", "siminter"]
EACH = 2 * 4  # conditions x openings


class Cost(NamedTuple):
    cpu: float
    wall: float
    megabytes: float


@contextmanager
def fake(*options):
    command = [*SIMINTER, "serve-fake", "--port", "0", *map(str, options)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().split()[-1]
        finally:
            server.kill()


def fetch(url, page):
    with urlopen(f"{url}/{page}") as reply:
        return json.load(reply)


def sweep_command(folder, url, conversations, users=10, **settings):
    """The whole pipeline, with a model as the CRS and the default judges."""
    study = {
        "data": {"type": "sample"},
        "users": {"sample": users},
        "models": {"default": {"name": "fake", "base_url": url}},
        "crs": {"chat": {"type": "llm"}},
        "repeats": conversations // (users * EACH),
        **settings,
    }
    path = Path(f"{folder}.yaml")
    path.write_text(json.dumps(study), encoding="utf-8")
    return [*SIMINTER, "run", str(path), "--out", str(folder), "--no-turns"]


def measure(command, **options):
    started = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, **options)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{command} failed with status {status}")
    wall = time.perf_counter() - started
    return Cost(usage.ru_utime + usage.ru_stime, wall, usage.ru_maxrss / 1024)
