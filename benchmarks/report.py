"""Time and memory of `siminter report`, from a small run to 100,000 conversations.

    python -m benchmarks.report [--conversations N]

Each conversation has 17 turns and the four default verdicts. The floor is reading the same
conversations through the store and computing nothing.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.evaluation.runs import OPENINGS, random_run

FLOOR = (
    "import sys, pathlib; from siminter.store.reader import Reader\n"
    "for _ in Reader(pathlib.Path(sys.argv[1])).conversations(): pass"
)


def cost(*arguments):
    """Wall seconds, CPU seconds and peak MB of a Python process."""
    start = time.perf_counter()
    child = subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode:
        sys.exit(f"{arguments} exited with {child.returncode}")
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--conversations", type=int, default=100_000)
    size = parser.parse_args().conversations
    shapes = [(96, 2, 1), (960, 8, 10), (size // 10, 2, 1), (size, 2, 1), (size, 8, 10)]
    print("conversations  users  cells  wall s  CPU s  x floor  peak MB")
    for conversations, conditions, systems in shapes:
        users = -(-conversations // (conditions * systems * len(OPENINGS)))
        with tempfile.TemporaryDirectory() as folder:
            labels = [f"c{n}" for n in range(conditions)], [f"crs{n}" for n in range(systems)]
            random_run(Path(folder), users, *labels)
            wall, cpu, peak = cost("-m", "siminter", "report", folder)
            floor = cost("-c", FLOOR, folder)[1]
        cells = conditions * systems
        print(
            f"{users * cells * len(OPENINGS):13,} {users:6,} {cells:6} {wall:7.1f} {cpu:6.1f}"
            f" {cpu / floor:8.1f} {peak:8.0f}"
        )


if __name__ == "__main__":
    main()
