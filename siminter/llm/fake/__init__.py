"""A deterministic stand-in for a model, for tests, benchmarks and dry runs. It knows nothing."""

from siminter.llm.fake.model import FakeModel
from siminter.llm.fake.options import FakeOptions
from siminter.llm.fake.server import FakeServer, serving

__all__ = ["FakeModel", "FakeOptions", "FakeServer", "serving"]
