"""Each task's measures, the headline first, from its cases and the verdicts on them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from statistics import fmean, median
from typing import Any, NamedTuple

from siminter.core.interview import Audit
from siminter.core.titles import parse_title, title_key, words
from siminter.core.verdicts import Acceptance, Mentions
from siminter.data.labels.cases import Case, Label, Stances, Trial
from siminter.evaluation.calibration.scores import (
    ALPHA,
    Mark,
    Score,
    balanced_accuracy,
    correlation,
    f1,
    share,
)
from siminter.evaluation.statistics import estimates


class Judged(NamedTuple):
    case: Case
    verdict: Any


def mentions(judged: Sequence[Judged], trial: Trial) -> list[Score]:
    """Without its year, a title cannot always be told from a remake, so titles come first."""

    def by(measure: str, key: Callable[[str | None, str], str]) -> Score:
        model: list[Mark] = []
        linker: list[Mark] = []
        for case, verdict in judged:
            true = {key(label.subject, label.value) for label in case.labels}
            found = {key(mention.item, mention.title) for mention in verdict.mentions}
            linked = {key(id, trial.names[id]) for turn in case.turns for id in turn.items}
            model += [Mark(case.group, one in true & found) for one in true | found]
            linker += [Mark(case.group, one in true & linked) for one in true | linked]
        return replace(f1(measure, model), baseline=f1(measure, linker).value)

    return [
        by("F1", lambda _, name: title_key(parse_title(name)[0])),
        by("F1 of catalog items", lambda id, name: id or name),
    ]


def ratings(judged: Sequence[Judged], _: Trial) -> list[Score]:
    def answer(verdict: Mentions, label: Label) -> str | None:
        rating = next((m.rating for m in verdict.mentions if m.item == label.subject), None)
        return None if rating in (None, 3) else "liked" if rating in (4, 5) else "disliked"

    strict, *rest = _classified(judged, ("liked", "disliked"), answer)
    return [*rest, strict]


def stance(judged: Sequence[Judged], _: Trial) -> list[Score]:
    def answer(verdict: Stances, label: Label) -> str | None:
        # "Seen" contradicts "unseen", but says nothing of a like or a dislike.
        silent = ("none",) if label.value == "unseen" else ("none", "seen")
        claims = [c.value for c in verdict.claims if c.subject == label.subject]
        return next((claim for claim in reversed(claims) if claim not in silent), None)

    strict, *rest = _classified(judged, ("liked", "disliked", "unseen"), answer)
    return [*rest, strict]


def acceptance(judged: Sequence[Judged], _: Trial) -> list[Score]:
    def answer(verdict: Acceptance, label: Label) -> str | None:
        outcomes = (r.outcome for r in verdict.reactions if r.item == label.subject)
        return next((outcome for outcome in outcomes if outcome != "neutral"), None)

    sided = [one for one in judged if one.case.labels[0].value != "neutral"]
    # A judge that always takes a side gains on the headline, and inflates both rates in a study.
    left = (
        Mark(case.group, answer(verdict, label) is None)
        for case, verdict in judged
        for label in case.labels
        if label.value == "neutral"
    )
    return [*_classified(sided, ("accepted", "rejected"), answer), share("recall of neutral", left)]


def _classified(
    judged: Sequence[Judged], classes: Sequence[str], answer: Callable[[Any, Label], str | None]
) -> list[Score]:
    """With silence as a miss, with silence left out, how often it answers, and each recall."""
    answers = [
        (case.group, label.value, answer(verdict, label))
        for case, verdict in judged
        for label in case.labels
    ]
    marks = [Mark(group, given == true, true) for group, true, given in answers]
    answered = [mark for mark, (*_, given) in zip(marks, answers, strict=True) if given]
    return [
        balanced_accuracy("balanced accuracy", marks, classes),
        balanced_accuracy("balanced accuracy if answered", answered, classes),
        share("share answered", (Mark(group, bool(given)) for group, _, given in answers)),
        *_recalls(marks, classes),
    ]


def _recalls(marks: Sequence[Mark], classes: Iterable[str]) -> Iterator[Score]:
    for name in classes:
        yield share(f"recall of {name}", (mark for mark in marks if mark.kind == name))


def aspects(judged: Sequence[Judged], _: Trial) -> list[Score]:
    terms: list[Mark] = []
    every_word: list[Mark] = []
    sentiments = []
    for case, verdict in judged:
        given = {aspect.aspect: aspect.sentiment for aspect in verdict.aspects}
        pairs = list(_paired(case.labels, given))
        terms += _found(case, pairs)
        every_word += _found(case, _paired(case.labels, dict.fromkeys(words(case.turns[0].text))))
        sentiments += [
            Mark(case.group, given[name] == label.value, label.value)
            for label, name in pairs
            if label and name is not None
        ]
    classes = ("positive", "neutral", "negative")
    return [
        replace(f1("F1", terms), baseline=f1("F1", every_word).value),
        balanced_accuracy("balanced accuracy of sentiment", sentiments, classes),
    ]


Pair = tuple[Label | None, str | None]


def _paired(labels: Sequence[Label], names: Iterable[str]) -> Iterator[Pair]:
    """One name to a term: the same words first, then one's last word among the other's."""

    def stems(text: str) -> list[str]:
        return [word.removesuffix("s") for word in words(text)] or [text]

    tests: tuple[Callable[[list[str], list[str]], bool], ...] = (
        lambda a, b: a == b,
        lambda a, b: a[-1] in b or b[-1] in a,
    )
    terms, free = list(dict.fromkeys(labels)), list(names)
    for alike in tests:
        for term in tuple(terms):
            name = next((name for name in free if alike(stems(term.subject), stems(name))), None)
            if name is not None:
                terms.remove(term)
                free.remove(name)
                yield term, name
    yield from ((term, None) for term in terms)
    yield from ((None, name) for name in free)


def _found(case: Case, pairs: Iterable[Pair]) -> Iterator[Mark]:
    """A neutral term often carries no opinion, so the judge may name it or not."""
    for label, name in pairs:
        if not label or label.value != "neutral":
            yield Mark(case.group, label is not None and name is not None)


def satisfaction(judged: Sequence[Judged], _: Trial) -> list[Score]:
    true = [float(case.labels[0].value) for case, _ in judged]
    given = [float(verdict.satisfaction) for _, verdict in judged]
    (error,) = estimates([[abs(a - b) for a, b in zip(true, given, strict=True)]], ALPHA)
    middle = median(true) if true else 0
    constant = fmean(abs(grade - middle) for grade in true) if true else None
    return [
        correlation("correlation", true, given),
        Score("mean absolute error", *error, constant, "" if true else "nothing to count"),
    ]


def unsupported(judged: Sequence[Judged], _: Trial) -> list[Score]:
    marks = []
    for case, audit in judged:
        flagged = any(flag.severity != "low" and flag.kind != "structure" for flag in audit.flags)
        true = case.labels[0].value
        marks.append(Mark(case.group, flagged == (true == "unsupported"), true))
    classes = ("unsupported", "supported")
    return [balanced_accuracy("balanced accuracy", marks, classes), *_recalls(marks, classes)]


def auditor(judged: Sequence[Judged], _: Trial) -> list[Score]:
    gone = [
        Mark(case.group, _gone(audit, int(turn.subject)), turn.value)
        for case, audit in judged
        for turn in case.labels
    ]
    clean = [mark for mark in gone if mark.kind == "clean"]
    planted = [mark for mark in gone if mark.kind != "clean"]
    right = [Mark(mark.group, not mark.hit, "clean") for mark in clean]
    right += [Mark(mark.group, mark.hit, "planted") for mark in planted]
    return [
        balanced_accuracy("balanced accuracy", right, ("planted", "clean")),
        share("planted caught", planted),
        share("clean dropped", clean),
        *_recalls(planted, sorted({mark.kind for mark in planted})),
    ]


def _gone(audit: Audit, turn: int) -> bool:
    return audit.verdict == "REGENERATE" or turn in audit.dropped


class Scorer(NamedTuple):
    scores: Callable[[Sequence[Judged], Trial], list[Score]]
    about: str
    headline: int = 1  # how many of the scores belong in the main table


SCORERS = {
    "mentions": Scorer(
        mentions,
        "The titles that ReDial's workers tagged, written with their years. The baseline is the "
        "linker alone. A title that they did not tag counts against both.",
    ),
    "plain_mentions": Scorer(
        mentions,
        "The same titles, with years and capitals removed. The baseline is the linker alone.",
    ),
    "ratings": Scorer(
        ratings,
        "Ratings of 4 and 5 against 1 and 2, by the seeker's own form. The form often says more "
        "than the chat, so the headline leaves out titles that the judge does not rate or rates 3.",
        headline=2,
    ),
    "stance": Scorer(
        stance,
        "The audits' question on each title that the seeker names: liked, disliked or unseen, by "
        "their own form. The headline leaves out titles on which it finds no claim.",
        headline=2,
    ),
    "acceptance": Scorer(
        acceptance,
        "Accept against reject, on replies to one suggestion. Neutral counts as a miss.",
    ),
    "aspects": Scorer(
        aspects,
        "The terms on which a restaurant review gives an opinion. The baseline names every word.",
    ),
    "satisfaction": Scorer(
        satisfaction,
        "Against the raters' mean, from 1 to 5. The error's baseline is the best constant.",
    ),
    "unsupported": Scorer(
        unsupported,
        "Whether the auditor flags a reply that its evidence does not support. These replies are "
        "about facts and not tastes. With `questions: singly`, the auditor checks titles alone.",
    ),
    "auditor": Scorer(
        auditor,
        "Interviews that code writes from real seekers' forms, with one false answer in five. "
        "They are plainer than a model's, so expect less on real interviews.",
        headline=3,
    ),
}
