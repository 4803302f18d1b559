"""T4 and realism: how much, and how variously, a user talks."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain, pairwise

import numpy as np

from siminter.core.history import Dialogue
from siminter.core.records import USER, Conversation
from siminter.evaluation.context import EMBEDDING, Context
from siminter.evaluation.information import rarefied_types
from siminter.evaluation.track import Measure, Reading, Tally, Track, ratio, words_of_each

SILENT = "the user wrote no word"
NOT_EMBEDDED = "not computed: run siminter report RUN --embeddings"
REALISM = ("words_per_turn", "user_turns", "acceptance_rate", "rejection_rate")


def user_texts(conversations: Iterable[Conversation | Dialogue]) -> list[str]:
    return [turn.text for each in conversations for turn in each.turns if turn.speaker == USER]


def _length(conversations: Sequence[Conversation] | Sequence[Dialogue]) -> tuple[Reading, Reading]:
    texts = user_texts(conversations)
    return ratio(len(" ".join(texts).split()), len(texts), SILENT), len(texts) / len(conversations)


def real_realism(dialogues: Sequence[Dialogue]) -> dict[str, float]:
    """REALISM for a real seeker, whose form says which suggestions they liked and disliked."""
    forms = [rating.liked for each in dialogues for rating in each.ratings if rating.suggested]
    rates = (ratio(forms.count(liked), len(forms), "") for liked in (True, False))
    readings = zip(REALISM, (*_length(dialogues), *rates), strict=True)
    return {name: value for name, value in readings if not isinstance(value, str)}


class Length(Track):
    group = "Length"
    per_user = (
        Measure("words_per_turn", "Words per user turn"),
        Measure("user_turns", "User turns per conversation"),
    )

    def read(
        self, conversations: Sequence[Conversation], context: Context, tally: Tally
    ) -> Sequence[Reading]:
        return _length(conversations)


class Variety(Track):
    group = "T4: linguistic variety"
    per_user = (
        Measure("type_token_ratio", "Type-token ratio"),
        Measure("type_token_ratio_matched", "Type-token ratio at a matched count"),
        Measure("bigram_monotony", "Bigram monotony"),
        Measure("trigram_monotony", "Trigram monotony"),
    )

    def read(
        self, conversations: Sequence[Conversation], context: Context, tally: Tally
    ) -> Sequence[Reading]:
        turns = words_of_each(user_texts(conversations))
        counts = Counter(chain.from_iterable(turns)).values()
        total, size = sum(counts), context.rules.matched_words
        return (
            ratio(len(counts), total, SILENT),
            rarefied_types(counts, size) / size if total >= size else f"fewer than {size} words",
            _monotony(map(pairwise, turns)),
            _monotony([zip(turn, turn[1:], turn[2:], strict=False) for turn in turns]),
        )


def _monotony(turns: Iterable[Iterable[tuple[str, ...]]]) -> Reading:
    """1 minus distinct-n. No n-gram spans two turns."""
    grams = list(chain.from_iterable(turns))
    return ratio(len(grams) - len(set(grams)), len(grams), "the user's turns are too short")


class Embeddings(Track):
    """1 minus the mean cosine to the centroid, which for unit vectors is the centroid's length."""

    group = Variety.group
    per_user = (Measure("embedding_diversity", "Embedding diversity"),)

    def read(
        self, conversations: Sequence[Conversation], context: Context, tally: Tally
    ) -> Sequence[Reading]:
        sums = []
        for conversation in conversations:
            stored = context.reader.get(EMBEDDING.format(conversation.id))
            if not isinstance(stored, bytes):
                return [NOT_EMBEDDED]
            sums.append(np.frombuffer(stored, "<f4"))
        if (turns := len(user_texts(conversations))) < 2:
            return ["fewer than two user turns"]
        return [max(0.0, 1 - float(np.linalg.norm(np.sum(sums, axis=0, dtype=float))) / turns)]
