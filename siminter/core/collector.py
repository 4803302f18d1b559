"""Python's garbage collector, slowed down for work that keeps many records alive."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def patient_collector(allocations: int = 100_000) -> Iterator[None]:
    """By default, the collector would walk every live record many times a second.

    It runs after so many `allocations`. With 0 it never does, which suits work that frees nothing.
    """
    thresholds = gc.get_threshold()
    gc.freeze()
    gc.set_threshold(allocations, 5, 5)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
        gc.freeze()  # so that what was made in here counts as old
        gc.unfreeze()
