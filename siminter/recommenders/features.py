"""Items and dialogues as the sparse rows that the linear ranker works on."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from siminter.core.records import CRS, Turn
from siminter.recommenders.graph import Graph

Matrix = Any  # a scipy csr_array of float32

# Every weight here was chosen on the last fifth of ReDial's training file.
_ENTITY_DECAY, _WORD_DECAY = 0.7, 0.8  # for each turn that has passed
_CRS_WORDS = 0.5  # the weight of the recommender's words beside the user's


def indicators(rows: Sequence[Sequence[int]], width: int) -> Matrix:
    starts = np.cumsum([0, *map(len, rows)])
    columns = np.fromiter(chain.from_iterable(rows), np.int64, starts[-1])
    return sparse.csr_array((np.ones(len(columns), "f4"), columns, starts), (len(rows), width))


def unit(matrix: Matrix) -> Matrix:
    """Each row at length 1, unless it is empty."""
    lengths = np.sqrt(matrix.multiply(matrix).sum(1))
    return sparse.diags_array(1 / np.maximum(lengths, 1e-6)) @ matrix


def side_by_side(blocks: Iterable[Matrix]) -> Matrix:
    return sparse.hstack(list(blocks), format="csr", dtype="f4")


class Contexts(NamedTuple):
    """A row for each point in a dialogue. Recent turns weigh most."""

    items: Matrix
    facts: Matrix  # those that the text names
    words: Matrix


class Features:
    def __init__(self, graph: Graph) -> None:
        self.graph, items = graph, graph.catalog.items
        item, relation, fact = graph.edges.T

        def having(chosen: Any) -> Matrix:
            cells = item[chosen], fact[chosen] - len(items)
            shape = len(items), len(graph.facts)
            return sparse.csr_array((np.ones(len(cells[0]), "f4"), cells), shape).sign()

        self.facts = having(relation >= 0)
        self.genres, self.others = unit(having(relation == 0)), unit(having(relation > 0))
        # A year and two overlapping decades, so that neighbouring years share something.
        periods = [
            [(1, year), (2, year // 10), (3, (year + 5) // 10)] if (year := item.year) else []
            for item in items
        ]
        columns = {period: at for at, period in enumerate(sorted({*chain(*periods)}))}
        self.years = unit(indicators([[columns[p] for p in row] for row in periods], len(columns)))
        identity = sparse.eye_array(len(items), format="csr")
        self.items = side_by_side([0.6 * identity, self.genres + 0.3 * self.others, self.years])
        self._kinds = side_by_side([self.genres, self.years])

    def contexts(
        self, dialogues: Sequence[Sequence[Turn]], cuts: Any, vocabulary: dict[str, int]
    ) -> Contexts:
        """`cuts` holds rows of a dialogue's number and how many of its turns have passed."""
        graph, size = self.graph, len(self.graph.catalog)
        said = [graph.read(turn) for turns in dialogues for turn in turns]
        entities = indicators([turn.entities for turn in said], graph.size)
        known = [[vocabulary[word] for word in turn.words if word in vocabulary] for turn in said]
        voice = np.array([_CRS_WORDS if t.speaker == CRS else 1 for d in dialogues for t in d])
        number, passed = cuts.T
        row = np.repeat(np.arange(len(cuts)), passed)
        age = np.repeat(passed.cumsum(), passed) - np.arange(len(row)) - 1
        turn = (np.cumsum([0, *map(len, dialogues)])[number] + passed - 1)[row] - age

        def recent(weights: Any, matrix: Matrix) -> Matrix:
            pooling = sparse.csr_array((weights.astype("f4"), (row, turn)), (len(cuts), len(said)))
            return unit(pooling @ matrix)

        words = indicators(known, len(vocabulary))
        return Contexts(
            recent(_ENTITY_DECAY**age, entities[:, :size]),
            recent(_ENTITY_DECAY**age * voice[turn], entities[:, size:]),
            recent(_WORD_DECAY**age * voice[turn], words),
        )

    def inputs(self, contexts: Contexts, rarity: Any, by_crs: Any, lateness: Any) -> Matrix:
        """`lateness` runs from 0 to 1 over the training dialogues, since what is popular drifts."""
        situation = np.column_stack([np.ones(len(by_crs)), by_crs, lateness, lateness**4])
        return side_by_side(
            [
                0.6 * contexts.items,
                unit(contexts.items @ self._kinds),
                0.5 * contexts.items @ self.others,
                0.7 * contexts.facts,
                unit(contexts.words @ sparse.diags_array(rarity)),
                sparse.csr_array(situation),
            ]
        )
