"""Run or resume a study, then write its report."""

from collections.abc import AsyncIterator, Iterable, Mapping
from contextlib import asynccontextmanager
from os import PathLike
from pathlib import Path

from siminter.core.errors import InputError
from siminter.core.history import Profile
from siminter.core.loop import blocking
from siminter.core.studyfile import StudySource
from siminter.evaluation.options import AnalysisOptions
from siminter.orchestrator.addresses import check_addresses
from siminter.orchestrator.cast import Cast
from siminter.orchestrator.engine import chosen
from siminter.orchestrator.launch import Launch
from siminter.orchestrator.plan import Plan, manifest
from siminter.orchestrator.study import load_study
from siminter.store.hooks import Hooks
from siminter.store.manifest import Manifest, ModelInfo
from siminter.store.reader import Reader
from siminter.store.writer import Writer
from siminter.workflows.outcome import Outcome, conclude


async def run_async(
    study: StudySource,
    out: str | PathLike[str],
    *,
    overrides: Iterable[str] = (),
    retry_failed: bool = False,
    same_system: bool = False,
    hooks: Hooks | None = None,
) -> Outcome:
    """Do whatever `study`, a file or a mapping, asks for and the folder `out` lacks.

    `overrides` are such as "users.sample=10". `retry_failed` also tries again the conversations
    that a CRS's own error ended. `same_system` says that a changed address is the same system.
    """
    folder = Path(out)
    file, settings = load_study(study, overrides)
    analysis = file.validate(AnalysisOptions, settings.analysis, "analysis")
    async with Cast(file, settings) as cast:
        plan = Plan(cast)
        async with opened(cast, folder, analysis, same_system) as (writer, described):
            plan.store(writer, described)
            await carry_out(cast, plan.profiles, writer, analysis, hooks, retry_failed)
    return await conclude(folder)


run = blocking(run_async)


@asynccontextmanager
async def opened(
    cast: Cast,
    folder: Path,
    analysis: AnalysisOptions,
    same_system: bool,
    kind: str = "conversations",
) -> AsyncIterator[tuple[Writer, Manifest]]:
    """The folder's writer and the manifest to plan with, once all that is free to check is."""
    await cast.identify(known_models(folder))
    described = manifest(cast, analysis.model_dump(mode="json")).model_copy(update={"kind": kind})
    analysis.check(cast.file, described)
    with Writer(folder) as writer:
        if not same_system:
            check_addresses(cast, writer)
        yield writer, described


def known_models(folder: Path) -> Mapping[str, ModelInfo]:
    try:
        with Reader(folder) as reader:
            return reader.manifest.models
    except InputError:
        return {}


async def carry_out(
    cast: Cast,
    profiles: Mapping[str, Profile],
    writer: Writer,
    analysis: AnalysisOptions,
    hooks: Hooks | None = None,
    retry_failed: bool = False,
) -> None:
    """Sweep a planned folder, and store beside the results all that a report needs."""
    await Launch(cast, profiles, writer, hooks or Hooks(), retry_failed, chosen).run()
    # Imported late: the first model call should not wait for it.
    from siminter.workflows.attach import attach

    attach(writer, cast.dataset, analysis)
