"""How a CRS did: what users accepted, what it suggested, and how reliably."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from statistics import fmean
from typing import Any, NamedTuple

from siminter.core.records import CRS, USER, Conversation, Stance
from siminter.evaluation.context import Context
from siminter.evaluation.track import Labels, Measure, Reading, Tally, Track, ratio

NOTHING = "the CRS recommended nothing"
UNLINKED = "the CRS named no item of the catalog"
SOURCES = {
    "looked_up": "Looked up in the real ratings",
    "predicted": "Predicted",
    "unrated": "Rejected as unrated",
    "target": "Matched with a target",
    "model": "Left to the model",
}


class Decision(NamedTuple):
    outcome: str
    turn: int  # the user's turn that gave it
    source: str  # a key of SOURCES
    in_catalog: bool = True


def decide(
    reactions: Iterable[Mapping[str, Any]], stances: Iterable[tuple[int, Sequence[Stance]]]
) -> list[Decision]:
    """Code's verdict on an item (a stance) stands. The judge's is taken for every other item.

    `stances` are one conversation's, in order, with the place of the turn that carries them.
    """
    found: dict[object, Decision] = {}
    for reaction in reactions:
        item, answered = reaction["item"], reaction["answered"]
        turn = reaction["turn"] + 1 if answered is None else answered
        key = item or (reaction["title"].casefold(),)
        found[key] = Decision(reaction["outcome"], turn, "model", item is not None)
    for place, carried in stances:
        for stance in carried:
            earlier = found.get(stance.item)
            # An item that is offered again does not move or undo its acceptance.
            if not earlier or earlier.source == "model" or earlier.outcome != "accepted":
                outcome = "accepted" if stance.accepted else "rejected"
                found[stance.item] = Decision(outcome, place, stance.source)
    return list(found.values())


class Acceptance(Track):
    group = "CRS outcomes"
    needs_judge = False
    per_user = (
        Measure("acceptance_rate", "Acceptance rate", better="higher"),
        Measure("rejection_rate", "Rejection rate", better="lower"),
        Measure("success_rate", "Success rate", better="higher"),
        Measure("turns_to_acceptance", "CRS turns to the first acceptance", better="lower"),
        Measure("successful_round_ratio", "Successful-round ratio", better="higher"),
        Measure("reward_per_turn", "Reward per dialogue length", better="higher"),
        Measure("out_of_catalog_rate", "Suggestions outside the catalog", better="lower"),
        Measure("acceptance_rate_looked_up", "Acceptance rate, looked up", better="higher"),
        Measure("acceptance_rate_predicted", "Acceptance rate, predicted", better="higher"),
    )

    def read(
        self, conversations: Sequence[Conversation], context: Context, tally: Tally
    ) -> Sequence[Reading]:
        judged = self.judge in conversations[0].verdicts
        if not judged and conversations[0].condition not in context.decided_by_code:
            return ["no acceptance judge reads this condition"] * len(self.per_user)
        decisions: list[Decision] = []
        waits, rounds, rewards = [], 0.0, 0.0
        for conversation in conversations:
            decisions += (found := self._decisions(conversation))
            if accepting := {each.turn for each in found if each.outcome == "accepted"}:
                speakers = [turn.speaker for turn in conversation.turns]
                waits.append(speakers[: min(accepting)].count(CRS))
                rounds += len(accepting) / max(1, speakers.count(CRS))
                rewards += len(accepting) / len(speakers)
        outcomes = [each.outcome for each in decisions]
        outside = ratio(sum(not each.in_catalog for each in decisions), len(decisions), NOTHING)
        return (
            ratio(outcomes.count("accepted"), len(outcomes), NOTHING),
            ratio(outcomes.count("rejected"), len(outcomes), NOTHING),
            len(waits) / len(conversations),
            ratio(sum(waits), len(waits), "the user accepted nothing"),
            rounds / len(conversations),
            rewards / len(conversations),
            outside if judged and context.popularity else "needs a catalog and a judge",
            _rate(decisions, "looked_up", "no verdict was looked up"),
            _rate(decisions, "predicted", "no verdict was predicted"),
        )

    def _decisions(self, conversation: Conversation) -> list[Decision]:
        reactions = conversation.verdicts.get(self.judge or "", {}).get("reactions", ())
        return decide(reactions, enumerate(turn.stances for turn in conversation.turns))

    def labels(self, conversation: Conversation) -> Labels:
        reactions = self.verdict(conversation)["reactions"]
        return {("outcome", each["item"] or each["title"]): each["outcome"] for each in reactions}


def _rate(decisions: Sequence[Decision], source: str, otherwise: str) -> Reading:
    outcomes = [each.outcome for each in decisions if each.source == source]
    return ratio(outcomes.count("accepted"), len(outcomes), otherwise)


class Suggestions(Track):
    """The catalog's items in the CRS's turns. It needs no judge."""

    group = Acceptance.group
    per_user = (
        Measure("suggestion_popularity", "Popularity of suggestions", "percentile, 0 to 1"),
        Measure("repeat_rate", "Suggestions that repeat a mentioned item", better="lower"),
        Measure("latency", "Latency of a CRS turn", "s", better="lower"),
    )

    def read(
        self, conversations: Sequence[Conversation], context: Context, tally: Tally
    ) -> Sequence[Reading]:
        new, seconds, named = [], [], 0
        sources: list[str] = []
        for conversation in conversations:
            mentioned: set[str] = set()
            decided = {}
            for turn in conversation.turns:
                if turn.speaker == CRS:
                    for item in dict.fromkeys(turn.items):
                        named += 1
                        if item not in mentioned:
                            new.append(item)
                            decided[item] = "model"
                    if turn.seconds is not None:
                        seconds.append(turn.seconds)
                elif turn.speaker == USER:
                    for stance in turn.stances:
                        decided[stance.item] = stance.source
                mentioned.update(turn.items)
            sources += decided.values()
        ranks = context.percentiles
        new_in_catalog = [item for item in new if item in ranks]
        tally["items"].update(new_in_catalog)
        tally["sources"].update(sources)
        return (
            fmean([ranks[item] for item in new_in_catalog]) if new_in_catalog else UNLINKED,
            ratio(named - len(new), named, UNLINKED),
            fmean(seconds) if seconds else "the CRS's turns were not timed",
        )

    def pooled(self, tally: Tally, context: Context) -> Iterator[tuple[Measure, Reading, int]]:
        items: Counter[str] = tally["items"]
        coverage = ratio(len(items), len(context.popularity), "the run has no catalog")
        yield Measure("catalog_coverage", "Catalog coverage"), coverage, items.total()
        n = tally["sources"].total()
        for source, title in SOURCES.items():
            share = ratio(tally["sources"][source], n, UNLINKED)
            yield Measure(f"verdicts_{source}", title), share, n


class Failures(Track):
    """Of the conversations that completed or that the CRS broke, the share that it broke.

    An error of the CRS's own counts even if a retry then completed the conversation.
    """

    group = Acceptance.group
    per_user = (Measure("crs_failure_rate", "CRS failure rate", better="lower"),)
    filtered = False
    reads_failed = True

    def read(
        self, conversations: Sequence[Conversation], context: Context, tally: Tally
    ) -> Sequence[Reading]:
        broke = tried = 0
        for each in conversations:
            its_fault = each.crs_errors > 0 or (each.failure and each.failure.owner == "crs")
            broke += bool(its_fault)
            tried += bool(its_fault) or each.status == "completed"
        return [ratio(broke, tried, "every conversation failed for another cause")]
