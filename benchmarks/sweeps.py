"""What a sweep takes, and what it survives, through `siminter run` on the fake endpoint.

python benchmarks/sweeps.py live | length | kills | faults | prefixes --redial FOLDER
"""

import argparse
import bisect
import random
import resource
import subprocess
import tempfile
import time
from pathlib import Path

from harness import SIMINTER, fake, fetch, measure, sweep_command
from rapidfuzz.distance import Prefix

from siminter.store.reader import Reader


def kilobytes_each(folder, conversations):
    return (folder / "run.sqlite").stat().st_size / 1000 / conversations


def contents(folder):
    with Reader(folder) as reader:
        timings = {"turns": {"__all__": {"seconds"}}}
        return [one.model_dump(exclude=timings) for one in reader.conversations()]


def live(scratch):
    """10,000 whole conversations at once, starting with 1,024 open files allowed."""
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    with fake("--latency", 0.05) as url:
        resource.setrlimit(resource.RLIMIT_NOFILE, (1024, most))
        cost = measure(sweep_command(scratch / "run", url, 10_000, concurrency=10_000))
    print(f"{cost.megabytes:.0f} MB, {kilobytes_each(scratch / 'run', 10_000):.1f} KB of disk each")


def length(scratch):
    """10,000 conversations, then 100,000."""
    settings = {"max_turns": 1, "judges": ["acceptance"]} if arguments.short else {}
    if arguments.redial:
        settings |= {
            "data": {"type": "redial", "path": str(arguments.redial.resolve())},
            "users": 250,
        }
    for size in (10_000, 100_000):
        with fake("--latency", 0.05) as url:
            cost = measure(sweep_command(scratch / str(size), url, size, **settings))
        disk = kilobytes_each(scratch / str(size), size)
        print(f"{size:,}: {cost.megabytes:.0f} MB, {cost.cpu:.0f} s of CPU, {disk:.1f} KB each")


def kills(scratch, concurrency=10):
    """SIGKILL at 20 random moments, beside an unbroken run."""
    with fake() as url:
        measure(sweep_command(scratch / "whole", url, 320))
        needed = fetch(url, "stats")["requests"]
    moments = sorted(random.Random(0).sample(range(needed), 20))
    with fake("--latency", 0.05) as url:
        command = sweep_command(scratch / "broken", url, 320, concurrency=concurrency)
        for moment in moments:
            goal = max(moment, fetch(url, "stats").get("requests", 0) + 1)
            with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
                while fetch(url, "stats").get("requests", 0) < goal and process.poll() is None:
                    time.sleep(0.02)
                process.kill()
        measure(command)
        made = fetch(url, "stats")["requests"]
        measure(command)
        again = fetch(url, "stats")["requests"] - made
    print(
        f"equal to the unbroken run: {contents(scratch / 'whole') == contents(scratch / 'broken')}"
    )
    print(f"{(made - needed) / 20:.1f} calls repeated a kill, with {concurrency} in flight")
    print(f"{again} calls by the finished study")


def faults(scratch):
    """One request in ten fails."""
    runs = {
        "clean": (),
        "transport": ("--fault", "transport=0.1"),
        "mixed": ("--fault", "mixed=0.1"),
    }
    for name, options in runs.items():
        with fake("--latency", 0.05, *options) as url:
            cost = measure(sweep_command(scratch / name, url, 400))
            injected = fetch(url, "stats").get("faults", 0)
        found = contents(scratch / name)
        lost = sum(one["status"] != "completed" for one in found)
        same = found == contents(scratch / "clean")
        print(f"{name}: {injected} faults, {lost} lost, equal to clean: {same}, {cost.wall:.0f} s")


def prefixes(scratch):
    """The share of prompt text in the paper's study that repeats an earlier request's start."""
    paper = Path(__file__).parents[1] / "configs" / "paper.yaml"
    with fake("--log") as url:
        settings = [
            f"data.path={arguments.redial.resolve()}",
            f"models.default={{name: fake, base_url: '{url}'}}",
            "analysis.embeddings=false",
        ]
        overrides = [part for setting in settings for part in ("--set", setting)]
        measure([*SIMINTER, "run", paper, "--out", scratch / "run", *overrides])
        calls = fetch(url, "log")
    earlier, repeated, total = [], 0, 0
    for call in calls:
        text = "\n".join(message["content"] for message in call["messages"])
        at = bisect.bisect(earlier, text)
        neighbours = earlier[max(at - 1, 0) : at + 1]
        repeated += max((Prefix.similarity(text, one) for one in neighbours), default=0)
        total += len(text)
        earlier.insert(at, text)
    print(f"{repeated / total:.1%} of the prompt text of {len(calls):,} calls")


CHECKS = {check.__name__: check for check in (live, length, kills, faults, prefixes)}
parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("check", choices=list(CHECKS))
parser.add_argument("--redial", type=Path, help="a ReDial folder, for `prefixes` or `length`")
parser.add_argument("--short", action="store_true", help="four calls a conversation, for `length`")
arguments = parser.parse_args()
with tempfile.TemporaryDirectory() as scratch:
    CHECKS[arguments.check](Path(scratch))
