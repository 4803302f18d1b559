"""The report's opening: what the run found, in plain sentences."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from siminter.evaluation.results import Comparison, Results
from siminter.evaluation.track import Measure
from siminter.report.tables import P, number
from siminter.report.words import count, level, listing, noun

SPELT_OUT = 3  # more findings of one kind than this are summed up


def findings(results: Results, asked: Sequence[str]) -> list[str]:
    """`asked` are the study's primary metrics, some of which its judges may not give."""
    if not any(account.completed for account in results.accounts):
        return [
            "No conversation has completed, so there is nothing to compare.",
            *_failures(results),
        ]
    measures = {measure.name: measure for measure in results.metrics}
    sentences = [text for name in results.primary for text in _primary(results, measures[name])]
    if absent := [name for name in asked if name not in measures]:
        sentences.append(f"Not measured, since nothing in this run gives it: {listing(absent)}.")
    return [*sentences, *_sensitivity(results), *_realism(results), *_failures(results)]


def _primary(results: Results, measure: Measure) -> Iterator[str]:
    name = noun(measure)
    cells = [cell for cell in results.cells if cell.metric == measure.name]
    measured = sorted((cell for cell in cells if cell.n), key=lambda cell: cell.mean or 0)
    if not measured:
        reasons = sum((Counter(cell.missing) for cell in cells), Counter[str]())
        yield f"No user has a value for {name}: {reasons.most_common(1)[0][0]}."
        return
    tests = [test for test in results.comparisons if test.metric == measure.name and test.n]
    if not tests:
        ends = [
            f"{number(cell.mean)} for {cell.condition} with {cell.crs} ({count(cell.n, 'user')})"
            for cell in (measured[:1] + measured[1:][-1:])
        ]
        if len(ends) == 1:
            yield f"The mean {name} is {ends[0]}."
        else:
            yield f"The mean {name} runs from {' to '.join(ends)}. No user is in two cells to pair."
        return
    between_crs = [test for test in tests if test.between == "crs"]
    between_conditions = [test for test in tests if test.between == "conditions"]
    if measure.better and len({crs for test in between_crs for crs in (test.a, test.b)}) > 2:
        yield from _leaders(results, measure, between_crs)
    else:
        yield from _gaps(results, name, between_crs)
    yield from _stability(results, measure)
    yield from _gaps(results, name, between_conditions)
    yield from _matched(results, measure, between_conditions)


def _setting(test: Comparison) -> str:
    return f"with {test.within}" if test.between == "conditions" else f"for {test.within} users"


def _evidence(test: Comparison, alpha: float) -> str:
    """With the larger side first."""
    sign = -1 if (test.delta or 0) < 0 else 1
    low, high = sorted(sign * (end or 0) for end in (test.low, test.high))
    parts = [f"difference {number(abs(test.delta or 0))}"]
    parts.append(f"{level(alpha)} interval {number(low)} to {number(high)}")
    parts += [f"dz {abs(test.dz):.2f}"] if test.dz is not None else []
    p = number(P(test.p_holm or 0))
    return ", ".join([*parts, f"Holm p {p.replace('<', '< ') if '<' in p else f'= {p}'}"])


def _need(test: Comparison) -> str:
    if not test.users_needed or test.users_needed > 100 * max(test.n, 100):
        return ""
    return f" A gap of this size would take about {test.users_needed:,} users to resolve."


def _gap(test: Comparison, name: str, alpha: float) -> str:
    sides = [(test.a, test.mean_a, test.wins), (test.b, test.mean_b, test.losses)]
    (top, high, wins), (bottom, low, _) = sides[:: -1 if (test.delta or 0) < 0 else 1]
    where = _setting(test)
    where = where[0].upper() + where[1:]
    if test.p_holm is None:
        return (
            f"{where}, {name} is {number(high)} for {top} and {number(low)} for {bottom}. "
            "That is one user, which is too few to test."
        )
    if test.ties == test.n:
        return f"{where}, {top} and {bottom} have the same {name} for all {test.n:,} users."
    figures = f"{number(high)} against {number(low)}"
    if test.significant:
        return (
            f"{where}, {name} is higher for {top} than for {bottom}: {figures}, and higher for "
            f"{wins:,} of {test.n:,} users ({_evidence(test, alpha)})."
        )
    return (
        f"{where}, {top} and {bottom} cannot be told apart on {name}: {figures} over "
        f"{test.n:,} users ({_evidence(test, alpha)}).{_need(test)}"
    )


def _gaps(results: Results, name: str, tests: Sequence[Comparison]) -> Iterator[str]:
    if len(tests) <= 2:
        yield from (_gap(test, name, results.alpha) for test in tests)
        return
    kind, across = (
        ("conditions", "CRS") if tests[0].between == "conditions" else ("CRSs", "condition")
    )
    real = [test for test in tests if test.significant]
    if not real:
        yield f"None of the {len(tests):,} gaps in {name} between {kind} is significant."
        return
    pairs = {(test.a, test.b) for test in tests}
    if len(pairs) > SPELT_OUT:
        widest = _gap(max(real, key=lambda test: abs(test.delta or 0)), name, results.alpha)
        yield (
            f"Of {len(tests):,} gaps in {name} between {kind}, {len(real):,} "
            f"{'is' if len(real) == 1 else 'are'} significant. This is the widest. {widest}"
        )
        return
    ahead = defaultdict(list)
    for test in real:
        ahead[(test.a, test.b)[:: 1 if (test.delta or 0) > 0 else -1]].append(test)
    for (top, bottom), won in ahead.items():
        tried = sum({test.a, test.b} == {top, bottom} for test in tests)
        gaps = sorted(abs(test.delta or 0) for test in won)
        span = " to ".join(dict.fromkeys(map(number, (gaps[0], gaps[-1]))))
        yield (
            f"The {name} is significantly higher for {top} than for {bottom}, by {span}, with "
            f"{len(won)} of {count(tried, across)} ({listing([test.within for test in won])})."
        )


def _leaders(results: Results, measure: Measure, tests: Sequence[Comparison]) -> Iterator[str]:
    name, best = noun(measure), "highest" if measure.better == "higher" else "lowest"
    means = {(c.condition, c.crs): c.mean for c in results.cells if c.metric == measure.name}
    boards = defaultdict(list)
    for standing in results.leaderboard:
        if standing.metric == measure.name and standing.rank:
            boards[standing.condition].append(standing)
    if len(boards) > SPELT_OUT:
        leads = Counter(one.crs for board in boards.values() for one in board if one.rank == 1)
        clear = sum(board[0].worst_rank == 1 for board in boards.values())
        leaders = listing(
            [f"{crs} under {count(n, 'condition')}" for crs, n in leads.most_common()]
        )
        yield (
            f"The CRS with the {best} {name} is {leaders}. The leader is significantly ahead of "
            f"every other CRS under {clear} of {len(boards)} conditions."
        )
        return
    for condition, (leader, *rest) in boards.items():
        text = (
            f"For {condition} users, {leader.crs} has the {best} {name} "
            f"({number(means[condition, leader.crs])})"
        )
        close = [other.crs for other in rest if other.crs not in leader.beats]
        if not close:
            rivals = listing(
                [f"{each.crs} ({number(means[condition, each.crs])})" for each in rest]
            )
            yield f"{text}, significantly ahead of {rivals}." if rest else f"{text}."
            continue
        pair = (condition, {leader.crs, close[0]})
        need = "".join(_need(test) for test in tests if (test.within, {test.a, test.b}) == pair)
        beaten = f" It is significantly ahead of {listing(leader.beats)}." if leader.beats else ""
        need = need.replace("A gap of this size", f"Its gap to {close[0]}")
        yield f"{text}, but no test sets it ahead of {listing(close)}.{need}{beaten}"


def _stability(results: Results, measure: Measure) -> Iterator[str]:
    pairs = [pair for pair in results.stability if pair.metric == measure.name]
    taus = sorted(pair.tau for pair in pairs if pair.tau is not None)
    if reversed_in := [pair for pair in pairs if pair.reversals]:
        pair = reversed_in[0]
        top, bottom = pair.reversals[0]
        yield (
            f"The ranking depends on the simulator: on {noun(measure)}, {top} is significantly "
            f"ahead of {bottom} for {pair.a} users, and significantly behind for {pair.b} users."
        )
    elif taus and taus[0] == 1 and len(taus) == len(pairs):
        yield f"Every condition puts the CRSs in the same order of {noun(measure)}."
    elif taus:
        span = " to ".join(dict.fromkeys(f"{tau:.2f}" for tau in (taus[0], taus[-1])))
        yield (
            f"The CRSs' order of {noun(measure)} differs between conditions (Kendall's tau "
            f"{span}), but no significant gap is reversed."
        )


def _matched(results: Results, measure: Measure, tests: Sequence[Comparison]) -> Iterator[str]:
    """A wordier condition wins on entropy by default, so say what is left at a fixed count."""
    matched = {
        (test.within, test.a, test.b): test
        for test in results.comparisons
        if test.metric == f"{measure.name}_matched" and test.between == "conditions"
    }
    both = [(t, matched.get((t.within, t.a, t.b))) for t in tests if t.significant]
    tested = [(raw, fixed) for raw, fixed in both if fixed and fixed.p_holm is not None]
    if tested:
        kept = sum(f.significant and (f.delta or 0) * (raw.delta or 0) > 0 for raw, f in tested)
        opening = "At a matched count, which takes away the effect of talking more, "
        if len(tested) == 1:
            raw, fixed = tested[0]
            left = (fixed.delta or 0) * (1 if (raw.delta or 0) > 0 else -1)
            verdict = "remains" if kept else "no longer holds"
            yield f"{opening}the gap {verdict} ({number(left)}, over {count(fixed.n, 'user')}; exploratory)."
        else:
            yield f"{opening}{kept} of those {len(tested)} gaps remain (exploratory)."


def _sensitivity(results: Results) -> Iterator[str]:
    if not results.sensitivity or not any(each.audit_rejected for each in results.accounts):
        return

    def conclusions(tests: Sequence[Comparison]) -> list[int]:
        return [t.significant * (1 if (t.delta or 0) > 0 else -1) for t in tests if t.primary]

    ours, other = conclusions(results.comparisons), conclusions(results.sensitivity.comparisons)
    if any(test.primary and test.p is not None for test in results.comparisons):
        changed = sum(a != b for a, b in zip(ours, other, strict=True))
        how = "Keeping" if results.audit_filter else "Leaving out"
        yield (
            f"{how} the conversations that the audit rejected changes the outcome of "
            f"{changed or 'none'} of the {count(len(ours), 'primary test')}."
        )


def _realism(results: Results) -> Iterator[str]:
    means = {(each.metric, each.condition): each.mean for each in results.realism if each.n}
    real = means.get(("words_per_turn", None))
    simulated = sorted(
        (mean or 0, condition)
        for (metric, condition), mean in means.items()
        if metric == "words_per_turn" and condition is not None
    )
    if real and simulated:
        ends = " to ".join(
            f"{mean:.1f} ({who})" for mean, who in simulated[:1] + simulated[1:][-1:]
        )
        yield f"Words per user turn are {ends}, where the data set's seekers write {real:.1f}."


def _failures(results: Results) -> Iterator[str]:
    accounts = results.accounts
    failed = sum(each.failed for each in accounts)
    causes = sum((each.failures for each in accounts), Counter[str]())
    if failed:
        planned, cause = sum(each.planned for each in accounts), causes.most_common(1)[0][0]
        yield (
            f"{failed:,} of {count(planned, 'conversation')} failed, most often with '{cause}'. "
            "A failed conversation is counted and not scored."
        )
    alive = {each.crs for each in accounts if each.completed or each.pending}
    if alive and (dead := [each.crs for each in accounts if each.crs not in alive]):
        yield f"Every conversation with {listing(list(dict.fromkeys(dead)))} failed: it has no rank."
    if unread := sum(each.judge_failures.total() for each in accounts):
        yield (
            f"Judges failed to give {count(unread, 'verdict')}. Each such conversation is left out "
            "of that judge's metrics."
        )
