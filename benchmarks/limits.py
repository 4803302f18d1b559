"""How much of an endpoint's limit a run uses, and how many of its requests are refused.

    python -m benchmarks.limits               through `siminter run`, against `serve-fake`
    python -m benchmarks.limits --simulated   many more servers, in virtual time

"Used" is the time that the accepted requests need at the limit, over the time that they took. It
can pass 100%, because a server starts with a full allowance.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import urllib.request
from pathlib import Path

from tests.net.simulation import sweep

RPM = 3000
SIMINTER = [sys.executable, "-m", "siminter"]
# The server's limiter, its Retry-After, and whether the study states the limit.
REAL = [
    ("bucket", "seconds", False),
    ("fixed", "ms", False),
    ("sliding", "none", False),
    ("sliding", "seconds", True),
]
SHORT = {"calls": 840, "rpm": RPM}
MINUTE = {"calls": 3000, "rpm": 500, "window": 60, "latency": 1, "trip": 0.05}
SIMULATED = {
    "50/s": SHORT,
    "50,000 tokens/s": {"calls": 840, "tpm": 3_000_000},
    "500/min": MINUTE,
    "50/s, configured": {**SHORT, "known": True},
}


def real(limiter, retry_after, configured):
    limits = f"--rpm {RPM} --limiter {limiter} --retry-after {retry_after}"
    command = [*SIMINTER, "serve-fake", *f"--port 0 --latency 0.05 {limits}".split()]
    with (
        subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server,
        tempfile.TemporaryDirectory() as folder,
    ):
        try:
            url = server.stdout.readline().split()[-1]
            model = {"name": "fake", "base_url": url, "rpm": RPM if configured else None}
            study = {
                "data": {"type": "sample"},
                "users": {"sample": 10},
                "models": {"default": model},
                "conditions": ["statistical_only"],
                "crs": {"chat": {"type": "llm"}},
            }
            path = Path(folder, "study.yaml")
            path.write_text(json.dumps(study), encoding="utf-8")
            run = [*SIMINTER, "run", path, "--out", Path(folder, "run")]
            subprocess.run(run, check=True, capture_output=True)
            with urllib.request.urlopen(f"{url}/stats") as reply:
                stats = json.load(reply)
        finally:
            server.kill()
    used = stats["answered"] / (RPM / 60) / stats["seconds"]
    refused = stats.get("refused", 0) / stats["requests"]
    print(
        f"{limiter:8} Retry-After {retry_after:8} {'configured' if configured else 'hidden':11}"
        f"{stats['answered']} calls  used {used:.1%}  refused {refused:.1%}",
        flush=True,
    )


def simulated(seeds):
    print(f"Mean (worst) of {3 * seeds} runs: each kind of Retry-After, and 40 or 1,000 callers")
    for name, settings in SIMULATED.items():
        least, most = (0.97, 0.005) if "known" in settings else (0.9, 0.03)
        for limiter in ("bucket", "fixed", "sliding"):
            runs = [
                sweep(callers=(40, 1000)[seed % 2], seed=seed, limiter=limiter, **settings, **hint)
                for hint in ({"retry_after": kind} for kind in ("none", "seconds", "ms"))
                for seed in range(1000, 1000 + seeds)
            ]
            used, refused = [run.used for run in runs], [run.refused for run in runs]
            met = sum(run.used >= least and run.refused <= most for run in runs)
            print(
                f"{name:17} {limiter:8} used {statistics.mean(used):.0%} ({min(used):.0%})"
                f"  refused {statistics.mean(refused):.1%} ({max(refused):.1%})"
                f"  on target {met}/{len(runs)}",
                flush=True,
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--simulated", action="store_true")
    parser.add_argument("--seeds", type=int, default=4, help="for each kind of Retry-After")
    arguments = parser.parse_args()
    if arguments.simulated:
        simulated(arguments.seeds)
    else:
        for case in REAL:
            real(*case)
