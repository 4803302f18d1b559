"""Run or resume a study of profile discovering, then write its report."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, wait
from contextlib import AbstractContextManager, contextmanager
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import Any

from siminter.core.records import Failure
from siminter.core.studyfile import StudySource
from siminter.discovery.records import KIND, Result
from siminter.discovery.study import Plan, task_of
from siminter.discovery.worker import default_workers, local_executor
from siminter.store.hooks import Hooks
from siminter.store.manifest import DataInfo, Manifest, Pulse
from siminter.store.queue import read_outcome
from siminter.store.writer import Writer
from siminter.workflows.outcome import Outcome
from siminter.workflows.report import write_report
from siminter.workflows.status import status

Executors = Callable[[int], AbstractContextManager[Executor]]  # given the number of workers


def discover(
    study: StudySource,
    out: str | PathLike[str],
    *,
    overrides: Iterable[str] = (),
    hooks: Hooks | None = None,
    executor: Executors = local_executor,
) -> Outcome:
    """Simulate whatever `study`, a file or a mapping, asks for and the folder `out` lacks."""
    folder, plan = Path(out), Plan(study, overrides)
    with Writer(folder) as writer:
        writer.plan(_manifest(plan), plan.units)
        writer.put(KIND, plan.design)
        _Launch(plan, writer, hooks or Hooks()).run(executor)
    return Outcome(folder, status(folder), write_report(folder))


def _manifest(plan: Plan) -> Manifest:
    data = plan.dataset
    return Manifest(
        kind="discovery",
        version=version("siminter"),
        study=plan.file.written(),
        seed=plan.study.seed,
        data=DataInfo(name=data.name, credit=data.credit, key=data.key, synthetic=data.synthetic),
        domain=data.domain,
        analysis=plan.study.analysis.model_dump(mode="json"),
    )


class _Launch:
    """Runs each missing task once, and stores its result for every unit that shares it."""

    def __init__(self, plan: Plan, writer: Writer, hooks: Hooks) -> None:
        self.plan, self.writer, self.on_pulse = plan, writer, hooks.on_pulse
        self.missing: dict[str, list[int]] = defaultdict(list)
        stored = {}
        query = "SELECT id, key, status, position FROM units ORDER BY position"
        for unit, key, state, position in writer.db.execute(query).fetchall():
            if state == "completed":
                stored[task_of(key)] = unit
            elif position is not None:
                self.missing[task_of(key)].append(unit)
        for task in self.missing.keys() & stored.keys():
            result, _ = read_outcome(writer.db, stored[task])
            self._store(task, Result.model_validate_json(result or ""))
        self.total, self.started = len(self.missing), time.time()
        self.reasons: tuple[str, ...] = ()

    def run(self, executor: Executors) -> None:
        try:
            if self.missing:
                with self._pool(executor) as (pool, workers):
                    self._sweep(pool, workers)
        except (BrokenExecutor, MemoryError):
            self.reasons = (
                "A worker process died or ran out of memory. Lower `workers` or users.sample, "
                "or check whether a recommender of your own crashes.",
            )
        finally:
            self._beat("stopped" if self.missing else "finished")
            self.writer.release()

    @contextmanager
    def _pool(self, executor: Executors) -> Iterator[tuple[Executor, int]]:
        if self.plan.study.engine.type == "ray":
            from siminter.orchestrator.ray.tasks import ray_executor

            with ray_executor(self.plan, len(self.missing)) as found:
                yield found
        else:
            workers = min(self.plan.study.workers or default_workers(), len(self.missing))
            with executor(workers) as pool:
                yield pool, workers

    def _sweep(self, pool: Executor, workers: int) -> None:
        waiting = list(self.missing)
        running: dict[Future[Result | Failure], str] = {}
        while waiting or running:
            while waiting and len(running) < workers:
                task = waiting.pop(0)
                running[pool.submit(self.plan.tasks[task])] = task
                for unit in self.missing[task]:
                    self.writer.start(unit)
            self._beat("running")
            for future in wait(running, timeout=1, return_when=FIRST_COMPLETED).done:
                self._store(running.pop(future), future.result())

    def _store(self, task: str, outcome: Result | Failure) -> None:
        for unit in self.missing.pop(task):
            if isinstance(outcome, Failure):
                self.writer.finish(unit, None, failure=outcome)
            else:
                self.writer.finish(unit, outcome)

    def _beat(self, state: Any) -> None:
        now, left = time.time(), len(self.missing)
        done = self.total - left
        pulse = Pulse(
            state=state,
            started=self.started,
            time=now,
            reasons=self.reasons,
            seconds_left=(now - self.started) * left / done if done else None,
        )
        self.writer.put("pulse", pulse)
        self.writer.commit()
        if self.on_pulse:
            self.on_pulse(pulse, done, self.total)
