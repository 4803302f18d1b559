"""Which tracks a run has, and which of a user's conversations each one reads."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import attrgetter

from siminter.core.records import Conversation
from siminter.evaluation.aspects import Aspects
from siminter.evaluation.fields import ConversationAudit, Notes, Plugin, Verdicts
from siminter.evaluation.hidden import own_tracks
from siminter.evaluation.items import ItemMentions, Ratings
from siminter.evaluation.judges import built_in, judges_of
from siminter.evaluation.language import Embeddings, Length, Variety
from siminter.evaluation.outcomes import Acceptance, Failures, Suggestions
from siminter.evaluation.results import CellKey
from siminter.evaluation.track import Measure, Track
from siminter.store.manifest import Manifest
from siminter.store.reader import Reader


def tracks_of(manifest: Manifest, plugins: Sequence[Measure] = ()) -> list[Track]:
    def each(kind: type[Track], title: str) -> list[Track]:
        return [kind(label, n > 0) for n, label in enumerate(judges_of(manifest, title))]

    own = {label: judge.output for label, judge in manifest.judges.items() if not built_in(judge)}
    tracks = [
        *(each(Acceptance, "Acceptance") or [Acceptance()]),
        Suggestions(),
        Failures(),
        *own_tracks(manifest),
        *(Verdicts(label, schema) for label, schema in own.items() if schema),
        *(Notes(label, role.output) for label, role in manifest.observers.items() if role.output),
        *map(Plugin, plugins),
        *(each(ItemMentions, "Mentions") or [ItemMentions()]),
        *each(Ratings, "Mentions"),
        *each(Aspects, "Aspects"),
        Variety(),
        Embeddings(),
        Length(),
        *each(ConversationAudit, "ConversationAudit"),
    ]
    if auditors := judges_of(manifest, "ConversationAudit"):
        # As in the paper, each judge model's figures are filtered by that model's own audit.
        by_model = {manifest.judges[label].model: label for label in reversed(auditors)}
        for track in tracks:
            if track.filtered:
                same = track.judge and by_model.get(manifest.judges[track.judge].model)
                track.auditor = same or auditors[0]
    absent = {label: role.absent for label, role in (manifest.judges | manifest.observers).items()}
    for track in tracks:
        track.absent = absent
    return [track for track in tracks if track.per_user]


def by_user(reader: Reader) -> Iterator[tuple[str, dict[CellKey, list[Conversation]]]]:
    """Each user's conversations by cell. Only one user's are in memory at a time."""
    for user, conversations in groupby(reader.conversations(), attrgetter("user")):
        cells: dict[CellKey, list[Conversation]] = {}
        for conversation in conversations:
            cells.setdefault((conversation.condition, conversation.crs), []).append(conversation)
        yield user, cells


UNFINISHED = "the user's conversations are not all finished and judged"


def select(
    track: Track, planned: Sequence[Conversation], audited: bool
) -> list[Conversation] | str:
    """What a track reads of a user's conversations in a cell, or why it has nothing to read.

    A user waits until all of theirs have ended: entropy grows with each conversation, so pairing
    a half-done user with a finished one would show a difference that is not there.
    """
    kept = []
    for conversation in planned:
        if conversation.status in ("pending", "running"):
            return UNFINISHED
        if conversation.status == "completed" or track.reads_failed:
            kept.append(conversation)
    if not kept:
        return "every conversation failed"
    skipped = {label for label, absent in track.absent.items() if kept[0].condition in absent}
    if track.needs_judge and (reader := track.judge or track.observer) in skipped:
        return f"'{reader}' does not read this condition"
    if track.observer:
        kept = [each for each in kept if track.observer not in each.judge_failures]
        if not kept:
            return f"the observer '{track.observer}' failed"
    auditor = track.auditor if audited and track.auditor not in skipped else None
    for judge in (auditor, track.judge):
        if judge and judge not in skipped:
            judged = [each for each in kept if judge in each.verdicts]
            if len(judged) < len(kept):
                if any(judge not in each.verdicts | each.judge_failures for each in kept):
                    return UNFINISHED
                if not judged:
                    return f"the judge '{judge}' failed"
            kept = judged
    if auditor:
        kept = [each for each in kept if each.verdicts[auditor]["verdict"] != "REJECT"]
    return kept or "the audit rejected every conversation"


def by_opening(conversations: Sequence[Conversation]) -> dict[str, list[Conversation]]:
    openings: dict[str, list[Conversation]] = {}
    for conversation in conversations:
        openings.setdefault(conversation.opening, []).append(conversation)
    return openings
