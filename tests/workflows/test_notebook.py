"""Each verb of the Python API, called inside a running event loop as a notebook calls it."""

import asyncio
import inspect
from unittest import mock

import pytest

import siminter
from siminter.testing import ScriptedModel, small_study
from siminter.viewer import server
from tests.calibration.sets import oracle, write_mams
from tests.viewer.script import Script

POPULAR = {"data": "sample", "crs": {"popular": "popularity"}}


@pytest.fixture(autouse=True)
def no_report():
    with (
        mock.patch("siminter.workflows.report.write_report"),
        mock.patch("siminter.workflows.discover.write_report"),
    ):
        yield


@pytest.mark.parametrize("name", ["run", "judge", "fidelity", "calibrate"])
def test_a_blocking_verb_has_its_own_name_and_its_twins_help(name):
    verb, twin = getattr(siminter, name), getattr(siminter, f"{name}_async")
    assert (verb.__name__, verb.__doc__) == (name, twin.__doc__)
    assert inspect.signature(verb) == inspect.signature(twin)


async def test_chat_answers():
    async with siminter.chat(POPULAR) as session:
        assert session.names(await session.say("Anything good?"))


async def test_recall_scores():
    assert siminter.recall(POPULAR).scores["popular"].fresh.targets > 0


async def test_train_takes_one_label_as_text():
    with pytest.raises(siminter.InputError, match="popular: needs no training"):
        siminter.train(POPULAR, crs="popular")


async def test_discover_completes(tmp_path):
    study = {"data": "sample", "days": 2, "recommenders": ["random"]}
    assert siminter.discover(study, tmp_path).complete


async def test_fidelity_completes(tmp_path):
    probe = {"splits": 1, "ladder": False, "realism": False}
    assert siminter.fidelity(small_study(conditions=["lookup"], fidelity=probe), tmp_path).complete


async def test_calibrate_completes(tmp_path):
    (mams := tmp_path / "mams").mkdir()
    write_mams(mams)
    study = {"data": "sample", "models": {"m": {"type": ScriptedModel, "script": oracle}}}
    assert siminter.calibrate(study, tmp_path, tmp_path / "run", sample=2).complete


async def test_watch_prints_and_serves(tmp_path, capsys, monkeypatch):
    with Script(tmp_path) as script:
        script.judged("ann/full/chat/mood")
        script.pulse("finished")
    siminter.watch(tmp_path)
    assert "Try Heat (1995)." in capsys.readouterr().out
    moment = mock.Mock(wraps=asyncio, Event=lambda: mock.Mock(wait=lambda: asyncio.sleep(0.05)))
    monkeypatch.setattr(server, "asyncio", moment)  # it would serve for ever
    siminter.watch(tmp_path, web=True, port=0)
    assert capsys.readouterr().out.startswith("http://127.0.0.1:")
