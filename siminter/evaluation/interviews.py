"""What the interview audit did, and the traits that came of it."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from siminter.core.interview import Attribute
from siminter.core.records import INTERVIEWEE
from siminter.evaluation.track import words
from siminter.store.reader import Enrichment

TRAITS: tuple[Attribute, ...] = ("decision_style", "motivation", "novelty", "expertise")


@dataclass
class AuditSummary:
    """Verdicts and flags count every attempt. Turns count the last attempt of each interview."""

    interviews: int = 0
    pending: int = 0
    failures: Counter[str] = field(default_factory=Counter)
    verdicts: Counter[str] = field(default_factory=Counter)
    flags: Counter[str] = field(default_factory=Counter)
    severities: Counter[str] = field(default_factory=Counter)
    flags_unquoted: int = 0
    turns_audited: int = 0
    turns_dropped: int = 0
    claims_kept: int = 0
    claims_dropped: int = 0


@dataclass
class Interviews:
    audit: AuditSummary = field(default_factory=AuditSummary)
    aspects: dict[str, str] = field(default_factory=dict)  # by interview: its aspects' words
    traits: dict[str, dict[str, str]] = field(default_factory=dict)  # by user, from their first


def read_interviews(enrichments: Iterable[Enrichment]) -> Interviews:
    found = Interviews()
    summary = found.audit
    for enrichment in enrichments:
        attempts = enrichment.interview.attempts if enrichment.interview else ()
        summary.interviews += 1
        summary.pending += enrichment.status in ("pending", "running")
        if failure := enrichment.failure:
            summary.failures[f"{failure.owner}: {failure.reason}"] += 1
        for audit in filter(None, (attempt.audit for attempt in attempts)):
            summary.verdicts[audit.verdict] += 1
            summary.flags.update(flag.kind for flag in audit.flags)
            summary.severities.update(flag.severity for flag in audit.flags)
            summary.flags_unquoted += audit.unquoted
        if attempts and (last := attempts[-1].audit) and last.verdict != "REGENERATE":
            summary.turns_audited += sum(turn.speaker == INTERVIEWEE for turn in attempts[-1].turns)
            summary.turns_dropped += len(last.dropped)
        if traits := enrichment.traits:
            summary.claims_kept += len(traits.claims)
            summary.claims_dropped += len(traits.dropped)
            aspects = " ".join(traits.values("liked_aspect") + traits.values("disliked_aspect"))
            found.aspects[enrichment.id] = " ".join(words(aspects))
            first: dict[str, str] = {
                name: values[0] for name in TRAITS if (values := traits.values(name))
            }
            found.traits.setdefault(enrichment.user, first)
    return found
