import shutil
import tempfile
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def ray_folder():
    """Where every Ray of these tests keeps its logs. Its sockets need a short path."""
    pytest.importorskip("ray")
    folder = Path(tempfile.mkdtemp())
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RAY_TMPDIR", str(folder))
        patch.setenv("RAY_AUTH_MODE", "disabled")  # or Ray leaves a token in the home folder
        yield folder
    shutil.rmtree(folder, ignore_errors=True)


class TwoNodes:
    """A real cluster on loopback, with room for two workers a node."""

    def __init__(self):
        from ray.cluster_utils import Cluster

        self.ray = Cluster(enable_token_auth=False)
        self.add_node()
        self.second = self.add_node()

    def add_node(self):
        from siminter.orchestrator.ray.cluster import private

        with private():
            return self.ray.add_node(num_cpus=2, include_dashboard=False, resources={"TPU": 0})

    def engine(self, workers, **options):
        return {"type": "ray", "address": self.ray.address, "workers": workers, **options}


@pytest.fixture(scope="module")
def cluster(ray_folder):
    nodes = TwoNodes()
    yield nodes
    nodes.ray.shutdown()
