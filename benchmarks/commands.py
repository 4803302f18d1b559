"""Every command on a small input and a large one, timed in a terminal.

    python -m benchmarks.commands REDIAL_FOLDER LABELS_FOLDER WORK_FOLDER [--only PATTERN]

The work folder keeps the generated inputs (1.5 GB) and the runs that later rows read. It exits
with 1 if a target is missed.
"""

import argparse
import csv
import json
import os
import pty
import re
import select
import shutil
import subprocess
import sys
import time
from pathlib import Path

from benchmarks.harness import SIMINTER, fake, fetch

TARGETS = {"--help": 0.4, "status": 0.4, "first call": 3, "first call, popularity": 3}
SILENCE = 2
FRAMES = "import siminter, sys; getattr(siminter.open_run(sys.argv[1]), sys.argv[2])"
POPULAR = "{popular: {type: popularity}}"
KBRD = "{kbrd: {type: kbrd, checkpoint: out, ranker: {epochs: 1}}}"


def fresh(name):
    shutil.rmtree(name, ignore_errors=True)
    Path(name).mkdir()
    return Path(name)


def prepare(size, name):
    fresh("out")
    if folder := {"run": f"run-{size}", "first call": "cache"}.get(name):
        fresh(folder)
    elif name == "annotate export":
        Path("sheet.csv").unlink(missing_ok=True)
    elif name == "annotate score":
        with Path("sheet.csv").open(encoding="utf-8-sig", newline="") as sheet:
            filled = [row | {"label": "Supported"} for row in csv.DictReader(sheet)]
        with Path("filled.csv").open("w", encoding="utf-8", newline="") as sheet:
            writer = csv.DictWriter(sheet, filled[0])
            writer.writeheader()
            writer.writerows(filled)


def rows(size, url, labels):
    """Each row's name and arguments."""
    large = size == "large"
    run, stored = f"run-{size}", f"stored-{size}"

    def study(name, data="redial", users=300, **settings):
        kind = "movielens" if data == "ratings" else "redial"
        settings = {"data": {"type": kind, "path": data} if large else "sample", **settings}
        settings |= {"users": {"sample": users if large else 10}}
        Path(f"{name}.yaml").write_text(json.dumps(settings), encoding="utf-8")
        return f"{name}.yaml"

    models = {"models": {"default": {"name": "gpt-4o-mini", "base_url": url}}}
    chat = {**models, "crs": {"chat": {"type": "llm"}}}
    usual = study("usual", **chat)
    short = {"max_turns": 1, "judges": ["acceptance"], "repeats": 20 if large else 1}
    sweep = study("sweep", users=625, **chat, **short)
    ranked = {"conditions": ["lookup"], "crs": ["popularity", "linear"]}
    redial, catalog, ratings = (study(n, n, **ranked) for n in ("redial", "catalog", "ratings"))
    days = {"days": 20, "arrival_days": 4, "recommenders": ["cbf", "cf", "popularity"]}
    judges = study("judges", **models, judges=["acceptance"])
    return {
        "--help": ["--help"],
        "init": ["init", "out"],
        "plan": ["plan", sweep],
        "first call": ["run", usual, "--out", "out"],
        "first call, popularity": ["run", usual, "--out", "out", "--set", f"crs={POPULAR}"],
        "run": ["run", sweep, "--out", run, "--no-turns"],
        "run, finished": ["run", sweep, "--out", run],
        "run, catalog": ["run", catalog, "--out", "out"],
        "run, ratings": ["run", ratings, "--out", "out"],
        "run, ratings again": ["run", ratings, "--out", "out"],
        "status": ["status", stored],
        "watch": ["watch", stored, "--port", "0"],
        "report": ["report", stored],
        "export jsonl": ["export", stored, "--out", "out/all.jsonl"],
        "export csv": ["export", stored, "--out", "out/all.csv"],
        "export dialoguekit": ["export", stored, "--out", f"{size}.json"],
        "judge": ["judge", judges, f"{size}.json", "--out", "out", "--sample", "1000"],
        "annotate export": ["annotate", "export", run, "--out", "sheet.csv"],
        "annotate score": ["annotate", "score", run, "filled.csv"],
        "fidelity": ["fidelity", redial, "--out", "out"],
        "fidelity, ratings": ["fidelity", ratings, "--out", "out"],
        "calibrate": [
            *("calibrate", usual, "--out", "out", "--labels", labels),
            *("--sample", "2000" if large else "20"),
        ],
        "discover": ["discover", study("discover", "ratings", 1000, **days), "--out", "out"],
        "train": ["train", redial, "--set", f"crs={KBRD}"],
        "recall": ["recall", catalog],
        "chat": ["chat", catalog, "linear"],
        **{
            f"open_run().{table}": ["-c", FRAMES, stored, table]
            for table in ("conversations", "turns", "cells")
        },
    }


def timed(name, arguments, url):
    """Wall and CPU seconds, peak MB, and the longest wait for something new on the screen."""
    python = arguments[0] == "-c"
    calls, (screen, terminal) = fetch(url, "stats").get("requests", 0), pty.openpty()
    shown, silence, started = b"", 0, time.perf_counter()
    command = [*([sys.executable] if python else SIMINTER), *arguments]
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=terminal, stderr=terminal)
    process.stdin.write(b"I liked Up. Anything like it?\n")
    process.stdin.close()
    last, stopped = started, False
    while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
        ready = select.select([screen], [], [], 0.01)[0]
        now = time.perf_counter()
        silence = max(silence, now - last)
        if ready:
            shown, last = shown[-2000:] + os.read(screen, 2**16), now
        # The first request only checks the key.
        called = "first call" in name and fetch(url, "stats").get("requests", 0) > calls + 1
        if not stopped and (called or (name == "watch" and b"http://" in shown)):
            stopped = now
            os.kill(process.pid, 9)
    _, process.returncode, usage = ended
    for end in (screen, terminal):
        os.close(end)
    if process.returncode and not stopped and b"Report:" not in shown:
        sys.exit(f"{name} failed:\n{shown.decode(errors='replace')}")
    wall = (stopped or time.perf_counter()) - started
    return wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, 0 if python else silence


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("redial", "labels", "work"):
        parser.add_argument(name, type=lambda path: Path(path).resolve())
    parser.add_argument("--only", default="", help="a regular expression, over 'SIZE ROW'")
    options = parser.parse_args()
    options.work.mkdir(exist_ok=True)
    os.environ |= {"SIMINTER_CACHE": str(options.work / "cache"), "TERM": "xterm"}
    # In a process of its own, since a child's peak memory starts at its parent's.
    generate = [sys.executable, "-m", "benchmarks.inputs", options.redial, options.work]
    subprocess.run(generate, check=True)
    os.chdir(options.work)
    missed = False
    print(f"{'':34} wall s   CPU s  peak MB  silent s")
    with fake() as url:
        for size in ("small", "large"):
            for name, arguments in rows(size, url, options.labels).items():
                if re.search(options.only, f"{size} {name}"):
                    prepare(size, name)
                    wall, cpu, peak, silence = timed(name, arguments, url)
                    miss = wall > TARGETS.get(name, wall) or silence > SILENCE
                    figures = f"{wall:7.2f} {cpu:7.2f} {peak:8.0f} {silence:9.1f}"
                    print(f"{size} {name:27} {figures}{'  MISSED' * miss}", flush=True)
                    missed |= miss
    return missed


if __name__ == "__main__":
    sys.exit(main())
