"""The results of `siminter fidelity`. A baseline stands in them as a condition of the probe."""

from dataclasses import dataclass
from itertools import combinations, pairwise

import numpy as np
from threadpoolctl import threadpool_limits

from siminter.data.withheld import LADDER, OTHER_USER, PROBE
from siminter.evaluation.analysis import cells_of, realism_of
from siminter.evaluation.baselines import BASELINES, Baselines
from siminter.evaluation.collect import MAIN, Collected
from siminter.evaluation.comparisons import compare
from siminter.evaluation.hidden import Probe
from siminter.evaluation.results import Account, Between, Cell, CellKey, Comparison, Realism
from siminter.evaluation.statistics import Floats, estimates

PROBE_METRICS = [measure.name for measure in Probe.per_user]
ACCEPTED = "acceptance_rate"
RUNGS = (*LADDER, OTHER_USER)


@dataclass(frozen=True, slots=True)
class Ladder:
    """None where a step has no value yet."""

    condition: str
    in_order: bool | None  # each step's mean is below the one before
    steps_significant: int
    personal: bool | None  # the user's own likes are significantly above another user's


@dataclass(frozen=True, slots=True)
class Fidelity:
    finished: bool
    alpha: float
    baselines: list[str]
    cells: list[Cell]
    comparisons: list[Comparison]
    ladders: list[Ladder]
    realism: list[Realism]
    accounts: list[Account]


def assess(run: Collected) -> Fidelity:
    alpha, seed = run.rules.alpha, run.context.manifest.seed
    probed = [cell for cell in run.cells if cell[1] == PROBE]
    climbing = [name for name in run.conditions if (name, LADDER[0]) in run.cells]
    keys = [(cell, name) for name in PROBE_METRICS for cell in probed]
    keys += [((name, rung), ACCEPTED) for name in climbing for rung in RUNGS]
    columns = {key: run.column(*key) for key in keys}
    references = _references(run)
    names = list(dict.fromkeys(cell for cell, _ in references))
    plan: list[tuple[str, Between, str, CellKey, CellKey]] = [
        (metric, "conditions", PROBE, a, b)
        for metric in PROBE_METRICS
        for a, b in combinations([*probed, *names], 2)
        if a in probed
    ]
    plan += [
        (ACCEPTED, "crs", name, (name, a), (name, b))
        for name in climbing
        for a, b in (*pairwise(LADDER), (LADDER[0], OTHER_USER))
    ]
    # One thread sums in one order, so a rebuild gives the same bytes.
    with threadpool_limits(1, "blas"):
        cells = cells_of(run, keys, MAIN)
        found = zip(references, estimates(references.values(), alpha, seed), strict=True)
        cells += [
            Cell(*cell, name, e.mean, e.low, e.high, e.n, {}, 0, 0) for (cell, name), e in found
        ]
        comparisons = compare(plan, columns | references, run.primary, alpha, seed)
        ordinary = [cell for cell in run.cells if cell[1] not in (PROBE, *RUNGS)]
        realism = realism_of(run, ordinary) if ordinary else []
    accounts = [run.accounts[cell] for cell in run.cells]
    return Fidelity(
        finished=not any(account.pending or account.unjudged for account in accounts),
        alpha=alpha,
        baselines=[name for name, _ in names],
        cells=cells,
        comparisons=comparisons,
        ladders=[_ladder(name, comparisons) for name in climbing],
        realism=realism,
        accounts=accounts,
    )


def _references(run: Collected) -> dict[tuple[CellKey, str], Floats]:
    stored = Baselines.model_validate_json(run.context.reader.get(BASELINES) or "{}")
    columns = {}
    for name, scores in stored.scores.items():
        label = f"{name} (baseline)" if name in run.conditions else name
        table = np.array([scores.get(user, (np.nan, np.nan)) for user in run.users])
        for metric, column in zip(PROBE_METRICS, table.T, strict=True):
            columns[(label, PROBE), metric] = column
    return columns


def _ladder(condition: str, comparisons: list[Comparison]) -> Ladder:
    *steps, control = (t for t in comparisons if (t.between, t.within) == ("crs", condition))
    return Ladder(
        condition,
        all(step.sign > 0 and step.delta for step in steps) if all(s.n for s in steps) else None,
        sum(step.significant and step.sign > 0 for step in steps),
        (control.significant and control.sign > 0) if control.n else None,
    )
