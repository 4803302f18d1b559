"""T3: the aspects on which a user gives opinions, pooled over their conversations."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from siminter.core.records import Conversation
from siminter.evaluation.context import Context
from siminter.evaluation.information import entropy, rarefied_entropy
from siminter.evaluation.track import Measure, Reading, Tally, Track, words

NO_ASPECT = "the user named no aspect"


@lru_cache(maxsize=2**14)
def normal(aspect: str) -> str:
    """One spelling for "The Pacing." and "pacing"."""
    return " ".join(words(aspect)).removeprefix("the ")


class Aspects(Track):
    group = "T3: aspect richness"
    per_user = (
        Measure("aspect_entropy", "Aspect entropy", "nats"),
        Measure("aspect_entropy_matched", "Aspect entropy at a matched count", "nats"),
        Measure("zero_aspect_entropy", "Share of users at zero entropy"),
        Measure("aspect_count", "Distinct aspects"),
        Measure("aspect_mentions", "Aspect mentions"),
        Measure("sentiment_entropy", "Sentiment entropy", "nats"),
        Measure("aspects_copied", "Share of aspects copied from the profile"),
    )

    def read(
        self, conversations: Sequence[Conversation], context: Context, tally: Tally
    ) -> Sequence[Reading]:
        aspects, sentiments = [], []
        for conversation in conversations:
            for triple in self.verdict(conversation)["aspects"]:
                if (aspect := normal(triple["aspect"])) and aspect not in context.generic:
                    aspects.append(aspect)
                    sentiments.append(triple["sentiment"])
        tally["aspects"].update(aspects)
        counts, size = Counter(aspects).values(), context.rules.matched_count
        enough = len(aspects) >= size
        profile = context.interviews.aspects.get(conversations[0].interview or "")
        copied: Reading = "the profile lists no aspects" if aspects else NO_ASPECT
        if profile and aspects:
            known = set(profile.split())
            copied = sum(known.issuperset(aspect.split()) for aspect in aspects) / len(aspects)
        return (
            entropy(counts),
            rarefied_entropy(counts, size) if enough else f"fewer than {size} aspect mentions",
            len(counts) < 2,
            len(counts),
            len(aspects),
            entropy(Counter(sentiments).values()),
            copied,
        )
