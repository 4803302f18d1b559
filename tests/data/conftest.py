import pytest

from siminter.data.sample import Sample


@pytest.fixture(scope="session")
def sample():
    return Sample(Sample.Options()).load()


@pytest.fixture(autouse=True)
def cache(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("SIMINTER_CACHE", str(folder))
    return folder / "data"
