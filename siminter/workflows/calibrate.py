"""`siminter calibrate`: a study's models as its judges, scored against people's labels."""

from collections.abc import Collection, Iterable, Sequence
from os import PathLike
from pathlib import Path

from siminter.core.errors import InputError
from siminter.core.hashing import digest
from siminter.core.loop import blocking
from siminter.core.progress import log
from siminter.core.studyfile import StudySource, suggest
from siminter.data.labels.cases import SPLITS, STORED, Calibration, Case, Trial
from siminter.data.labels.tasks import CREDITS, TASKS, Library
from siminter.orchestrator.addresses import check_addresses
from siminter.orchestrator.calibration import Hearing, Panel, Reading
from siminter.orchestrator.plan import manifest
from siminter.orchestrator.study import load_study
from siminter.store.hooks import Hooks
from siminter.store.manifest import DataInfo
from siminter.store.writer import Planned, Writer
from siminter.workflows.outcome import Outcome, conclude
from siminter.workflows.run import known_models


async def calibrate_async(
    study: StudySource,
    labels: str | PathLike[str],
    out: str | PathLike[str],
    *,
    tasks: Sequence[str] = (),
    models: Sequence[str] = (),
    sample: int = 200,
    split: str = "test",
    overrides: Iterable[str] = (),
    same_system: bool = False,
    hooks: Hooks | None = None,
) -> Outcome:
    """Have each model read the cases that the folder `out` lacks, then write its report.

    `labels` is the folder of label sets, and `sample` the most cases for each task. By default,
    every model of the study takes every task whose labels are there.
    """
    folder = Path(out)
    file, settings = load_study(study, overrides)
    if not settings.models:
        raise file.error("models", "name at least one, such as `{default: {type: embedded}}`.")
    if sample < 1:
        raise InputError(f"sample is {sample}. Ask for at least one case.")
    (split,) = _chosen("split", [split], SPLITS)
    models = _chosen("model", models, settings.models)
    library = Library(Path(labels), settings.seed, settings.profile)
    tasks = _available(library, tasks)
    async with Panel(file, settings) as panel:
        # The tasks that have a role and a domain in common share its seat, and so their readings.
        seats = {task: (TASKS[task].role, TASKS[task].domain) for task in tasks}
        hired = {
            seat: {model: panel.hire(seat[0], model) for model in models}
            for seat in dict.fromkeys(seats.values())
        }
        log.info(f"Reading the labels in {library.path}.")
        cases = {task: _cases(library, task, split, sample) for task in tasks}
        for seat, task in {seat: task for task, seat in seats.items()}.items():
            panel.prepare(library.dataset(TASKS[task]), members=hired[seat].values())
        await panel.identify(known_models(folder))

        readings: dict[str, Reading] = {}
        units: dict[str, Planned] = {}
        trials = {}
        for task in tasks:
            dataset, role = library.dataset(TASKS[task]), TASKS[task].role
            shown = [digest(case.model_dump_json(exclude={"labels"})) for case in cases[task]]
            keys = {
                model: tuple(digest(member.key, model, dataset.key, one) for one in shown)
                for model, member in hired[seats[task]].items()
            }
            for model, member in hired[seats[task]].items():
                for key, case in zip(keys[model], cases[task], strict=True):
                    readings[key] = member, case, TASKS[task].verdict
                    units[key] = Planned(key, "conversation", case.group, role, model)
            trials[task] = Trial.of(
                CREDITS[TASKS[task].sets[0]], cases[task], dataset.catalog, keys
            )
        described = manifest(panel, {}).model_copy(
            update={"kind": "calibration", "data": DataInfo(name="label sets"), "openings": ()}
        )
        with Writer(folder) as writer:
            if not same_system:
                check_addresses(panel, writer)
            writer.plan(described, units.values())
            writer.put(STORED, Calibration(split=split, sample=sample, trials=trials))
            writer.commit()
            await Hearing(panel, readings, writer, hooks or Hooks()).run()
    return await conclude(folder)


calibrate = blocking(calibrate_async)


def _chosen(what: str, names: Sequence[str], known: Collection[str]) -> list[str]:
    """These names, or all that are known if there are none."""
    names = [names] if isinstance(names, str) else names
    for name in names:
        if name not in known:
            raise InputError(f"There is no {what} '{name}'. {suggest(name, known)}")
    return list(dict.fromkeys(names or known))


def _available(library: Library, named: Sequence[str]) -> list[str]:
    lacking = {task: library.lacks(TASKS[task]) for task in _chosen("task", named, TASKS)}
    for task, files in lacking.items():
        if files and (named or all(lacking.values())):
            raise InputError(
                f"{library.path} has no {files}, which the task '{task}' needs. Put each label "
                f"set in a folder of its name: {', '.join(CREDITS)}."
            )
        if files:
            log.info(f"Leaving out '{task}': {library.path} has no {files}.")
    return [task for task, files in lacking.items() if not files]


def _cases(library: Library, task: str, split: str, sample: int) -> list[Case]:
    if cases := library.cases(TASKS[task], split, sample):
        return cases
    raise InputError(
        f"{library.path} has no {split} case for the task '{task}'. Get the whole label set, or "
        "name the other tasks with --task."
    )
