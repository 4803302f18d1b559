"""How fast the web viewer answers, and what watching costs.

    python benchmarks/viewer.py large FOLDER   every view and search on 100,000 conversations
    python benchmarks/viewer.py live FOLDER    delay and page memory with 1,000 live
    python benchmarks/viewer.py cost FOLDER    a real sweep's CPU, alone and watched

It needs `chromium`, and the development dependencies.
"""

import random
import shutil
import sqlite3
import statistics
import string
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, contextmanager
from itertools import accumulate
from pathlib import Path

import psutil
from playwright.sync_api import sync_playwright

from siminter.core.errors import InputError
from siminter.store.reader import Reader

sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "viewer"))
from script import TIMEOUT, Script

SIMINTER = [sys.executable, "-m", "siminter"]
CRS, CONDITIONS, OPENINGS = "abcde", ("full", "plain"), ("aspect", "movie", "mood", "expertise")
rng = random.Random(0)
WORDS = [
    "".join(rng.choices(string.ascii_lowercase[:20], k=rng.randint(2, 8))) for _ in range(20_000)
]
ZIPF = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))
SENTENCES = [" ".join(rng.choices(WORDS, cum_weights=ZIPF, k=12)) for _ in range(50_000)]


class Batched(Script):
    """Commits when it is told to, and not after each step."""

    def commit(self):
        pass

    flush = Script.commit


def script(folder, users):
    names = [f"u{n}" for n in range(users)]
    run = Batched(folder, names, CONDITIONS, tuple(CRS), OPENINGS)
    return run, [unit for unit in run.number if "/" in unit]


def speak(run, units):
    for unit in units:
        run.say(unit, " ".join(rng.choices(SENTENCES, k=2)))


def build(folder):
    """100,000 conversations of 15 turns, interleaved as 1,000 at a time would be."""
    run, units = script(folder, 2500)
    with run:
        run.say(units[0], "The needle is in the very first turn.")
        for start in range(0, len(units), 1000):
            live = units[start : start + 1000]
            for _ in range(12):
                speak(run, live)
            for unit in live:
                if unit in units[5:8]:
                    run.end(unit, failure=TIMEOUT)
                else:
                    run.judged(unit, rng.random() < 0.6, rng.random() < 0.05)
            run.flush()
            run.said.clear()
        for user in range(2500):
            run.interviewed(f"u{user}")
        run.pulse("finished")
        run.flush()


@contextmanager
def child(*arguments):
    """A siminter command and the first line that it prints."""
    with subprocess.Popen([*SIMINTER, *map(str, arguments)], stdout=subprocess.PIPE) as process:
        try:
            yield psutil.Process(process.pid), process.stdout.readline().decode().strip()
        finally:
            process.kill()


@contextmanager
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()


def cpu(process):
    return sum(process.cpu_times()[:2])


def settle(process):
    """Wait until the viewer has read the folder."""
    while process.cpu_percent(interval=1) > 5:
        pass


# From the change of address to the view being in the page.
OPEN = """hash => new Promise(resolve => {
  const main = document.querySelector("main"), start = performance.now();
  main.replaceChildren();
  new MutationObserver((_, self) => main.firstChild && (self.disconnect(), main.offsetHeight,
    resolve(performance.now() - start))).observe(main, {childList: true});
  location.hash = hash;
})"""


def large(folder):
    if not folder.exists():
        build(folder)
    one = "u7/full/c/mood"
    views = [
        *("feed", "overview", "users", "users?search=24", "user?id=u7"),
        *(f"conversation?id={one}", f"conversation?id={one}&across=crs", "feed?before=500000"),
        *("feed?user=u0", "feed?outcome=failed", "feed?crs=a&flag=any&opening=mood"),
        *(f"feed?search={text}" for text in (WORDS[0], WORDS[-1], "needle", "tttt", "a b c d")),
        *("feed?search=perfect&outcome=unaccepted", f"feed?search={WORDS[3]}&user=u0"),
    ]
    with browser() as page, child("watch", folder, "--web", "--port", 0) as (viewer, url):
        print(f"address printed after {cpu(viewer):.1f} s of CPU")
        settle(viewer)
        memory = viewer.memory_info().rss / 1e6
        print(f"ready to search after {cpu(viewer):.1f} s of CPU, holding {memory:.0f} MB")
        page.goto(url)
        page.wait_for_selector(".tile")
        for view in views:
            before = cpu(viewer)
            wall = page.evaluate(OPEN, f"#/{view}")
            print(f"{wall:5.0f} ms ({1000 * (cpu(viewer) - before):3.0f} of viewer CPU)  {view}")


# The first row of each update is the newest; the oldest new one has waited longest.
DELAYS = """() => {
  window.delays = [];
  new MutationObserver(changes => {
    const rows = changes.flatMap(change => [...change.addedNodes]);
    const said = rows.map(row => row.querySelector(".said").textContent);
    if (said.length) delays.push(Date.now() - Math.min(...said.map(parseFloat)));
  }).observe(document.querySelector(".feed"), {childList: true});
}"""


def live(folder, seconds=60):
    """1,000 conversations, each with a turn every 2 s, stored at the writer's usual pace."""
    run, units = script(folder, 25)
    stop = threading.Event()

    def talk():
        for tick in range(10**9):
            for unit in units[tick % 40 :: 40]:
                run.say(unit, f"{time.time() * 1000:.0f} {rng.choice(SENTENCES)}")
            if stop.wait(0.05):
                return
            run.pulse()
            run.flush()

    with run, browser() as page, child("watch", folder, "--web", "--port", 0) as (_, url):
        (thread := threading.Thread(target=talk)).start()
        page.goto(f"{url}#/feed")
        page.wait_for_selector(".turn")
        page.evaluate(DELAYS)
        tools = page.context.new_cdp_session(page)
        delays = []
        for quarter in range(1, 5):
            page.wait_for_timeout(1000 * seconds / 4)
            delays += page.evaluate("() => delays.splice(0)")[1:]  # the first waited for the GC
            tools.send("HeapProfiler.collectGarbage")
            heap = tools.send("Runtime.getHeapUsage")["usedSize"] / 1e6
            nodes = tools.send("Memory.getDOMCounters")["nodes"]
            print(f"after {quarter * seconds // 4} s: {heap:.2f} MB of heap, {nodes} nodes")
        stop.set()
        thread.join()
    turns = sum(map(len, run.said.values()))
    print(f"{turns} turns; the slowest of each update took {statistics.median(delays):.0f} ms at")
    print(f"the median, {statistics.quantiles(delays, n=20)[-1]:.0f} at p95, {max(delays)} at most")


STUDY = """
data: {type: sample}
models: {default: {name: fake, base_url: "%s"}}
conditions: [statistical_only]
crs: {chat: {type: llm}}
repeats: 100
concurrency: 1000
"""


def cost(folder):
    """Only the sweep is timed: from the first call to the last, without start-up and report."""
    folder.mkdir(parents=True)
    with child("serve-fake", "--port", 0, "--latency", 1) as (_, line):
        (study := folder / "study.yaml").write_text(STUDY % line.split()[-1], encoding="utf-8")
        for n, view in enumerate((None, "feed", "overview", None, "closed")):
            out = folder / str(n)
            with ExitStack() as stack:
                page = stack.enter_context(browser())
                sweep = psutil.Popen([*SIMINTER, "run", study, "--out", out], **QUIET)
                while not calls(out):
                    time.sleep(0.2)
                viewer = None
                if view:
                    viewer, url = stack.enter_context(child("watch", out, "--web", "--port", 0))
                if view not in (None, "closed"):
                    page.goto(f"{url}#/{view}")
                time.sleep(3)
                start = calls(out), cpu(sweep), viewer and cpu(viewer)
                time.sleep(15)
                made, spent = calls(out) - start[0], cpu(sweep) - start[1]
                own = f"; viewer {(cpu(viewer) - start[2]) / spent:.1%} of that" if viewer else ""
                print(f"{view or 'alone':9}{made} calls, {1000 * spent / made:.3f} ms each{own}")
                sweep.kill()
                sweep.wait()


QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


def calls(folder):
    try:
        with Reader(folder) as reader:
            return sum(row.calls for row in reader.usage())
    except (InputError, sqlite3.OperationalError):
        return 0


if __name__ == "__main__":
    {"large": large, "live": live, "cost": cost}[sys.argv[1]](Path(sys.argv[2]))
