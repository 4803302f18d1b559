"""Studies on a real Ray. Each worker takes seconds to start, so each run pins several things."""

import ipaddress
import os
import shutil
import signal
import sys
import time
from collections import Counter
from contextlib import closing, suppress
from unittest import mock

import psutil
import pytest

import siminter
from siminter.core.errors import InputError
from siminter.store.hooks import Hooks
from siminter.store.reader import Reader
from siminter.store.schema import connect
from tests.runs import calls, on, start, sweep, untimed, write

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Ray's clusters need Linux")

KEY, OWN_KEY = "sk-only-for-the-endpoint-4f1c", "only-for-the-plug-in-77ab"
PAPER = {
    "users": {"sample": 4},
    "conditions": ["full", "statistical_only"],
    "crs": {"chat": "llm"},
    "judges": ["acceptance", "aspects"],
}
PLUG_IN = """
import os
from pathlib import Path

from neighbour import GREETING
from siminter.agents.seats import CRS, CRSOptions
from siminter.core.options import StudyPath


class Mine(CRS):
    needs_model = False

    class Options(CRSOptions):
        checkpoint: StudyPath

    async def respond(self, turns):
        with Path(os.environ["TRACE"]).open("a") as trace:
            print(os.getpid(), os.environ.get("RAY_RAYLET_PID"), file=trace)
        weights = (self.options.checkpoint / "deep" / "weights.txt").read_text()
        notes = Path(__file__).with_name("notes.txt").read_text()
        return f"{GREETING} {weights} {notes} {len(os.environ['OWN_KEY'])} {len(turns)}"
"""
STUCK = """
import time

from siminter.agents.seats import CRS


class Stuck(CRS):
    async def respond(self, turns):
        time.sleep(600)
"""


def ledger(folder):
    """Every row that a run should hold exactly once."""
    with closing(connect(folder)) as db:
        return [
            Counter(db.execute(f"SELECT key, {columns} FROM {table} JOIN units ON units.id = unit"))
            for table, columns in (
                ("turns", "turns.position, text"),
                ("calls", "request, prompt_tokens, reply"),
                ("verdicts", "part, value"),
            )
        ] + [sorted(db.execute("SELECT * FROM usage"))]


def exported(folder):
    return siminter.export(folder, folder.with_suffix(".jsonl")).read_bytes()


def test_a_study_that_loses_a_worker_a_node_and_its_files_ends_as_a_local_one(
    tmp_path, fake, cluster, ray_folder, monkeypatch
):
    home, trace = tmp_path / "home", tmp_path / "trace"
    for name, text in {
        "study/mine.py": PLUG_IN,
        "study/neighbour.py": "GREETING = 'Hello.'",
        "study/notes.txt": "Noted.",
        "prompts.yaml": "system: Recommend well.",
        "trained/deep/weights.txt": "Weighed.",
    }.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(text, encoding="utf-8")
    for name, value in {"KEY": KEY, "OWN_KEY": OWN_KEY, "TRACE": str(trace)}.items():
        monkeypatch.setenv(name, value)
    fake.configure(key=KEY)
    crs = {
        "chat": {"type": "llm", "prompts": "../prompts.yaml"},
        "mine": {"type": "mine.py:Mine", "checkpoint": str(home / "trained")},
        "popularity": {},
    }
    engine = cluster.engine(2, cpus=2, files=["notes.txt"], env=["OWN_KEY", "TRACE"])
    settings = on(fake, **PAPER | {"crs": crs}, model={"api_key_env": "KEY"}, concurrency=6)
    study = write(home / "study", settings | {"engine": engine})
    assert sweep(study, tmp_path / "local", overrides=["engine.type=local"]).complete
    whole, turns, killed = fake.stats["requests"], [], []
    second = cluster.second.all_processes["raylet"][0].process
    trace.write_text("", encoding="utf-8")

    def workers():
        lines = trace.read_text(encoding="utf-8").splitlines()
        return {int(pid): int(raylet) for pid, raylet in map(str.split, lines)}

    def on_turn(job, turn):
        turns.append(turn)
        found = workers()
        if not killed and len(found) == 2:
            shutil.rmtree(home)  # whoever starts from now on has only what it is sent
            assert len(set(found.values())) == 2
            killed.extend(pid for pid, raylet in found.items() if raylet != second.pid)
            os.kill(killed[0], signal.SIGKILL)
        elif len(killed) == 1 and len(turns) > 150:
            killed.append(second.pid)
            cluster.ray.remove_node(cluster.second, allow_graceful=False)

    fake.configure(latency=0.01)
    try:
        assert sweep(study, tmp_path / "ray", hooks=Hooks(on_turn)).complete
    finally:
        if len(killed) == 2:
            cluster.second = cluster.add_node()
    assert (len(killed), len(workers())) == (2, 3)
    assert untimed(tmp_path / "ray") == untimed(tmp_path / "local")
    assert exported(tmp_path / "ray") == exported(tmp_path / "local")
    assert ledger(tmp_path / "ray") == ledger(tmp_path / "local")
    assert fake.stats["requests"] - 2 * whole <= 2 * 6  # at most the live ones, at each death
    assert len(list(ray_folder.glob("ray/siminter-*/"))) <= 1  # the last to die, with no successor
    logs = [file for file in ray_folder.rglob("*") if file.is_file()]
    assert any("core-worker" in file.name for file in logs)
    for file in logs:
        content = file.read_bytes()
        assert KEY.encode() not in content and OWN_KEY.encode() not in content, file


@pytest.mark.parametrize("workers", [1, 4])
def test_limits_and_the_budget_hold_for_all_workers_together(tmp_path, fake, cluster, workers):
    rpm, limit = 1500, 40_000
    fake.configure(latency=0.03, rpm=rpm)
    study = on(fake, **PAPER, model={"rpm": rpm, "concurrency": 3}, budget={"tokens": limit})
    progress = sweep(study | {"engine": cluster.engine(workers)}, tmp_path / "run").progress
    assert (progress["state"], progress["conversations"]["failed"]) == ("stopped", 0)
    assert "budget is spent" in progress["reasons"][0]
    assert 0.8 * limit < progress["tokens"] == fake.stats["tokens"] <= limit
    assert fake.stats["most_in_flight"] <= 3
    with Reader(tmp_path / "run") as reader:
        (endpoint,) = reader.pulse().endpoints
    assert (endpoint.requests, endpoint.refusals) == (fake.stats["requests"], 0)

    # The other engine takes it up, and repeats no call.
    fake.configure(latency=0, rpm=None)
    assert sweep(on(fake, **PAPER), tmp_path / "run").complete
    assert len(calls(tmp_path / "run")) == fake.stats["requests"]


def test_a_ray_of_our_own_is_private_and_survives_no_driver(tmp_path, fake, cluster):
    settings = on(fake, **PAPER, concurrency=4)
    sweep(settings, tmp_path / "local")
    whole = fake.stats["requests"]
    sweep(settings | {"budget": {"tokens": 15_000}}, tmp_path / "run")
    study = write(tmp_path, settings | {"engine": {"type": "ray", "workers": 1}})
    fake.configure(latency=0.05)

    def launch(*more):
        goal = fake.stats["requests"] + 40
        driver = start("run", study, "--out", tmp_path / "run", *more)
        while fake.stats["requests"] < goal:
            assert driver.poll() is None, driver.communicate()[0]
            time.sleep(0.01)
        return driver

    driver, agents = launch(), []
    try:
        driver.send_signal(signal.SIGSTOP)  # or it might finish while we look
        family = psutil.Process(driver.pid).children(recursive=True)
        agents = [one for one in family if "Agent" in one.name() + " ".join(one.cmdline())]
        commands, sockets = "", psutil.Process(driver.pid).net_connections()
        for process in filter(psutil.Process.is_running, family):
            commands += " ".join(process.cmdline())
            sockets += process.net_connections()
    finally:
        driver.kill()
        for agent in agents:  # Ray's two agents would take a minute to leave by themselves
            with suppress(psutil.NoSuchProcess):
                agent.kill()
        driver.communicate()
    assert "gcs_server" in commands and "dashboard.py" not in commands
    assert sum(one.status == psutil.CONN_LISTEN for one in sockets) >= 4
    for one in sockets:
        address = ipaddress.ip_address(one.laddr.ip)
        assert (getattr(address, "ipv4_mapped", None) or address).is_loopback, one
    _, alive = psutil.wait_procs(set(family) - set(agents), timeout=20)
    assert [one for one in alive if one.status() != psutil.STATUS_ZOMBIE] == []

    lost = fake.stats["requests"] - whole - len(calls(tmp_path / "run"))
    driver = launch("--set", f"engine.address={cluster.ray.address}")
    driver.terminate()
    output = driver.communicate()[0]
    assert (driver.returncode, "Traceback" in output) == (1, False), output
    fake.configure(latency=0)
    assert sweep(settings, tmp_path / "run").complete
    assert ledger(tmp_path / "run") == ledger(tmp_path / "local")
    assert fake.stats["requests"] - 2 * whole == lost <= 8  # in flight, or in the last commit


def test_a_grid_gives_the_same_results_on_ray(tmp_path, cluster):
    (tmp_path / "own.py").write_text(
        "from siminter.discovery.baselines import Popularity\n\nclass Own(Popularity): ...\n",
        encoding="utf-8",
    )
    settings = {
        "data": {"type": "sample"},
        "users": {"sample": 12},
        "days": 3,
        "recommenders": {"cbf": {}, "own": "own.py:Own"},
        "grid": {"initial.size": [2, 4]},
        "engine": cluster.engine(2),
    }

    def results(name, *overrides):
        with mock.patch("siminter.workflows.discover.write_report"):
            siminter.discover(write(tmp_path, settings), tmp_path / name, overrides=overrides)
        query = "SELECT key, status, json_remove(result, '$.seconds') FROM units ORDER BY key"
        with closing(connect(tmp_path / name)) as db:
            return db.execute(query).fetchall()

    found = results("ray")
    assert [status for _, status, _ in found] == ["completed"] * 4
    assert found == results("local", "engine=local", "workers=1")


def test_a_plug_in_that_hangs_its_worker_stops_the_run_and_fails_nothing(
    tmp_path, fake, cluster, monkeypatch
):
    (tmp_path / "stuck.py").write_text(STUCK, encoding="utf-8")
    for name, value in {"DEATHS": 1, "LEAST_PATIENCE": 2, "CLOSE_SECONDS": 0.1}.items():
        monkeypatch.setattr(f"siminter.orchestrator.ray.driver.{name}", value)
    roles = {"conditions": "statistical_only", "crs": "stuck.py:Stuck", "judges": "acceptance"}
    settings = {name: {"one": {"type": kind, "timeout": 1}} for name, kind in roles.items()}
    study = write(tmp_path, on(fake, **settings, observers=[], engine=cluster.engine(1)))
    progress = sweep(study, tmp_path / "run").progress
    assert progress["conversations"]["pending"] == 4
    assert "died or hung" in progress["reasons"][0]


def test_a_worker_that_fits_no_node_is_refused(tmp_path, fake, cluster):
    with pytest.raises(InputError, match="1 GPUs, and Ray's nodes have 2 CPUs and 0 GPUs"):
        sweep(on(fake, engine=cluster.engine(1, gpus=1)), tmp_path)
    assert not fake.stats["requests"]
