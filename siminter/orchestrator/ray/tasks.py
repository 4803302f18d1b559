"""The simulations of profile discovering as Ray tasks, which Ray repeats if their worker dies."""

import pickle
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

import ray
from ray.exceptions import RayTaskError

from siminter.core.errors import Halt, SimInterError
from siminter.core.registry import Component, component
from siminter.discovery.recommender import Recommender
from siminter.discovery.study import Plan
from siminter.orchestrator.ray.cluster import Room, connected
from siminter.orchestrator.ray.parcel import Parcel, frozen
from siminter.orchestrator.ray.scratch import scratch_folder


class _Tasks(Executor):
    def __init__(self, room: Room, parcel: Parcel) -> None:
        remote: Any = ray.remote(_simulate)
        self._simulate = remote.options(**room.resources)
        self._parcel = ray.put(parcel)
        self.sent: list[Any] = []

    def submit(self, task: Callable[..., Any], /, *_: Any, **__: Any) -> Future[Any]:
        future: Future[Any] = Future()
        self.sent.append(self._simulate.remote(self._parcel, frozen(task)))
        self.sent[-1].future().add_done_callback(partial(_pass_on, future))
        return future


def _simulate(parcel: Parcel, frozen_task: bytes) -> object:
    with scratch_folder() as scratch, parcel.opened(scratch) as relocate:
        task = pickle.loads(frozen_task)
        places = {name: relocate(getattr(task, name)) for name in ("folder", "spec", "procedure")}
        try:
            return replace(task, **places)()
        except SimInterError as error:  # raised, it would arrive inside a traceback
            return Halt(str(error))


def _pass_on(future: Future[Any], done: Future[Any]) -> None:
    """With the errors that a pool of processes would raise."""
    outcome = done.exception() or done.result()
    if isinstance(outcome, Halt | RayTaskError):
        future.set_exception(outcome)
    elif isinstance(outcome, BaseException):
        future.set_exception(BrokenExecutor(str(outcome)))
    else:
        future.set_result(outcome)


@contextmanager
def ray_executor(plan: Plan, most: int) -> Iterator[tuple[Executor, int]]:
    """An executor, and how many tasks it should be given at a time."""
    engine, file, parcel = plan.study.engine, plan.file, Parcel()
    engine = engine.model_copy(update={"workers": engine.workers or plan.study.workers})
    with connected(engine, most) as room:
        if room.joined:
            used: list[object] = [engine.files]
            for task in plan.tasks.values():
                found: Component[Recommender] = component(
                    file, "recommender", Recommender, "", task.spec
                )
                used += [found.cls, found.options, task.procedure]
            parcel.pack(file.folder, file.settings, used)
        tasks = _Tasks(room, parcel)
        try:
            yield tasks, room.workers
        finally:
            for reference in tasks.sent:
                ray.cancel(reference, force=True)
