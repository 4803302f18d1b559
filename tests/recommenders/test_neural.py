from collections import defaultdict

import numpy as np
import pytest

pytest.importorskip("transformers")

import torch

from siminter.core.errors import InputError
from siminter.recommenders import trainer
from siminter.recommenders.base import best
from siminter.recommenders.graph import Graph
from siminter.recommenders.kbrd import KBRD
from siminter.recommenders.rgcn import RGCN
from siminter.recommenders.training import Training
from siminter.recommenders.unicrs import UniCRS, _whole
from tests.recommenders.planted import CATALOG, MOODS, crs, dataset, group, rated, spoken, user

BATCH = [[], spoken().dialogues[0].turns, [user("loud <end>", "unknown")], [user("cosy"), crs(3)]]


def kbrd(**options):
    small = {"dimensions": 16, "epochs": 4, "batch_size": 32, "learning_rate": 0.03}
    return KBRD(KBRD.Options(**small | options), CATALOG)


@pytest.fixture(scope="module")
def unicrs(backbones):
    stage = {"batch_size": 16, "learning_rate": 0.01, "context_tokens": 3}
    epochs = {"pretraining": 3, "recommendation": 1, "replies": 4}
    stages = {name: stage | {"epochs": count} for name, count in epochs.items()}
    options = UniCRS.Options(**backbones, **stages, dimensions=16, dropout=0)
    return UniCRS(options, CATALOG).fit(spoken())


def groups(ranker, *turns):
    return {group(at) for at in best(ranker.score([turns])[0], 3, ranker.positions(turns), 0)}


@pytest.mark.parametrize("data", [spoken, rated])
def test_kbrd_follows_the_items_mentioned(data):
    ranker = kbrd().fit(data())
    assert [groups(ranker, user("I liked it", item)) for item in (1, 12, 27)] == [{0}, {1}, {2}]


@torch.no_grad()
def test_the_graph_layer_follows_its_formula():
    graph = Graph(CATALOG)
    layer, features = RGCN(graph, graph.size, 4, bases=3), torch.randn(graph.size, graph.size)
    layer.bias.normal_()
    neighbours = defaultdict(list)
    for item, relation, fact in graph.edges.tolist():
        neighbours[fact, relation].append(item)
        neighbours[item, relation + len(graph.relations)].append(fact)
    expected = features @ layer.root + layer.bias
    for (entity, relation), others in neighbours.items():
        weight = sum(c * basis for c, basis in zip(layer.comp[relation], layer.weight, strict=True))
        expected[entity] += features[others].mean(0) @ weight
    assert torch.allclose(layer(features), expected, atol=1e-5)
    assert torch.allclose(layer(), layer(torch.eye(graph.size)), atol=1e-5)


def test_unicrs_hears_words_through_its_prompt(unicrs):
    # The language model's three tokens are the same in all, so only the prefixes differ.
    asked = [groups(unicrs, user(f"Something {mood}, please.")) for mood in MOODS]
    assert asked == [{0}, {1}, {2}]


def test_a_row_does_not_depend_on_its_batch(unicrs):
    for ranker in (kbrd(epochs=1).fit(spoken()), unicrs):
        alone = np.concatenate([ranker.score([turns]) for turns in BATCH])
        np.testing.assert_allclose(ranker.score(BATCH), alone, atol=2e-3)


def test_unicrs_writes_the_replies_that_it_was_taught_whatever_the_batch(unicrs):
    openings = [dialogue.turns[:length] for dialogue in spoken().dialogues[:4] for length in (1, 3)]
    requests = [(turns, seed) for seed, turns in enumerate(openings + BATCH)]
    together = unicrs.templates(requests)
    assert together == [unicrs.templates([request])[0] for request in requests]
    assert max(together, key=together.count) == "Try @."


@pytest.mark.parametrize(
    ("written", "ended", "whole"),
    [
        ("Have you\nseen @ ?", True, "Have you seen @?"),
        ("Try @! It is a very very", False, "Try @!"),
        ("Hello.", True, "Hello. How about @?"),
        ("and so @ and so", False, "How about @?"),
    ],
)
def test_a_reply_has_one_slot_and_no_broken_sentence(written, ended, whole):
    assert _whole(written, ended) == whole


def test_saved_weights_give_the_same_scores_and_hold_no_backbone(unicrs, tmp_path):
    unicrs.save(tmp_path / "weights")
    again = UniCRS(unicrs.options.model_copy(update={"seed": 1}), CATALOG)
    again.load(tmp_path / "weights")
    np.testing.assert_allclose(again.score(BATCH), unicrs.score(BATCH), atol=2e-3)
    parts = {name.split(".")[0] for name in again.network.state_dict()}
    assert parts == {"entities", "recommender", "speaker", "standard"}


def test_training_that_is_interrupted_ends_as_if_it_were_not(tmp_path, monkeypatch):
    monkeypatch.setattr(trainer, "SAVE_EVERY", 0)
    training, steps = Training(spoken()), []

    def attempt(recipe, stop=None):
        ranker = kbrd(epochs=2, decay=True)

        def count(*_):
            if ranker.network.training and len(steps) == stop:
                raise KeyboardInterrupt
            steps.extend([recipe] * ranker.network.training)

        ranker.network.register_forward_hook(count)
        ranker.train(training, tmp_path / "progress", recipe)
        return ranker.score(BATCH)

    unbroken = attempt("one")
    with pytest.raises(KeyboardInterrupt):
        attempt("two", stop=len(steps) + 15)
    np.testing.assert_array_equal(attempt("two"), unbroken)
    assert steps.count("one") == steps.count("two") == 22


def test_training_stops_when_validation_does_and_keeps_the_best_epoch():
    ranker, figures, weights = kbrd(), iter([1, 3, 2, 2, 9]), []
    bias = ranker.network.bias

    def validate():
        weights.append(bias[0].item())
        return (figure := next(figures)), {"figure": figure}

    schedule = trainer.Schedule(epochs=9, patience=2)
    stage = trainer.Stage("only", schedule, ranker.network, ["x"], lambda _: bias.sum(), validate)
    assert trainer.Trainer(ranker.network, 0, None).run([lambda: stage]) == {"only": {"figure": 3}}
    assert len(set(weights)) == 4 and bias[0].item() == weights[1]


def test_bad_training_is_refused_with_the_cause(backbones, tmp_path):
    with pytest.raises(InputError, match="too little to train on"):
        kbrd().fit(dataset())
    with pytest.raises(InputError, match="Lower its learning_rate"):
        kbrd(learning_rate=1e30).fit(spoken())
    with pytest.raises(InputError, match="Set `text_encoder`"):
        UniCRS(UniCRS.Options(**backbones | {"text_encoder": str(tmp_path)}), CATALOG)
