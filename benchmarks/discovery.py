"""Profile discovering on ml-latest-small: against plain loops, as a grid, and with more users.

    python benchmarks/discovery.py FOLDER [loops] [grid] [scale] [--set candidates=all]

Times are processor seconds unless marked, so a busy machine moves them little.
"""

import argparse
import sys
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import psutil
from threadpoolctl import threadpool_limits

from siminter.discovery.population import Split
from siminter.discovery.recommender import Verdicts
from siminter.discovery.study import Plan
from siminter.discovery.worker import local_executor
from siminter.workflows.discover import discover

ROOT = Path(__file__).parents[1]
STUDY = ROOT / "configs" / "discover-movielens.yaml"
sys.path.append(str(ROOT / "tests" / "discovery"))

from reference import Reference  # noqa: E402
from small import history, simulation  # noqa: E402


@contextmanager
def watched():
    """The peak memory and the processor time of this process and its workers together."""
    usage, seconds, done = {"GB": 0.0}, {}, threading.Event()
    main = psutil.Process()

    def sample():
        memory = 0
        for process in (main, *main.children(recursive=True)):
            with suppress(psutil.Error):
                memory += process.memory_info().rss
                seconds[process.pid] = sum(process.cpu_times()[:2])
        usage["GB"] = max(usage["GB"], memory / 1e9)

    def watch():
        while not done.wait(0.2):
            sample()

    before, started = time.process_time(), time.perf_counter()
    thread = threading.Thread(target=watch)
    thread.start()
    try:
        yield usage
    finally:
        done.set()
        thread.join()
    sample()
    usage |= {"cpu": sum(seconds.values()) - before, "wall": time.perf_counter() - started}


def loops(overrides, out):
    """CBF runs to the end. CFT's loops would take most of an hour, so it has three full days."""
    for variant, shorter in (("cbf", []), ("cft", ["days=3", "arrival_days=1"])):
        plan = Plan(STUDY, [*overrides, *shorter])
        split = Split(plan.people, plan.study, plan.study.seed)
        started = time.process_time()
        with threadpool_limits(1):
            run = simulation(split, variant)
            ours = history(run)
        middle = time.process_time()
        reference = Reference(split, variant, run.recommender.options)
        theirs = [reference.day(day) for day in range(plan.study.days)]
        fast, slow = middle - started, time.process_time() - middle
        same = [
            a.get(user) == b.get(user) for a, b in zip(ours, theirs, strict=True) for user in a | b
        ]
        print(
            f"{variant}: arrays {fast:.2f} s, loops {slow:.1f} s, {slow / fast:.0f} times faster "
            f"(target 50); the same offers on {sum(same):,} of {len(same):,} user-days"
        )


def grid(overrides, out):
    with tempfile.TemporaryDirectory() as scratch, watched() as usage:
        outcome = discover(STUDY, out or scratch, overrides=[*overrides, "workers=2"])
    assert outcome.complete
    print(
        f"grid: {usage['cpu']:.0f} s of processor time, {usage['wall']:.0f} s on the clock "
        f"(target 120), {usage['GB']:.2f} GB (target 2)"
    )


def multiplied(people, times):
    """Each user's ratings again and again, with a fifth of each copy's moved to other items."""
    rng, real = np.random.default_rng(0), people.real
    copies = []
    for copy in range(times):
        moved = rng.random(len(real.item)) < (0.2 if copy else 0)
        item = np.where(moved, rng.permutation(real.item), real.item)
        _, first = np.unique(real.user * len(people.items) + item, return_index=True)
        copies.append(
            real._replace(user=real.user + copy * len(people.users), item=item).where(first)
        )
    users = tuple(f"{user}-{copy}" for copy in range(times) for user in people.users)
    return replace(
        people, users=users, real=Verdicts._make(map(np.hstack, zip(*copies, strict=True)))
    )


def scale(overrides, out):
    """CF holds the most in memory, and at threshold 0.4 nearly everyone is a friend."""
    plan = Plan(STUDY, [*overrides, "grid.threshold=0.4", "recommenders=[cbf, cf, cft]"])
    seconds = {}
    for times in (1, 10):
        tasks = [
            replace(task, people=multiplied(task.people, times)) for task in plan.tasks.values()
        ]
        with watched() as usage, local_executor(2) as pool:
            futures = [pool.submit(task) for task in reversed(tasks)]
            seconds[times] = [future.result().seconds for future in reversed(futures)]
        print(f"{len(tasks[0].people.users):,} users, two workers: {usage['GB']:.2f} GB (target 4)")
    for label, small, large in zip(plan.study.recommenders, *seconds.values(), strict=True):
        bound = 10 if label == "cbf" else 100  # friends are pairs of users
        print(
            f"{label}: {small:.1f} s to {large:.0f} s, {large / small:.0f} times (method: {bound})"
        )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (loops, grid, scale)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--set", action="append", default=[])
    parser.add_argument("--out", type=Path, help="keep the grid's run in this new folder")
    arguments = parser.parse_args()
    for name in arguments.parts:
        parts[name]([f"data.path={arguments.folder}", *arguments.set], arguments.out)
