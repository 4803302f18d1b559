"""CPU per model call of `siminter run`, store and report included, beside other clients.

    python -m venv peers && peers/bin/pip install -r benchmarks/peers.txt
    python benchmarks/peers.py --python peers/bin/python

Each client makes a small and a large run. The growth in CPU time over the growth in calls leaves
start-up out. The peers replay calls that SimInter made, and store and judge nothing.
"""

import argparse
import json
import os
import tempfile
from functools import partial
from pathlib import Path

from harness import fake, fetch, measure, sweep_command

# Live conversations, then those of the small and the large run. The slow peers get fewer.
SIZES = {
    "siminter": (1000, 1040, 5040),
    "aiohttp": (1000, 1000, 5000),
    "openai": (1000, 1000, 3000),
    "autogen": (1000, 100, 1000),
    "inspect": (100, 100, 300),
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--python", required=True, help="an interpreter that has the peers")
parser.add_argument("--only", nargs="+", default=list(SIZES), choices=list(SIZES))
parser.add_argument("--redial", type=Path, help="use this ReDial folder, not the bundled sample")
arguments = parser.parse_args()
data = (
    {"data": {"type": "redial", "path": str(arguments.redial.resolve())}}
    if arguments.redial
    else {}
)

with tempfile.TemporaryDirectory() as scratch:
    scratch = Path(scratch)
    with fake("--log") as url:
        measure(sweep_command(scratch / "recorded", url, 160, **data))
        calls = fetch(url, "log")
    (scratch / "calls.json").write_text(json.dumps(calls), encoding="utf-8")

    def command(name, url, live, conversations):
        if name == "siminter":
            folder = scratch / str(conversations)
            return sweep_command(folder, url, conversations, concurrency=live, **data)
        peer = [arguments.python, Path(__file__).with_name("peer.py"), name, url]
        return [*peer, scratch / "calls.json", *map(str, (conversations, live, 21))]

    ours = None
    print(f"{'client':10}{'live':>6}{'calls':>10}{'CPU ms a call':>15}{'siminter / it':>15}")
    for name in arguments.only:
        live, *sizes = SIZES[name]
        points = []
        for size in sizes:
            with fake("--latency", 0.05) as url:
                quiet = partial(measure, env=os.environ | {"INSPECT_DISPLAY": "none"})
                points.append(
                    (quiet(command(name, url, live, size)).cpu, fetch(url, "stats")["answered"])
                )
        (small, few), (large, many) = points
        each = 1000 * (large - small) / (many - few)
        ours = ours or each
        print(f"{name:10}{live:6}{many:10,}{each:15.3f}{ours / each:15.2f}", flush=True)
