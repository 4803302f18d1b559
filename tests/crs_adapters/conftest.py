import pytest


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr("siminter.crs_adapters.outage.FIRST_PAUSE", 0.001)
