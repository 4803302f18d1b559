import os
from pathlib import Path

import pytest
from hypothesis import settings

pytest_plugins = ["tests.fake"]

settings.register_profile("quick", derandomize=True, max_examples=50, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def real_data():
    folder = os.environ.get("SIMINTER_TEST_DATA")
    if not folder:
        pytest.skip("SIMINTER_TEST_DATA does not name a folder of public data sets")
    return Path(folder).resolve()
