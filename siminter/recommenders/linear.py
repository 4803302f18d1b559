"""A linear ranker over mentioned items, item facts and words, which fits in seconds."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from siminter.core.hashing import digest
from siminter.core.records import CRS, Turn
from siminter.data.cache import cached
from siminter.recommenders.base import Ranker, Scores
from siminter.recommenders.examples import examples
from siminter.recommenders.features import Features, Matrix, indicators
from siminter.recommenders.graph import graph_of
from siminter.recommenders.training import Training

_NEGATIVES = 1024  # items drawn for each batch to stand for the rest of the catalog
_STRETCH = 2048  # items scored at a time, which keeps the products in the processor's cache
_LEAST_TURNS = 5  # in which a word must occur
_LEARNT = 20  # turns that name a fact, from which its own weight says enough
_features = lru_cache(maxsize=1)(Features)  # the same for every fold


class Weights(NamedTuple):
    words: NDArray[np.str_]
    rarity: NDArray[np.float32]  # of each word
    named: NDArray[np.float32]  # for each fact, the turns that name it
    inputs: NDArray[np.float32]
    items: NDArray[np.floating]
    prior: NDArray[np.float32]


class Linear(Ranker):
    """score = log popularity + dialogue . W . item + facts shared + facts asked for.

    W has low rank and is fitted by softmax regression on which item comes up next. The last two
    terms are not fitted, so they hold for people and items that the training data hardly names.
    """

    class Options(Ranker.Options):
        dimensions: Annotated[int, Field(ge=1, le=1024)] = 64
        epochs: PositiveInt = 5
        learning_rate: PositiveFloat = 0.06
        dropout: Annotated[float, Field(ge=0, lt=1)] = 0.4
        shared_facts: NonNegativeFloat = 5
        """The weight of sharing facts other than genres, such as a star, with mentioned items."""
        named_facts: NonNegativeFloat = 4
        """The weight of having a fact that the text names."""

    def learn(self, training: Training) -> None:
        self.features = features = _features(graph_of(self.catalog))
        content = [[(t.speaker, t.text, t.items) for t in d.turns] for d in training.dialogues]
        items = [(i.id, i.title, i.year, i.genres, i.facts) for i in self.catalog.items]
        key = digest(
            self.version, self.options.identity(), items, content, training.counts.tolist()
        )
        weights = Weights(**cached(f"linear-{key}", lambda: self._fit(training)._asdict()))
        # In single precision, BLAS would round a row differently in batches of different sizes.
        self._weights = weights._replace(items=weights.items.astype("f8"))
        self._vocabulary = {word: at for at, word in enumerate(weights.words.tolist())}
        self._shared = (self.options.shared_facts * features.others).T.tocsr()
        boost = self.options.named_facts * np.where(weights.named < _LEARNT, 1, 0.2).astype("f4")
        self._named = features.facts.multiply(boost).T.tocsr()

    def score(self, dialogues: Sequence[Sequence[Turn]]) -> Scores:
        features, weights, now = self.features, self._weights, np.ones(len(dialogues))
        cuts = np.array(list(enumerate(map(len, dialogues))))
        contexts = features.contexts(dialogues, cuts, self._vocabulary)
        inputs = features.inputs(contexts, weights.rarity, by_crs=now, lateness=now)
        embedded = (inputs @ weights.inputs).astype("f8")
        scores = np.empty((len(dialogues), len(self.catalog)), "f4")
        for at in range(0, len(self.catalog), _STRETCH):
            scores[:, at : at + _STRETCH] = embedded @ weights.items[at : at + _STRETCH].T
        scores += weights.prior
        matches = contexts.items @ features.others @ self._shared + contexts.facts @ self._named
        scores += matches.toarray()
        return scores

    def _fit(self, training: Training) -> Weights:
        graph, size = self.features.graph, len(self.catalog)
        dialogues = [dialogue.turns for dialogue in training.dialogues]
        said = [graph.read(turn) for turns in dialogues for turn in turns]
        counts = Counter(word for turn in said for word in turn.words)
        words = sorted(word for word, count in counts.items() if count >= _LEAST_TURNS)
        rarity = np.log([len(said) / counts[word] for word in words], dtype="f4")
        named = indicators([turn.entities for turn in said], graph.size).sum(0)[size:]

        found = [
            (number, example)
            for number, dialogue in enumerate(training.dialogues)
            for example in examples([dialogue], self.catalog)
        ]
        cuts = np.array([(number, len(e.context)) for number, e in found], int).reshape(-1, 2)
        contexts = self.features.contexts(dialogues, cuts, {w: at for at, w in enumerate(words)})
        by_crs = np.array([example.turn.speaker == CRS for _, example in found])
        inputs = self.features.inputs(contexts, rarity, by_crs, cuts[:, 0] / max(len(dialogues), 1))
        targets = indicators([example.targets for _, example in found], size)
        prior = np.log(training.counts + 0.5)
        left, right = self._regress(inputs, targets, contexts.items, prior)
        return Weights(np.array(words, str), rarity, named, left, right, prior)

    def _regress(
        self, inputs: Matrix, targets: Matrix, mentioned: Matrix, prior: Any
    ) -> tuple[Any, Any]:
        """W's two factors, by a softmax over sampled items that leaves out those mentioned."""
        options, items, count = self.options, self.features.items, inputs.shape[0]
        random = np.random.default_rng(0)
        left, right = (_Factor(side.shape[1], options, random) for side in (inputs, items))
        chance = np.minimum(1, _NEGATIVES * np.exp(prior) / np.exp(prior).sum())
        step = int(np.clip(count // 32, 8, 512))
        for _ in range(options.epochs):
            order = random.permutation(count)
            for rows in (order[start : start + step] for start in range(0, count, step)):
                wanted = targets[rows]
                sure = wanted.sum(0) > 0
                drawn = np.flatnonzero(sure | (random.random(len(chance)) < chance))
                batch, candidates = inputs[rows], items[drawn]
                batch.data *= (random.random(batch.nnz) >= options.dropout) / (1 - options.dropout)
                dialogue, item = batch @ left.weights, candidates @ right.weights
                error = dialogue @ item.T
                error += prior[drawn] - np.log(np.where(sure, 1, chance)[drawn])
                error[mentioned[rows][:, drawn].nonzero()] = -np.inf
                np.exp(error - error.max(1, keepdims=True), out=error)
                error *= (wanted.sum(1) / error.sum(1))[:, None]
                error[wanted[:, drawn].nonzero()] -= 1
                left.descend(batch, error @ item)
                right.descend(candidates, error.T @ dialogue)
        return left.learnt(), items @ right.learnt()


class _Factor:
    """An embedding for each feature, trained by Adagrad on the rows that a batch touches."""

    _START = np.float32(0.3)  # of the sum of squares; it keeps rare features' first steps short

    def __init__(self, features: int, options: Any, random: np.random.Generator) -> None:
        self.weights = random.standard_normal((features, options.dimensions), "f4") * 0.04
        self.squares, self.rate = np.full(features, self._START), options.learning_rate

    def descend(self, batch: Matrix, gradient: Any) -> None:
        by_feature = batch.T.tocsr()
        rows = np.flatnonzero(np.diff(by_feature.indptr))
        gradient = by_feature[rows] @ gradient
        self.squares[rows] += np.square(gradient).mean(1)
        self.weights[rows] -= gradient * (self.rate / np.sqrt(self.squares[rows]))[:, None]

    def learnt(self) -> Any:
        """The weights, less the noise that a feature starts with if it never came up."""
        return self.weights * (self.squares > self._START)[:, None]
