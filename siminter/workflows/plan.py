"""What a study would do and cost, with no model call and no key."""

from collections.abc import Iterable

from siminter.core.loop import wait_for
from siminter.core.studyfile import StudySource
from siminter.evaluation.options import AnalysisOptions
from siminter.llm.budget import BudgetOptions
from siminter.orchestrator.cast import Cast
from siminter.orchestrator.plan import Plan, manifest
from siminter.orchestrator.rehearsal import Estimate, rehearse
from siminter.orchestrator.study import load_study


def plan(study: StudySource, *, overrides: Iterable[str] = ()) -> Estimate:
    """Check a study, and estimate its calls, tokens, cost and time."""
    file, settings = load_study(study, overrides)
    analysis = file.validate(AnalysisOptions, settings.analysis, "analysis")
    keyless = {
        label: {name: value for name, value in spec.items() if name != "api_key_env"}
        for label, spec in settings.models.items()
    }
    settings = settings.model_copy(update={"models": keyless, "budget": BudgetOptions()})

    async def estimate() -> Estimate:
        async with Cast(file, settings) as cast:
            planned = Plan(cast)
            analysis.check(file, manifest(cast, {}))
            return await rehearse(planned)

    return wait_for(estimate())
