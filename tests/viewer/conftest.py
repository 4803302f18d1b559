import pytest

from siminter.viewer import ledger, server, terminal
from siminter.viewer.run import Watched
from tests.viewer.script import Script


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    monkeypatch.setattr(ledger, "FRESH_SECONDS", 0)
    monkeypatch.setattr(terminal, "FRESH_SECONDS", 0)
    monkeypatch.setattr(terminal, "TICK_SECONDS", 0)
    monkeypatch.setattr(server, "TICK_SECONDS", 0.02)


@pytest.fixture
def script(tmp_path):
    with Script(tmp_path / "run") as script:
        yield script


@pytest.fixture
def watched(tmp_path):
    watched = Watched(tmp_path / "run")
    yield watched
    watched.close()
