"""What a run of profile discovering found, in plain sentences."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from siminter.discovery.records import Arm
from siminter.evaluation.results import Comparison
from siminter.report.discovery_plots import TITLES
from siminter.report.discovery_results import Scores, key
from siminter.report.findings import gap
from siminter.report.tables import number
from siminter.report.words import count, listing

VARIANTS = ("cbf", "cbf_obf", "cf", "cf_prime", "cft")
Tests = Mapping[frozenset[str], Comparison]  # by the definitions of the two sides


def noun(metric: str) -> str:
    return TITLES[metric] if metric == "f_measure" else TITLES[metric].lower()


def findings(scores: Scores) -> Iterator[str]:
    for metric in scores.rules.primary:
        if not (ranked := _ranked(scores, scores.design.arms, metric)):
            continue
        tests = {
            frozenset(arm.definition for arm in scores.sides(test)): test
            for test in scores.comparisons
            if test.metric == metric and test.p is not None
        }
        best = ranked[0]
        cell, recall = scores.cells[key(best), metric], scores.cells[key(best), "recall"]
        yield (
            f"The highest {noun(metric)} is {number(cell.mean)}, for {_name(scores, best)}, over "
            f"{count(cell.n, 'user')}. Its recall is {number(recall.mean)}."
        )
        for second in _ranked(scores, scores.points[best.condition], metric)[1:2]:
            if test := tests.get(frozenset((best.definition, second.definition))):
                yield _gap(scores, test)
        if metric == "precision":
            yield from _papers_claim(scores, tests)
        for test in [test for test in scores.forgetting() if test in tests.values()][:1]:
            yield _gap(scores, test)


def _ranked(scores: Scores, arms: Sequence[Arm], metric: str) -> list[Arm]:
    """Highest mean first. Of arms that are the same simulation, the first stands for all."""
    distinct: dict[str, Arm] = {}
    for arm in arms:
        distinct.setdefault(arm.definition, arm)
    cells = [(scores.cells[key(arm), metric], arm) for arm in distinct.values()]
    return [arm for cell, arm in sorted(cells, key=lambda pair: -(pair[0].mean or 0)) if cell.n]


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
        ranked = _ranked(scores, [arm for arm in arms if arm.type in VARIANTS], "precision")
        if len(ranked) > 1 and any(arm.type == "cft" for arm in ranked):
            first, *rest = ranked
            leaders[first.type] += 1
            found = [tests.get(frozenset((first.definition, arm.definition))) for arm in rest]
            # Users with no value differ, so a mean can lead while its paired difference does not.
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
