"""`siminter fidelity`: check each condition against the people whom it imitates."""

import asyncio
from collections.abc import Iterable
from os import PathLike
from pathlib import Path

from siminter.core.loop import blocking
from siminter.core.studyfile import StudySource
from siminter.data.withheld import PROBE
from siminter.evaluation.options import AnalysisOptions
from siminter.orchestrator.cast import Cast
from siminter.orchestrator.study import load_study
from siminter.orchestrator.trials import TrialPlan, on_trial
from siminter.store.hooks import Hooks
from siminter.store.writer import Writer
from siminter.workflows.outcome import Outcome, conclude
from siminter.workflows.run import carry_out, opened


async def fidelity_async(
    study: StudySource,
    out: str | PathLike[str],
    *,
    overrides: Iterable[str] = (),
    same_system: bool = False,
    hooks: Hooks | None = None,
) -> Outcome:
    """Run or resume the held-out probe, the sensitivity ladder and the realism table."""
    folder = Path(out)
    file, settings = load_study(study, overrides)
    alpha = file.validate(AnalysisOptions, settings.analysis, "analysis").alpha
    analysis = AnalysisOptions(alpha=alpha, primary=("probe_auc",))
    async with Cast(file, on_trial(file, settings)) as cast:
        plan = TrialPlan(cast)
        async with opened(cast, folder, analysis, same_system, "fidelity") as (writer, described):
            plan.store(writer, described)
            await asyncio.to_thread(_store_baselines, plan, writer)
            await carry_out(cast, plan.profiles, writer, analysis, hooks)
    return await conclude(folder)


fidelity = blocking(fidelity_async)


def _store_baselines(plan: TrialPlan, writer: Writer) -> None:
    """Before the sweep, so that the report of a stopped run has them."""
    from siminter.evaluation.baselines import BASELINES, baselines  # it imports scipy

    probed = {user for (_, crs), own in plan.cells.items() if crs == PROBE for user in own}
    splits = plan.cast.study.fidelity.splits
    writer.put(BASELINES, baselines(plan.dataset, plan.cast.people.trials, sorted(probed), splits))
    writer.commit()
