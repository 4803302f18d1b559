"""The report's opening: what the run found, in plain sentences. Labels stand in `backticks`."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from siminter.evaluation.results import Comparison, Results, Standing
from siminter.evaluation.track import Measure
from siminter.report.tables import number
from siminter.report.words import count, level, listing, noun

SPELT_OUT = 3  # more findings of one kind than this are summed up


def findings(results: Results, asked: Sequence[str]) -> list[str]:
    """`asked` are the study's primary metrics, some of which its judges may not give."""
    if not any(account.completed for account in results.accounts):
        nothing = "No conversation has completed, so there is nothing to compare."
        return [nothing, *_failures(results)]
    measures = {measure.name: measure for measure in results.metrics}
    primary = [measures[name] for name in results.primary]
    if results.leaderboard:
        primary.sort(key=lambda measure: not measure.better)  # which CRS is best comes first
    found = [" ".join(part) for measure in primary for part in _primary(results, measure)]
    if absent := [name for name in asked if name not in measures]:
        found.append(f"Not measured, since no judge of this run gives it: {_labels(absent)}.")
    return [*filter(None, found), *_sensitivity(results), *_realism(results), *_failures(results)]


def _labels(labels: Iterable[str]) -> str:
    return listing([f"`{label}`" for label in labels])


def _span(values: Iterable[float], form: str = "") -> str:
    ordered = sorted(values)
    ends = (format(end, form) if form else number(end) for end in (ordered[0], ordered[-1]))
    return " to ".join(dict.fromkeys(ends))


def _primary(results: Results, measure: Measure) -> list[list[str]]:
    """Up to two findings, one between CRSs and one between conditions, as lists of sentences."""
    name = noun(measure)
    cells = [cell for cell in results.cells if cell.metric == measure.name]
    measured = sorted((cell for cell in cells if cell.n), key=lambda cell: cell.mean or 0)
    if not measured:
        reasons = sum((Counter(cell.missing) for cell in cells), Counter[str]())
        return [[f"No user has a value for {name}: {reasons.most_common(1)[0][0]}."]]
    tests = [test for test in results.comparisons if test.metric == measure.name and test.n]
    if not tests:
        ends = " to ".join(
            f"{number(cell.mean)} for `{cell.condition}` with `{cell.crs}` "
            f"({count(cell.n, 'user')})"
            for cell in measured[:1] + measured[1:][-1:]
        )
        if len(measured) == 1:
            return [[f"The mean {name} is {ends}."]]
        return [[f"The mean {name} runs from {ends}. No user is in two cells, so none is paired."]]
    if len(tests) >= SPELT_OUT and not any(test.significant for test in tests):
        span = _span(cell.mean or 0 for cell in measured)
        return [[_unresolved(name, tests), f"The cells' means are {span}."]]
    of_crs = [test for test in tests if test.between == "crs"]
    of_conditions = [test for test in tests if test.between == "conditions"]
    ranked = measure.better and len({crs for test in of_crs for crs in (test.a, test.b)}) > 2
    crs = [*(_leaders(results, measure, of_crs) if ranked else _gaps(results, name, of_crs))]
    crs += _stability(results, measure)
    conditions = [*_gaps(results, name, of_conditions), *_matched(results, of_conditions)]
    return [crs, conditions] if measure.better else [conditions, crs]


def gap(test: Comparison, name: str, alpha: float) -> str:
    """One comparison of at least one user, with the larger side first."""
    sides = [(f"`{test.a}`", test.mean_a, test.wins), (f"`{test.b}`", test.mean_b, test.losses)]
    (top, high, wins), (bottom, low, _) = sides[:: test.sign]
    where = (
        f"With `{test.within}`" if test.between == "conditions" else f"For `{test.within}` users"
    )
    if test.p_holm is None:
        return (
            f"{where}, {name} is {number(high)} for {top} and {number(low)} for {bottom}, "
            "from one user, which is too few to test."
        )
    if test.ties == test.n:
        return f"{where}, {top} and {bottom} have the same {name} for all {test.n:,} users."
    ends = sorted(test.sign * (end or 0) for end in (test.low, test.high))
    evidence = [
        f"difference {number(abs(test.delta or 0))}",
        f"{level(alpha)} interval {number(ends[0])} to {number(ends[1])}",
        *([f"dz {abs(test.dz):.2f}"] if test.dz is not None else []),
        "Holm p < 0.001" if test.p_holm < 0.001 else f"Holm p = {test.p_holm:.3f}",
    ]
    figures = f"{number(high)} against {number(low)}"
    if test.significant:
        return (
            f"{where}, {name} is higher for {top} than for {bottom}: {figures}, and higher for "
            f"{wins:,} of {test.n:,} users ({', '.join(evidence)})."
        )
    # The interval is not corrected, so it can leave out zero although the test finds no gap.
    caveat = ", once the number of tests is allowed for" if test.p and test.p < alpha else ""
    return (
        f"{where}, {top} and {bottom} cannot be told apart on {name}{caveat}: {figures} over "
        f"{test.n:,} users ({', '.join(evidence)}).{_need(test, 'A gap of this size')}"
    )


def _need(test: Comparison, subject: str) -> str:
    if not test.users_needed or test.users_needed > 100 * max(test.n, 100):
        return ""
    return f" {subject} would take about {test.users_needed:,} users to resolve."


def _unresolved(name: str, tests: Sequence[Comparison]) -> str:
    if all(test.p is None for test in tests):
        return f"One user is too few to test the gaps in {name}."
    nearest = min(tests, key=lambda test: test.users_needed or math.inf)
    need = _need(nearest, f"The clearest, between `{nearest.a}` and `{nearest.b}`,")
    return f"None of the {len(tests):,} gaps in {name} is significant.{need}"


def _gaps(results: Results, name: str, tests: Sequence[Comparison]) -> Iterator[str]:
    if len(tests) < SPELT_OUT:
        yield from (gap(test, name, results.alpha) for test in tests)
        return
    between_crs = tests[0].between == "crs"
    kind, across = ("CRSs", "condition") if between_crs else ("conditions", "CRS")
    real = [test for test in tests if test.significant]
    if not real:
        yield _unresolved(f"{name} between {kind}", tests)
    elif len({(test.a, test.b) for test in tests}) > SPELT_OUT:
        verb = "is" if len(real) == 1 else "are"
        yield f"Of {len(tests):,} gaps in {name} between {kind}, {len(real):,} {verb} significant."
        widest = gap(max(real, key=lambda test: abs(test.delta or 0)), name, results.alpha)
        yield f"The widest: {widest[0].lower()}{widest[1:]}"
    else:
        ahead = defaultdict(list)
        for test in real:
            ahead[(test.a, test.b)[:: test.sign]].append(test)
        for (top, bottom), won in ahead.items():
            tried = sum({test.a, test.b} == {top, bottom} for test in tests)
            yield (
                f"The {name} is significantly higher for `{top}` than for `{bottom}`, by "
                f"{_span(abs(test.delta or 0) for test in won)}, with {len(won)} of "
                f"{count(tried, across)} ({_labels(test.within for test in won)})."
            )


def _leaders(results: Results, measure: Measure, tests: Sequence[Comparison]) -> Iterator[str]:
    best = f"{'highest' if measure.better == 'higher' else 'lowest'} {noun(measure)}"
    means = {(c.condition, c.crs): c.mean for c in results.cells if c.metric == measure.name}
    boards: dict[str, list[Standing]] = defaultdict(list)
    for standing in results.leaderboard:
        if standing.metric == measure.name and standing.rank:
            boards[standing.condition].append(standing)
    if len(boards) > SPELT_OUT:
        leads = Counter(one.crs for board in boards.values() for one in board if one.rank == 1)
        leaders = [f"`{crs}` under {count(n, 'condition')}" for crs, n in leads.most_common()]
        clear = sum(board[0].worst_rank == 1 for board in boards.values())
        yield (
            f"The CRS with the {best} is {listing(leaders)}. The leader is significantly ahead of "
            f"every other CRS under {clear or 'none'} of the {len(boards)} conditions."
        )
        return
    for condition, (leader, *rest) in boards.items():
        top = number(means[condition, leader.crs])
        sign = 1 if measure.better == "higher" else -1
        own = [round(sign * (means[condition, one.crs] or 0), 12) for one in (leader, *rest)]
        if own[0] < max(own):
            top += " over its own users; each two CRSs are compared on the users whom they share"
        if tied := [other.crs for other in rest if other.rank == 1]:
            leaders = [leader.crs, *tied]
            yield f"For `{condition}` users, {_labels(leaders)} share the {best} ({top})."
            continue
        text = f"For `{condition}` users, `{leader.crs}` has the {best} ({top})"
        if close := [other.crs for other in rest if other.crs not in leader.beats]:
            beaten = f", significantly ahead of {_labels(leader.beats)}" if leader.beats else ""
            pair = (condition, {leader.crs, close[0]})
            nearest = (test for test in tests if (test.within, {test.a, test.b}) == pair)
            need = "".join(_need(test, f"Its gap to `{close[0]}`") for test in nearest)
            yield f"{text}{beaten}, but no test sets it ahead of {_labels(close)}.{need}"
        elif rest:
            rivals = [f"`{each.crs}` ({number(means[condition, each.crs])})" for each in rest]
            yield f"{text}, significantly ahead of {listing(rivals)}."


def _stability(results: Results, measure: Measure) -> Iterator[str]:
    pairs = [pair for pair in results.stability if pair.metric == measure.name]
    taus = [pair.tau for pair in pairs if pair.tau is not None]
    if pair := next((pair for pair in pairs if pair.reversals), None):
        top, bottom = pair.reversals[0]
        yield (
            f"The ranking depends on the simulator: `{top}` is significantly ahead of `{bottom}` "
            f"for `{pair.a}` users, and significantly behind for `{pair.b}` users."
        )
    elif taus and min(taus) == 1 and len(taus) == len(pairs):
        yield "The order is the same under every condition."
    elif taus:
        yield (
            f"The order differs between conditions (Kendall's tau {_span(taus, '.2f')}), but no "
            "significant gap is reversed."
        )


def _matched(results: Results, tests: Sequence[Comparison]) -> Iterator[str]:
    """A wordier condition wins on entropy by default, so say what is left at a fixed count."""
    raw = {(f"{t.metric}_matched", t.within, t.a, t.b): t for t in tests if t.significant}
    both = [
        (raw[key], fixed)
        for fixed in results.comparisons
        if (key := (fixed.metric, fixed.within, fixed.a, fixed.b)) in raw and fixed.p is not None
    ]
    kept = sum(fixed.significant and fixed.sign == test.sign for test, fixed in both)
    opening = "At a matched count, which takes away the effect of talking more,"
    if len(both) == 1:
        test, fixed = both[0]
        verdict = "still significant" if kept else "no longer significant"
        verdict = "significant the other way" if fixed.significant and not kept else verdict
        yield (
            f"{opening} the gap is {number(test.sign * (fixed.delta or 0))} over {fixed.n:,} "
            f"users, which is {verdict} (exploratory)."
        )
    elif both:
        yield f"{opening} {kept or 'none'} of {len(both)} such gaps stay significant (exploratory)."


def _sensitivity(results: Results) -> Iterator[str]:
    def conclusions(tests: Sequence[Comparison]) -> list[int]:
        return [test.significant * test.sign for test in tests if test.primary]

    rejected = any(account.audit_rejected for account in results.accounts)
    tested = any(test.primary and test.p is not None for test in results.comparisons)
    if results.sensitivity and rejected and tested:
        both = (conclusions(results.comparisons), conclusions(results.sensitivity.comparisons))
        changed = sum(a != b for a, b in zip(*both, strict=True))
        outcome = count(changed, "primary test") if changed else "no primary test"
        yield (
            f"{'Keeping' if results.audit_filter else 'Leaving out'} the conversations that the "
            f"audit rejected changes the outcome of {outcome}."
        )


def _realism(results: Results) -> Iterator[str]:
    words = [each for each in results.realism if each.metric == "words_per_turn" and each.n]
    means = {each.condition: each.mean or 0 for each in words}
    if (real := means.pop(None, None)) and means:
        order = sorted(means, key=means.__getitem__)
        ends = " to ".join(f"{means[who]:.1f} (`{who}`)" for who in order[:1] + order[1:][-1:])
        ends = ends if "to" in _span(means.values(), ".1f") else f"{means[order[0]]:.1f}"
        yield f"Users write {ends} words a turn, where the data set's seekers write {real:.1f}."


def _failures(results: Results) -> Iterator[str]:
    accounts = results.accounts
    if causes := sum((each.failures for each in accounts), Counter[str]()):
        planned = count(sum(each.planned for each in accounts), "conversation")
        yield (
            f"{causes.total():,} of {planned} failed, most often with "
            f"`{causes.most_common(1)[0][0]}`. A failed conversation is counted and not scored."
        )
    alive = {each.crs for each in accounts if each.completed or each.pending}
    if alive and (dead := dict.fromkeys(each.crs for each in accounts if each.crs not in alive)):
        yield f"Every conversation with {_labels(dead)} failed, which leaves no score and no rank."
    if unread := sum(each.judge_failures.total() for each in accounts):
        yield (
            f"Judges failed to give {count(unread, 'verdict')}. Each such conversation is left out "
            "of that judge's metrics."
        )
