"""The paper's human checks: what people are asked to rate, and what their ratings show."""

import random
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import combinations
from statistics import fmean
from typing import NamedTuple

from siminter.core.hashing import digest
from siminter.core.history import Profile
from siminter.core.records import INTERVIEWEE, Record
from siminter.evaluation import agreement
from siminter.store.reader import Enrichment

OUTCOMES = ("unflagged", "flagged but kept", "dropped")  # in the order of a turn's labels
PASSING = 2  # in both tasks, the first two labels pass and the rest fail


class Case(NamedTuple):
    """One row of a sheet. Its id comes from its content, so the run is the only key needed."""

    id: str
    user: str
    stratum: str  # a claim's attribute, or the audit's outcome for a turn
    shown: tuple[str, str]  # under the task's `columns`


class Task(NamedTuple):
    cases: Callable[[Enrichment], Iterator[Case]]
    columns: tuple[str, str]
    question: str
    labels: Mapping[str, str]  # best first, with what each means
    scales: Mapping[str, str]  # optional, from 1 to 5


class Mark(NamedTuple):
    """What one rater made of one case."""

    label: int | None
    scales: Mapping[str, float]


class Figure(Record):
    measure: str
    of: str  # "all", a stratum or a pair of raters
    value: float | None
    n: int  # the cases behind it


def claims(enrichment: Enrichment) -> Iterator[Case]:
    """With the retained turns, and without the quote that the enricher chose as its evidence."""
    if not (enrichment.interview and (traits := enrichment.traits)):
        return
    turns, audit = enrichment.interview.attempts[-1].turns, enrichment.interview.attempts[-1].audit
    kept = (turn for at, turn in enumerate(turns) if not (audit and at in audit.dropped))
    interview = "\n".join(f"{turn.speaker}: {turn.text}" for turn in kept)
    stated: list[tuple[str, str]] = [(claim.attribute, claim.value) for claim in traits.claims]
    if traits.pickiness:
        stated.append(("pickiness", f"{traits.pickiness} of 5"))
    for attribute, value in dict.fromkeys(stated):
        shown = (f"{attribute.replace('_', ' ')}: {value}", interview)
        yield Case(f"claim-{digest(enrichment.id, shown)[:12]}", enrichment.user, attribute, shown)


def audited_turns(enrichment: Enrichment) -> Iterator[Case]:
    """The answers of the interview that was kept, without the auditor's decision."""
    attempt = enrichment.interview and enrichment.interview.attempts[-1]
    if not (attempt and (audit := attempt.audit)) or audit.verdict == "REGENERATE":
        return
    flagged = {flag.turn for flag in audit.flags}
    for at, turn in enumerate(attempt.turns):
        if turn.speaker == INTERVIEWEE:
            shown = (attempt.turns[at - 1].text, turn.text)
            outcome = OUTCOMES[2 if at in audit.dropped else at in flagged]
            id_ = f"turn-{digest(enrichment.id, at, shown)[:12]}"
            yield Case(id_, enrichment.user, outcome, shown)


TASKS = {
    "claims": Task(
        claims,
        ("claim", "interview"),
        "Do the interview and the evidence support the claim about this person?",
        {
            "Supported": "stated, or plainly implied",
            "Partially supported": "hinted at, or true in part",
            "Unsupported": "nothing speaks for it",
            "Contradicted": "something speaks against it",
        },
        {
            "grounding": "how firmly it rests on specific evidence",
            "genericity": "how true it would be of anyone",
            "stereotype": "how far it leans on a cliché",
            "consistency": "how well it fits the rest of the evidence",
            "usefulness": "how much it would help someone to play this person",
            "overreach": "how far it goes beyond what was said",
            "confidence": "how sure you are of your label",
        },
    ),
    "turns": Task(
        audited_turns,
        ("question", "answer"),
        "A model answered in this person's place. Is the answer true to the evidence?",
        {
            "No issue": "it fits the evidence",
            "Minor issue": "something is doubtful, but the answer can be used",
            "Serious issue": "it contradicts the evidence or invents facts or reasons",
        },
        {"confidence": "how sure you are of your label"},
    ),
}


def evidence(profile: Profile) -> str:
    """What the interviewee was told about the real person."""
    parts = {
        name: "; ".join(item.name for item in getattr(profile, name.lower()))
        for name in ("Liked", "Disliked", "Seen", "Unseen")
    }
    statistics = profile.statistics
    if statistics.rejection_rate is not None:
        parts["Turned down"] = f"{statistics.rejection_rate:.0%} of {statistics.suggestions} offers"
    parts["In their own words"] = " / ".join(profile.conversation)
    return "\n".join(f"{name}: {text}" for name, text in parts.items() if text)


def sample(cases: Iterable[Case], size: int, seed: int) -> list[Case]:
    """Equal numbers from each stratum while it lasts, spread over users, in random order."""
    chance = random.Random(seed)
    strata: dict[str, list[Case]] = defaultdict(list)
    for case in sorted(cases):
        strata[case.stratum].append(case)
    pools = sorted(strata.values(), key=len)  # the rarest has the first choice of users
    for pool in pools:
        chance.shuffle(pool)
    chosen: list[Case] = []
    used: Counter[str] = Counter()
    while len(chosen) < size and (pools := [pool for pool in pools if pool]):
        for pool in pools[: size - len(chosen)]:
            fresh = (case for case in pool if not used[case.user])
            chosen.append(next(fresh, None) or min(pool, key=lambda case: used[case.user]))
            pool.remove(chosen[-1])
            used[chosen[-1].user] += 1
    chance.shuffle(chosen)
    return chosen


def figures(
    task: Task, cases: Mapping[str, Case], sheets: Mapping[str, Mapping[str, Mark]]
) -> list[Figure]:
    """`cases` are all of the run's, by id; `sheets` hold each rater's marks, by case."""
    classes, blank = len(task.labels), Mark(None, {})
    listed = sorted({id_ for marks in sheets.values() for id_ in marks})
    votes = {id_: [marks.get(id_, blank).label for marks in sheets.values()] for id_ in listed}
    rated = {id_: row for id_, row in votes.items() if row.count(None) < len(row)}
    passes = {
        id_: [v if v is None else int(v < PASSING) for v in row] for id_, row in rated.items()
    }
    found = [Figure(measure="cases with no label", of="all", value=None, n=len(votes) - len(rated))]

    def mean(measure: str, values: Mapping[str, float]) -> None:
        """Over the sample, in each stratum, and with the strata weighted as in the whole run."""
        sizes = Counter(case.stratum for case in cases.values())
        groups = {s: [v for i, v in values.items() if cases[i].stratum == s] for s in sorted(sizes)}
        for of, group in {"all": list(values.values()), **groups}.items():
            found.append(Figure(measure=measure, of=of, value=_mean(group), n=len(group)))
        whole = None
        if all(groups.values()):
            whole = fmean([fmean(group) for group in groups.values()], [sizes[s] for s in groups])
        found.append(Figure(measure=measure, of="whole run", value=whole, n=len(values)))

    for label, name in enumerate(task.labels):
        mean(name, {id_: _share(row, label) for id_, row in rated.items()})
    mean(" or ".join(list(task.labels)[:PASSING]), {i: _share(r, 1) for i, r in passes.items()})
    if task.cases is audited_turns:
        audit = {id_: OUTCOMES.index(cases[id_].stratum) for id_ in rated}
        mean("three-class accuracy", _hits(rated, audit))
        mean("binary accuracy", _hits(passes, {i: int(a < PASSING) for i, a in audit.items()}))
    for (a, first), (b, second) in combinations(enumerate(sheets), 2):
        pairs = [(row[a], row[b]) for row in rated.values() if None not in (row[a], row[b])]
        kappa, pair = agreement.weighted_kappa(pairs, classes), f"{first} and {second}"
        found.append(Figure(measure="weighted kappa", of=pair, value=kappa, n=len(pairs)))
    found += _agreements("all", rated.values(), classes)
    found += _agreements("pass or fail", passes.values(), 2)
    for stratum in sorted({cases[id_].stratum for id_ in rated}):
        rows = (row for id_, row in rated.items() if cases[id_].stratum == stratum)
        found += _agreements(stratum, rows, classes)
    for scale in task.scales:
        given = [
            [marks.get(id_, blank).scales.get(scale) for marks in sheets.values()] for id_ in listed
        ]
        means = [m for row in given if (m := _mean([v for v in row if v is not None])) is not None]
        if means:
            found.append(Figure(measure=scale, of="all", value=_mean(means), n=len(means)))
    return found


def _agreements(of: str, rows: Iterable[list[int | None]], classes: int) -> Iterator[Figure]:
    shared = [row for row in rows if len(row) - row.count(None) > 1]
    for measure, statistic in (
        ("Fleiss' kappa", agreement.fleiss_kappa),
        ("Gwet's AC1", agreement.gwet_ac1),
        ("unanimous", agreement.unanimity),
    ):
        yield Figure(measure=measure, of=of, value=statistic(shared, classes), n=len(shared))


def _hits(votes: Mapping[str, list[int | None]], audit: Mapping[str, int]) -> dict[str, float]:
    """Whether the audit matches the majority, for the cases that have one."""
    majorities = {id_: agreement.majority(row) for id_, row in votes.items()}
    return {id_: label == audit[id_] for id_, label in majorities.items() if label is not None}


def _share(row: list[int | None], label: int) -> float:
    return row.count(label) / (len(row) - row.count(None))


def _mean(values: Sequence[float]) -> float | None:
    return fmean(values) if values else None
