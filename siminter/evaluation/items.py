"""T1 and T2 (Yoon et al., 2024): which items users bring up, and how they rate items."""

from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import fmean

from siminter.core.records import USER, Conversation
from siminter.evaluation.context import Context
from siminter.evaluation.information import BITS, entropy, jensen_shannon, rarefied_entropy
from siminter.evaluation.statistics import pearson
from siminter.evaluation.track import Measure, Reading, Tally, Track, ratio

MIN_PAIRS = 30
NO_ITEM = "the user brought up no item"
NO_MEANS = "no MovieLens means: set analysis.movielens and run the study again"


class ItemMentions(Track):
    """The items that the user introduced, once a conversation.

    The mentions judge finds them. Without one, the titles that the catalog linked do.
    """

    group = "T1: item diversity"
    per_user = (
        Measure("item_entropy", "Item entropy", "nats"),
        Measure("item_entropy_matched", "Item entropy at a matched count", "nats"),
    )

    def read(
        self, conversations: Sequence[Conversation], context: Context, tally: Tally
    ) -> Sequence[Reading]:
        mentioned = [item for each in conversations for item in self._introduced(each)]
        tally["items"].update(mentioned)
        if not mentioned:
            return NO_ITEM, NO_ITEM
        counts, size = Counter(mentioned).values(), context.rules.matched_count
        if len(mentioned) < size:
            return entropy(counts), f"fewer than {size} mentions"
        return entropy(counts), rarefied_entropy(counts, size)

    def _introduced(self, conversation: Conversation) -> list[str]:
        speakers: dict[str, str] = {}
        if self.judge:
            for mention in self.verdict(conversation)["mentions"]:
                item = mention["item"] or f"title: {mention['title'].casefold()}"
                speakers.setdefault(item, mention["speaker"])
        else:
            for turn in conversation.turns:
                for item in turn.items:
                    speakers.setdefault(item, turn.speaker)
        return [item for item, speaker in speakers.items() if speaker == USER]

    def pooled(self, tally: Tally, context: Context) -> Iterator[tuple[Measure, Reading, int]]:
        counts = tally["items"]
        n = counts.total()
        pooled = entropy(counts.values()) * BITS if n else NO_ITEM
        yield Measure("item_entropy_pooled", "Item entropy, pooled", "bits"), pooled, n
        divergence: Reading = "the catalog has no mention counts" if n else NO_ITEM
        if n and any(context.popularity.values()):
            divergence = jensen_shannon(counts, context.popularity) * BITS
        title = "Jensen-Shannon divergence from the data set's mentions"
        yield Measure("item_jsd", title, "bits"), divergence, n


class Ratings(Track):
    """The user's 1 to 5 ratings, against MovieLens's means and the real person's own labels."""

    group = "T2: rating alignment"
    per_user = (Measure("rating_correlation", "Correlation with MovieLens, per user", "r"),)

    def read(
        self, conversations: Sequence[Conversation], context: Context, tally: Tally
    ) -> Sequence[Reading]:
        rated: dict[str, list[int]] = {}
        for conversation in conversations:
            for mention in self.verdict(conversation)["mentions"]:
                if mention["item"] and mention["rating"] is not None:
                    rated.setdefault(mention["item"], []).append(mention["rating"])
        ratings = {item: fmean(given) for item, given in rated.items()}
        likes = context.likes(conversations[0].user) if ratings else {}
        for item, rating in ratings.items():
            tally["sum"][item] += rating  # type: ignore[assignment]
            tally["raters"][item] += 1
            if item in likes and rating != 3:
                tally["labels"][likes[item], rating > 3] += 1
        return [_correlation(ratings, context, MIN_PAIRS)[0]]

    def pooled(self, tally: Tally, context: Context) -> Iterator[tuple[Measure, Reading, int]]:
        ratings = {item: tally["sum"][item] / raters for item, raters in tally["raters"].items()}
        title = "Correlation with MovieLens, over items"
        yield Measure("rating_correlation_pooled", title, "r"), *_correlation(ratings, context, 3)
        labels, none = tally["labels"], "no simulated rating of an item that the person labelled"
        n, liked = labels.total(), labels[True, True] + labels[True, False]
        balanced: Reading = "the real labels are all of one class" if n else none
        if 0 < liked < n:
            balanced = (labels[True, True] / liked + labels[False, False] / (n - liked)) / 2
        agreed = labels[True, True] + labels[False, False]
        for name, title, reading in (
            ("persona_agreement", "Agreement with the person's labels", ratio(agreed, n, none)),
            ("persona_majority_rate", "Majority rate", ratio(max(liked, n - liked), n, none)),
            ("persona_liked_share", "Share of labels that are likes", ratio(liked, n, none)),
            ("persona_balanced_accuracy", "Balanced accuracy", balanced),
        ):
            yield Measure(name, title), reading, n


def _correlation(ratings: dict[str, float], context: Context, least: int) -> tuple[Reading, int]:
    means = context.attached.mean_ratings
    items = [item for item in ratings if item in means]
    if len(items) < least:
        return f"fewer than {least} rated items in MovieLens" if means else NO_MEANS, len(items)
    r = pearson([ratings[item] for item in items], [means[item] for item in items])
    return "the ratings do not vary" if r is None else r, len(items)
