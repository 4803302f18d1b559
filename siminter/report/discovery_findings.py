"""What a run of profile discovering found, in plain sentences."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from siminter.discovery.population import Mask
from siminter.discovery.records import Arm
from siminter.evaluation.results import Comparison
from siminter.report.discovery_plots import TITLES
from siminter.report.discovery_results import Scores, key
from siminter.report.findings import gap
from siminter.report.tables import number
from siminter.report.words import count, listing

VARIANTS = ("cbf", "cbf_obf", "cf", "cf_prime", "cft")
NEARLY_ALL = 0.95
Tests = Mapping[frozenset[str], Comparison]  # by the definitions of the two sides


def noun(metric: str) -> str:
    return TITLES[metric] if metric == "f_measure" else TITLES[metric].lower()


def findings(scores: Scores) -> Iterator[str]:
    for metric in scores.rules.primary:
        yield from _partial(scores, metric)
        ranked, users = _ranked(scores, scores.design.arms, metric)
        if not ranked:
            continue
        tests = {
            frozenset(arm.definition for arm in scores.sides(test)): test
            for test in scores.comparisons
            if test.metric == metric and test.p is not None
        }
        best = ranked[0]
        mean, recall = scores.columns[key(best), metric][users], scores.cells[key(best), "recall"]
        yield (
            f"Over the {count(len(mean), 'user')} with a value in every simulation, the highest "
            f"{noun(metric)} is {number(float(mean.mean()))}, for {_name(scores, best)}. Its "
            f"recall over all users is {number(recall.mean)}."
        )
        for second in _ranked(scores, scores.points[best.condition], metric, users)[0][1:2]:
            if test := tests.get(frozenset((best.definition, second.definition))):
                yield _gap(scores, test)
        if metric == "precision":
            yield from _papers_claim(scores, tests)
        for test in [test for test in scores.forgetting() if test in tests.values()][:1]:
            yield _gap(scores, test)


def _partial(scores: Scores, metric: str) -> Iterator[str]:
    fewest: dict[str, int] = {}
    for arm in scores.distinct:
        if 0 < (n := scores.cells[key(arm), metric].n) < NEARLY_ALL * len(scores.design.users):
            fewest[arm.label] = min(n, fewest.get(arm.label, n))
    if fewest:
        some = listing(
            [f"`{label}` ({fewest[label]:,})" for label in sorted(fewest, key=fewest.__getitem__)]
        )
        yield (
            f"Not all {len(scores.design.users):,} users have a value for {noun(metric)} with "
            f"{some}. Means over different users do not compare, so go by the paired tests."
        )


def _ranked(
    scores: Scores, arms: Sequence[Arm], metric: str, users: Mask | None = None
) -> tuple[list[Arm], Mask]:
    """Highest mean first, over the same users: by default, those with a value in every arm.

    A recommender that serves only the easily pleased would otherwise come first.
    """
    distinct: dict[str, Arm] = {}
    for arm in arms:
        if scores.cells[key(arm), metric].n:
            distinct.setdefault(arm.definition, arm)
    columns = {name: scores.columns[key(arm), metric] for name, arm in distinct.items()}
    if users is None:
        users = np.asarray(np.isfinite([*columns.values()]).all(axis=0))
    if not distinct or not users.any():
        return [], users
    return sorted(distinct.values(), key=lambda arm: -columns[arm.definition][users].mean()), users


def _name(scores: Scores, arm: Arm) -> str:
    return f"`{arm.label}` at `{arm.condition}`" if scores.where(arm) else f"`{arm.label}`"


def _gap(scores: Scores, test: Comparison) -> str:
    if test.between == "crs":  # the sentence for two conditions starts "With ...", which fits here
        point = max(map(scores.where, scores.sides(test)))
        test = replace(test, between="conditions", within=point or scores.manifest.data.name)
    return gap(test, noun(test.metric), scores.rules.alpha)


def _papers_claim(scores: Scores, tests: Tests) -> Iterator[str]:
    leaders, clear = Counter[str](), 0
    for arms in scores.points.values():
        ranked, _ = _ranked(scores, [arm for arm in arms if arm.type in VARIANTS], "precision")
        if len(ranked) > 1 and any(arm.type == "cft" for arm in ranked):
            first, *rest = ranked
            leaders[first.type] += 1
            found = [tests.get(frozenset((first.definition, arm.definition))) for arm in rest]
            clear += first.type == "cft" and all(
                test
                and test.significant
                and scores.sides(test)[test.sign < 0].definition == first.definition
                for test in found
            )
    if leaders:
        others = [f"`{name}` at {n}" for name, n in leaders.most_common() if name != "cft"]
        yield (
            f"The paper found CFT the most precise variant. Here it leads at {leaders['cft']} of "
            f"{count(leaders.total(), 'grid point')} where it differs from CBF, and is "
            f"significantly ahead of every other variant at {clear}."
            + (f" Other leaders: {listing(others)}." if others else "")
        )
