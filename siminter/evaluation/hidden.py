"""Measures of what was hidden from a simulated user: the probe's items, and CSHI's target."""

from collections.abc import Container, Iterator, Sequence
from statistics import fmean
from typing import NamedTuple

from siminter.core.records import USER, Conversation
from siminter.data.withheld import PROBE, target_of
from siminter.evaluation.context import Context
from siminter.evaluation.track import Measure, Reading, Tally, Track
from siminter.store.manifest import Manifest


class Answer(NamedTuple):
    liked: bool  # by the real person
    score: float
    accepted: bool


def probe_scores(splits: Sequence[Sequence[Answer]]) -> tuple[float, float]:
    """One user's AUC, with ties counted half, and balanced accuracy: means over their splits."""
    aucs, accuracies = [], []
    for answers in splits:
        sides = [[one for one in answers if one.liked is liked] for liked in (True, False)]
        pairs = [(a.score, b.score) for a in sides[0] for b in sides[1]]
        aucs.append(fmean((a > b) + (a == b) / 2 for a, b in pairs))
        accuracies.append(fmean(fmean(a.accepted == a.liked for a in side) for side in sides))
    return fmean(aucs), fmean(accuracies)


class Probe(Track):
    group = "Held-out probe"
    per_user = (
        Measure("probe_auc", "AUC", better="higher"),
        Measure("probe_balanced_accuracy", "Balanced accuracy", better="higher"),
    )

    def read(
        self, conversations: Sequence[Conversation], context: Context, tally: Tally
    ) -> Sequence[Reading]:
        if conversations[0].crs != PROBE:
            return ["this is no probe"] * len(self.per_user)
        likes = context.likes(conversations[0].user)
        stances = ([one for turn in each.turns for one in turn.stances] for each in conversations)
        return probe_scores(
            [[Answer(likes[s.item], s.score or 0, s.accepted) for s in split] for split in stances]
        )


class Leakage(Track):
    """The share of conversations in which a CSHI user names the target before anyone else has."""

    group = "CSHI"
    per_user = (Measure("title_leakage", "Target titles leaked", better="lower"),)

    def __init__(self, conditions: Container[str]) -> None:
        super().__init__()
        self._conditions = conditions

    def read(
        self, conversations: Sequence[Conversation], context: Context, tally: Tally
    ) -> Sequence[Reading]:
        first = conversations[0]
        history = (
            context.reader.history(first.user) if first.condition in self._conditions else None
        )
        if history is None:
            return ["this condition has no target"]
        leaks = 0
        for each in conversations:
            target = target_of(history, context.manifest.seed, each.opening)
            leaks += next((t.speaker for t in each.turns if target in t.items), None) == USER
        return [leaks / len(conversations)]


def own_tracks(manifest: Manifest) -> Iterator[Track]:
    if manifest.kind == "fidelity":
        yield Probe()
    elif targeted := {label for label, role in manifest.conditions.items() if role.type == "cshi"}:
        yield Leakage(targeted)
