"""What needs no running Ray."""

import asyncio
import pickle
import socket
import subprocess
import sys
from contextlib import asynccontextmanager
from pathlib import Path
from unittest import mock

import pytest

from siminter.core.errors import Halt, InputError
from siminter.llm.budget import Budget, BudgetOptions
from siminter.llm.model import Request, user
from siminter.llm.openai import OpenAIModel, OpenAIOptions
from siminter.orchestrator.ray.limits import Account, RemoteBudget
from siminter.orchestrator.ray.line import Line
from siminter.testing import small_study
from tests.runs import sweep

HELLO = Request([user("Hello.")], 20, 0.0, 0)


@pytest.mark.parametrize(
    ("engine", "message"),
    [
        ("rey", "engine.type: unknown engine 'rey'. Did you mean 'ray'?"),
        ({"type": "local", "worker": 2}, "engine.worker: no such setting. Did you mean 'workers'?"),
        ({"workers": 2}, "engine.type: this setting is required"),
        ({"type": "local", "address": "ray://head:10001"}, "engine.address: should be `auto`"),
        ({"type": "local", "gpus": 1.5}, "engine.gpus: should be a whole number"),
        ({"type": "local", "files": ["absent.txt"]}, "absent.txt does not exist"),
    ],
)
def test_a_bad_engine_is_refused_before_a_folder_is_made(tmp_path, engine, message):
    with pytest.raises(InputError) as error:
        sweep(small_study(engine=engine), tmp_path / "run")
    assert message in str(error.value)
    assert not (tmp_path / "run").exists()


def test_without_ray_the_install_command_is_given(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    with pytest.raises(InputError, match=r"pip install.*\[ray\]"):
        sweep(small_study(engine="ray"), tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_an_address_at_which_nothing_listens_is_refused_at_once(tmp_path):
    pytest.importorskip("ray")
    with socket.socket() as closed, pytest.raises(InputError, match="cannot join Ray at 127"):
        closed.bind(("127.0.0.1", 0))
        engine = {"type": "ray", "address": f"127.0.0.1:{closed.getsockname()[1]}"}
        sweep(small_study(engine=engine), tmp_path)


def test_the_local_engine_does_not_import_ray():
    code = "import sys, siminter.workflows.run; sys.exit('ray' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@asynccontextmanager
async def shared(fake, workers, budget=None, **options):
    """The driver's model, and each worker's with its account, joined as they are through Ray."""
    limits = BudgetOptions(tokens=budget)
    options = OpenAIOptions(name="fake", base_url=fake.url, **options)
    driver = OpenAIModel("default", options, Budget(limits))
    driver.endpoint.configure(options)

    async def carry(source, target):
        while True:
            target.receive(pickle.loads(pickle.dumps(await source.take())))

    models, pumps = [], []
    for _ in range(workers):
        account = Account(driver.budget)
        near, far = Line(account), Line(None)
        model = OpenAIModel("default", options, RemoteBudget(limits, far))
        model.budget.share_endpoints()
        own = [asyncio.create_task(carry(near, far)), asyncio.create_task(carry(far, near))]
        model.account, model.line, model.pumps = account, near, own
        models.append(model)
        pumps += own
    try:
        yield driver, models
    finally:
        for pump in pumps:
            pump.cancel()
        await asyncio.gather(*(model.close() for model in models))


async def until(condition):
    async with asyncio.timeout(20):
        while not condition():
            await asyncio.sleep(0.005)


@pytest.mark.parametrize("workers", [1, 4])
async def test_a_configured_rate_is_shared(fake, workers):
    fake.configure(rpm=6000, window=0.25)  # a bucket of 25, which four full rates would empty
    async with shared(fake, workers, rpm=6000) as (_, models):
        await asyncio.gather(*(models[n % workers].complete(HELLO) for n in range(100)))
    assert fake.stats["requests"] == 100


@pytest.mark.parametrize("headers", [True, False])
async def test_a_limit_that_one_worker_meets_is_learnt_by_the_shared_limiter(fake, headers):
    fake.configure(rpm=600, retry_after="ms", window=0.3, headers=headers)
    async with shared(fake, 2) as (driver, models):
        await asyncio.gather(*(models[0].complete(HELLO) for _ in range(8)))
    assert driver.state().rpm_limit


async def test_an_endpoint_that_stops_for_one_worker_stops_for_all(fake):
    fake.configure(faults={"no_credit": 1})
    async with shared(fake, 2) as (driver, models):
        for model in models:
            with pytest.raises(Halt, match="credit"):
                await model.complete(HELLO)
            await until(lambda: driver.endpoint.limiter.stopped)
    assert fake.stats["requests"] == 1


@pytest.mark.parametrize("ending", ["death", "cancellation"])
async def test_what_a_worker_holds_comes_back(fake, ending):
    fake.configure(latency=60)
    async with shared(fake, 2, budget=10_000, concurrency=1) as (driver, (first, second)):
        held = [asyncio.create_task(first.complete(HELLO)) for _ in range(3)]
        await until(lambda: fake.stats["requests"] and driver.state().queued == 2)
        fake.configure(latency=0)
        worst = driver.budget._held_tokens / 3
        if ending == "death":
            for pump in first.pumps:
                pump.cancel()
            first.line.cut(Halt)
            first.account.close()
        for call in held:
            call.cancel()
        usage = (await asyncio.wait_for(second.complete(HELLO), 20)).usage
        await until(lambda: not driver.budget._holders and not driver.state().in_flight)
    lost = worst if ending == "death" else 0  # the one call that was sent
    assert driver.budget.tokens == usage.prompt_tokens + usage.completion_tokens + lost


def test_a_parcel_moves_the_paths_of_a_study_and_no_other_text(tmp_path, tmp_path_factory):
    pytest.importorskip("ray")
    from siminter.orchestrator.ray.parcel import Parcel

    for name in ("study/kbrd/weights", "far/prompts.yaml", "far/target", "study/private"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(name, encoding="utf-8")
    folder, far = tmp_path / "study", tmp_path / "far"
    (folder / "link").symlink_to(far / "target")
    words = {"type": "kbrd", "version": "private", "page": "/", "text": "~nobody\n"}
    paths = {"checkpoint": "kbrd", "prompts": str(far / "prompts.yaml"), "table": "link"}
    parcel = Parcel()
    parcel.pack(folder, words | paths, [Path("kbrd"), far / "prompts.yaml", far / "target"])
    with parcel.opened(tmp_path_factory.mktemp("there")) as relocate:
        there, settings = relocate(folder), relocate(words | paths)
        assert not there.is_relative_to(tmp_path)
        assert sorted(child.name for child in there.iterdir()) == ["kbrd", "link"]
        assert {name: settings[name] for name in words} == words
        for name, content in (("prompts", "far/prompts.yaml"), ("table", "far/target")):
            assert not (there / settings[name]).resolve().is_relative_to(tmp_path)
            assert (there / settings[name]).read_text(encoding="utf-8") == content
        assert (there / settings["checkpoint"] / "weights").is_file()


def test_scratch_that_a_killed_worker_left_is_cleared_and_a_live_ones_is_kept(tmp_path):
    pytest.importorskip("ray")
    from siminter.orchestrator.ray.scratch import scratch_folder

    left = tmp_path / "siminter-dead"
    (left / "files").mkdir(parents=True)
    left.with_suffix(".lock").touch()
    with mock.patch("ray.get_runtime_context") as context:
        context().get_temp_dir.return_value = tmp_path
        with scratch_folder() as first, scratch_folder() as second:
            assert {path for path in tmp_path.iterdir() if path.is_dir()} == {first, second}
    assert not list(tmp_path.iterdir())
