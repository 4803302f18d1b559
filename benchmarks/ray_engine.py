"""Ray: two workers against one on a CRS bound by its CPU, and the ceiling that the driver sets.

python benchmarks/ray_engine.py [ratio | ceiling]

The ratio needs two idle cores. The ceiling is in CPU time, and leaves out start-up, as both do.
"""

import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from harness import CELLS, fake

import siminter
from siminter.store.hooks import Hooks
from siminter.store.writer import Writer
from siminter.testing import small_study

CRS = """
import time

def respond(messages):
    end = time.thread_time() + 0.02
    while time.thread_time() < end:
        sum(range(1000))
    return "Have you tried something else?"
"""


def sweep(study, folder):
    """Conversations; then wall, CPU and committing seconds from the first pulse to the last."""
    marks, committing, commit = [], [0.0], Writer.commit

    def timed(writer):
        began = time.thread_time()
        commit(writer)
        committing[0] += time.thread_time() - began

    def on_pulse(pulse, done, total):
        marks.append((done, time.perf_counter(), time.process_time(), committing[0]))

    with (
        patch.object(Writer, "commit", timed),
        patch("siminter.workflows.attach.attach"),
        patch("siminter.workflows.report.write_report"),
    ):
        assert siminter.run(study, folder, hooks=Hooks(on_pulse=on_pulse)).complete
    return [last - first for first, last in zip(marks[0], marks[-1], strict=True)]


def ratio(folder):
    (folder / "busy.py").write_text(CRS, encoding="utf-8")
    crs = {"type": "python", "target": f"{folder / 'busy.py'}:respond", "threads": 1}
    rates = []
    for workers in (1, 2):
        engine = {"type": "ray", "workers": workers}
        study = small_study(users={"sample": 10}, repeats=15, crs={"busy": crs}, engine=engine)
        done, wall, *_ = sweep(study, folder / f"workers-{workers}")
        rates.append(done / wall)
        print(f"{workers} worker(s): {done} conversations, {rates[-1]:.1f} a second")
    print(f"ratio: {rates[1] / rates[0]:.2f} (target: at least 1.5)")


def ceiling(folder):
    for engine in ({"type": "local"}, {"type": "ray", "workers": 2}):
        run = folder / engine["type"]
        with fake() as url:
            study = {
                "data": {"type": "sample"},
                "users": {"sample": 10},
                "models": {"default": {"name": "fake", "base_url": url}},
                "crs": {"chat": {"type": "llm"}},
                "repeats": 800 // CELLS,
                "engine": engine,
            }
            done, _, cpu, store = sweep(study, run)
        size = (run / "run.sqlite").stat().st_size
        print(f"{engine['type']}: {done} conversations of {size / done / 1000:.0f} kB each")
        for name, seconds in (("the store alone", store), ("the whole driver", cpu)):
            print(
                f"  {name}: {1000 * seconds / done:.2f} ms of CPU each, so {done / seconds:,.0f} a"
                f" second, and a million in {seconds / done * 1e6 / 60:.0f} minutes"
            )


if __name__ == "__main__":
    with TemporaryDirectory() as temporary:
        for name in sys.argv[1:] or ("ratio", "ceiling"):
            {"ratio": ratio, "ceiling": ceiling}[name](Path(temporary))
