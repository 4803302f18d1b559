import csv
import logging
from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from siminter.core.catalog import Catalog
from siminter.core.domain import Domain
from siminter.core.errors import InputError
from siminter.core.history import Dialogue, History, Item, Rating
from siminter.core.studyfile import StudyFile
from siminter.core.verdicts import ConversationAudit
from siminter.data.dataset import Dataset
from siminter.evaluation import embeddings
from siminter.evaluation.context import Context
from siminter.evaluation.options import AnalysisOptions
from siminter.store.reader import Reader
from siminter.store.writer import Writer
from siminter.workflows.attach import attach
from tests.evaluation.runs import (
    BUILT_IN,
    ITEMS,
    Talk,
    crs,
    describe,
    means,
    person,
    results_of,
    user,
    write_run,
)

EMPTY = Dataset("Test", "", "", Catalog(ITEMS), Domain(), {})
PLUGIN = """
from siminter.evaluation.metric import Metric

class Marks(Metric):
    class Options(Metric.Options):
        mark: str = "?"

    better = "lower"

    def measure(self, conversations):
        text = "".join(turn.text for each in conversations for turn in each.turns)
        if "crash" in text:
            raise KeyError(text)
        return float("nan") if "nan" in text else text.count(self.options.mark)
"""


def options(folder, **settings):
    (folder / "mine.py").write_text(PLUGIN, encoding="utf-8")
    study = StudyFile({}, folder, "study.yaml")
    return study, study.validate(AnalysisOptions, settings, "analysis")


def attached(folder, talks, dataset=EMPTY, users=(), **settings):
    _, analysis = options(folder, **settings)
    run = write_run(folder / "run", talks, users=users, analysis=analysis.model_dump(mode="json"))
    with Writer(run) as writer:
        attach(writer, dataset, analysis)
    (folder / "mine.py").unlink()
    return run


def test_a_plugin_metric_gets_every_analysis_and_the_report_needs_no_code(tmp_path):
    def talk(text, opening, verdict):
        audit = {"conversation_audit": ConversationAudit(verdict=verdict)}
        return Talk(opening=opening, turns=[user(text)], verdicts=audit)

    talks = [talk("a!", "mood", "ACCEPT"), talk("b!!", "movie", "REJECT")]
    metrics = {"bangs": {"type": "mine.py:Marks", "mark": "!"}}
    results = results_of(attached(tmp_path, talks, metrics=metrics, primary="bangs"))
    assert means(results)["bangs"] == 3
    assert [cell.mean for cell in results.sensitivity.cells] == [1]
    assert {each.value: each.mean for each in results.subgroups} == {"mood": 1, "movie": 2}


def test_a_plugins_error_or_nan_is_counted_and_not_scored(tmp_path, caplog):
    talks = [Talk(text, turns=[user(text)]) for text in ("crash", "crash again", "nan", "why?")]
    with caplog.at_level(logging.WARNING, "siminter"):
        results = results_of(attached(tmp_path, talks, metrics=["mine.py:Marks"]))
    (cell,) = (cell for cell in results.cells if cell.metric == "Marks")
    assert (cell.mean, cell.n) == (1, 1)
    assert cell.missing == {"the metric raised KeyError": 2, "the metric is undefined here": 1}
    assert caplog.text.count("KeyError: 'crash") == 1


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"primary": ["aspect_entropie"]}, "analysis.primary: .* Did you mean 'aspect_entropy'"),
        ({"audit_filter": True}, "add `conversation_audit`"),
        ({"metrics": {"latency": "mine.py:Marks"}}, "another metric has this name"),
        ({"metrics": ["mine.py:Mark"]}, "Did you mean 'Marks'"),
        ({"metrics": {"m": {"type": "mine.py:Marks", "mrk": "!"}}}, "Did you mean 'mark'"),
        ({"movielens": "nowhere"}, "does not exist"),
    ],
)
def test_a_bad_analysis_is_refused_before_the_run(tmp_path, settings, message):
    with pytest.raises(InputError, match=message):
        study, analysis = options(tmp_path, **settings)
        analysis.check(study, describe({"aspects": BUILT_IN["aspects"]}))


def test_realism_is_that_of_the_simulated_people(tmp_path):
    def history(who, text):
        forms = [
            Rating(item="1", liked=liked, suggested=True) for liked in (True, True, False, None)
        ]
        dialogue = Dialogue(
            id=who,
            seeker=who,
            recommender="r",
            turns=[user(text), crs("a long reply here"), user("ok")],
            ratings=[*forms, Rating(item="2", liked=True)],
        )
        return History(user=who, ratings=(), dialogues=[dialogue])

    histories = {"u": history("u", "a b c"), "other": history("other", "a")}
    dataset = replace(EMPTY, histories=histories, dialogues=histories["u"].dialogues)
    results = results_of(attached(tmp_path, [Talk()], dataset, [person("u")]))
    assert {each.metric: each.mean for each in results.realism if each.condition is None} == {
        "words_per_turn": 2,
        "user_turns": 2,
        "acceptance_rate": 0.5,
        "rejection_rate": 0.25,
    }


def test_movielens_means_are_joined_by_imdb_id_or_by_title(tmp_path, real_data):
    items = [
        Item(id="a", title="Another name", imdb="tt0114709"),
        Item(id="b", title="The Matrix", year=1999),
        Item(id="c", title="The Matrix", year=1950),
    ]
    folder = real_data / "ml-latest-small"
    run = attached(
        tmp_path, [Talk()], replace(EMPTY, catalog=Catalog(items)), movielens=str(folder)
    )
    with Reader(run) as reader:
        found = Context(reader).attached.mean_ratings
    with (folder / "ratings.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    stars = [
        np.mean([float(r["rating"]) for r in rows if r["movieId"] == n]) for n in ("1", "2571")
    ]
    assert found == approx({"a": (stars[0] - 0.5) / 4.5, "b": (stars[1] - 0.5) / 4.5}, abs=1e-5)


def test_embedding_diversity_is_computed_once_with_the_real_model(tmp_path, monkeypatch):
    texts = {
        "same": ["I want a funny film", "I want a funny film"],
        "close": ["I want a funny film", "Any good comedy movies?"],
        "far": ["I want a funny film", "The invoice is overdue", "Snow fell all night long"],
    }
    talks = [Talk(crs=name, turns=[user(text) for text in turns]) for name, turns in texts.items()]
    run = attached(tmp_path, talks, embeddings=True)
    results = results_of(run)
    same, close, far = (means(results, crs=name)["embedding_diversity"] for name in texts)
    vectors = embeddings.Encoder().encode(texts["far"])
    centroid = vectors.mean(axis=0)
    assert far == approx(1 - np.mean(vectors @ centroid / np.linalg.norm(centroid)), abs=1e-5)
    assert same == approx(0, abs=1e-5)
    assert 0.02 < close < 0.15 < far
    monkeypatch.delattr(embeddings, "Encoder")
    with Reader(run) as reader, Writer(run) as writer:
        embeddings.embed_conversations(reader, writer)
