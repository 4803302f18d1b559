"""`siminter judge`: a study's judges and report, on dialogues that were held elsewhere."""

from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path

from siminter.agents.seats import Judge
from siminter.core.errors import InputError
from siminter.core.loop import blocking
from siminter.core.progress import counted, log
from siminter.core.registry import Component, component
from siminter.core.studyfile import StudyFile, StudySource
from siminter.data.dataset import Dataset, data_source
from siminter.data.dialoguekit import Unread
from siminter.data.outside import Adopted, adopt, between_people, read_outside
from siminter.data.users import select_users
from siminter.evaluation.options import AnalysisOptions
from siminter.orchestrator.cast import Cast
from siminter.orchestrator.study import Study, load_study
from siminter.store.hooks import Hooks
from siminter.store.manifest import Manifest, RoleInfo
from siminter.store.reader import read_meta
from siminter.store.writer import Planned, Writer
from siminter.workflows.outcome import Outcome, conclude
from siminter.workflows.run import carry_out, opened

OWN = "data"  # the source that is the data set's own dialogues, for the study's users
_OUTSIDE = RoleInfo(type="outside", key="")
_BATCH = 500  # dialogues to a commit

Sources = Sequence[str | PathLike[str]]


async def judge_async(
    study: StudySource,
    sources: Sources,
    out: str | PathLike[str],
    *,
    sample: int | None = None,
    overrides: Iterable[str] = (),
    same_system: bool = False,
    hooks: Hooks | None = None,
) -> Outcome:
    """Judge whatever the folder `out` lacks, then write its report.

    Each of `sources` is a path, "label=path" or "data", and becomes a condition. `sample` is the
    most dialogues to take from each.
    """
    folder = Path(out)
    file, settings = load_study(study, overrides)
    analysis = file.validate(AnalysisOptions, settings.analysis, "analysis")
    async with Cast(file, _judges_only(file, settings)) as cast:
        if len(cast.judges) < len(settings.judges):
            analysis = analysis.model_copy(update={"audit_filter": False})
        dataset = data_source(file, settings.data).load()
        found = {
            label: _read(path, dataset, settings) for label, path in _labelled(sources).items()
        }
        chosen = list(adopt(found, dataset, settings.seed, sample))
        cast.prepare(dataset)
        async with opened(cast, folder, analysis, same_system) as (writer, described):
            _store(writer, described, chosen, dataset)
            await carry_out(cast, {}, writer, analysis, hooks)
    return await conclude(folder)


judge = blocking(judge_async)


def _judges_only(file: StudyFile, study: Study) -> Study:
    judges = {}
    for label, spec in study.judges.items():
        found: Component[Judge] = component(file, "judge", Judge, label, spec, f"judges.{label}")
        if found.cls.sees_profile:
            log.info(f"Leaving out '{label}': it needs a profile, and these dialogues have none.")
        else:
            judges[label] = spec
    return study.model_copy(
        update={"judges": judges, "conditions": {}, "crs": {}, "speakers": {}, "observers": {}}
    )


def _labelled(sources: Sources) -> dict[str, str]:
    paths: dict[str, str] = {}
    for source in map(str, [sources] if isinstance(sources, str | PathLike) else sources or [OWN]):
        label, _, path = source.partition("=")
        if not path or Path(source).exists():
            label, path = Path(source).resolve().stem, source
        if label in paths:
            raise InputError(f"Two sources are called '{label}'. Write each as label=path.")
        paths[label] = path
    return paths


def _read(path: str, dataset: Dataset, study: Study) -> list[Unread]:
    if path != OWN:
        return read_outside(Path(path))
    users = select_users(dataset, study.users, study.seed)
    if found := between_people(one for user in users for one in dataset.histories[user].dialogues):
        return found
    raise InputError(f"{dataset.name} has no dialogues of its own. Name a file of dialogues.")


def _store(writer: Writer, base: Manifest, chosen: Sequence[Adopted], dataset: Dataset) -> None:
    """As finished conversations, so that the sweep finds only their verdicts missing."""
    earlier = read_meta(writer.db, "manifest")
    if earlier and _OUTSIDE not in Manifest.model_validate_json(earlier).conditions.values():
        raise InputError(f"{writer.folder} holds a simulated run. Choose another --out.")
    names = {
        "conditions": {one.condition: _OUTSIDE for one in chosen},
        "crs": {one.crs: _OUTSIDE for one in chosen},
        "openings": tuple(sorted({one.opening for one in chosen})),
    }
    units = (
        Planned(one.key, "conversation", one.user, one.condition, one.crs, one.opening, one.repeat)
        for one in sorted(chosen, key=lambda one: one.user)
    )
    writer.plan(base.model_copy(update=names), units, dataset.catalog.items)
    by_key = {one.key: one for one in chosen}
    new = writer.db.execute(
        "SELECT id, key FROM units WHERE position IS NOT NULL AND status = 'pending'"
    ).fetchall()
    for number, (unit, key) in enumerate(counted(new, "Dialogues stored", len(new)), 1):
        one = by_key[key].conversation(dataset.catalog)
        writer.start(unit)
        for position, turn in enumerate(one.turns):
            writer.turn(unit, position, turn)
        writer.finish(unit, one.notes, "source", one.failure)
        if number % _BATCH == 0:
            writer.commit()
    writer.commit()
