"""One simulation as a task that can be sent to another process, and the processes that run it."""

import os
import signal
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import loky
import numpy as np
from threadpoolctl import threadpool_limits

from siminter.core.errors import Halt
from siminter.core.records import Failure
from siminter.core.registry import Component, component, user_traceback
from siminter.core.source import source_digest
from siminter.core.studyfile import StudyFile
from siminter.discovery.measures import ratio
from siminter.discovery.population import Population, Procedure, Split
from siminter.discovery.procedure import Simulation
from siminter.discovery.recommender import Recommender
from siminter.discovery.records import Result


@dataclass(frozen=True)
class Task:
    people: Population
    procedure: Procedure
    seed: int
    fold: int
    # The recommender as the study names it, because a class from a file cannot be pickled.
    folder: Path
    spec: dict[str, Any]
    source: str | None  # the digest of a plug-in's file when the study was planned

    def __call__(self) -> Result | Failure:
        file = StudyFile({}, self.folder, "study")
        found: Component[Recommender] = component(file, "recommender", Recommender, "", self.spec)
        if file_source(found) != self.source:
            raise Halt(f"{found.name} was edited during the run. Run the same command again.")
        split = Split(self.people, self.procedure, self.seed, self.fold)
        try:
            with threadpool_limits(1):
                return measure(Simulation(split, found.cls, found.options))
        except (Exception, SystemExit) as error:
            if not found.plugin:
                raise
            return Failure(owner="plugin", reason="exception", message=user_traceback(error))


def file_source(recommender: Component[Recommender]) -> str | None:
    """A class from a script or a notebook travels with its task, and so cannot change."""
    imported = recommender.plugin and recommender.cls.__module__ != "__main__"
    return source_digest(recommender.cls) if imported else None


def measure(simulation: Simulation) -> Result:
    """Run a simulation to its end."""
    started = time.process_time()
    daily, errors = defaultdict(list), defaultdict(list)
    users = len(simulation.split.people.users)
    for rounds in simulation.days():
        judged, successes = np.zeros((2, users))
        for outcomes in rounds:
            judged[outcomes.rated.user] += 1
            successes[outcomes.user] += outcomes.liked
        final = simulation.measures()
        for name, values in {**final, "daily_precision": ratio(successes, judged)}.items():
            some = values[np.isfinite(values)]
            daily[name].append(some.mean() if len(some) else None)
            errors[name].append(some.std(ddof=1) / len(some) ** 0.5 if len(some) > 1 else None)
    return Result(
        final={name: values.tolist() for name, values in final.items()},  # NaN is stored as null
        daily=daily,
        errors=errors,
        seconds=time.process_time() - started,
    )


def default_workers() -> int:
    return int(min(loky.cpu_count(), 8))


@contextmanager
def local_executor(workers: int) -> Iterator[Executor]:
    """Fresh processes that, unlike multiprocessing's, never import the caller's script again."""
    pool = loky.ProcessPoolExecutor(workers, initializer=_follow)
    try:
        yield pool
    finally:
        pool.shutdown(kill_workers=True)


def _follow() -> None:
    """Leave Ctrl-C to the parent, and end if it is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    parent = os.getppid()

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
