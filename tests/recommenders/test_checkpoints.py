"""`siminter train`, `siminter recall` and studies that use a checkpoint."""

import json
import shlex
import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

pytest.importorskip("transformers")

from siminter.cli import build
from siminter.core.errors import InputError
from siminter.data.sample import Sample
from siminter.orchestrator.cast import Cast
from siminter.orchestrator.study import load_study
from siminter.recommenders.checkpoint import Checkpoint
from siminter.workflows.recall import recall
from siminter.workflows.train import train
from tests.runs import conversations, on, sweep, write

KBRD = {"type": "kbrd", "checkpoint": "kbrd", "ranker": {"dimensions": 4, "epochs": 1}}
SAMPLE = Sample(Sample.Options()).load()


def siminter(*arguments):
    return CliRunner().invoke(build(), list(map(str, arguments)), catch_exceptions=False).stdout


def prepare(study, users, overrides=()):
    cast = Cast(*load_study(study, overrides))
    cast.prepare(SAMPLE, users)
    return cast.crs["kbrd"].casting.shared


@pytest.fixture
def study(tmp_path):
    (folder := tmp_path / "my étude").mkdir()
    roles = {"conditions": [], "observers": [], "judges": []}
    return write(folder, {"data": "sample", "users": {"ids": ["1"]}, "crs": {"kbrd": KBRD}} | roles)


def test_each_refusal_gives_a_command_that_ends_it(study):
    def refused_until_fixed(problem, users, *overrides):
        with pytest.raises(InputError, match=problem) as refusal:
            prepare(study, users, overrides).fit(None)
        siminter(*shlex.split(str(refusal.value).splitlines()[-1])[1:])
        prepare(study, users, overrides).fit(None)

    refused_until_fixed("is not trained yet", ["1"])
    refused_until_fixed("on 1 of the study's 2 users", ["1", "2"], "users.ids=[1, 2]")
    refused_until_fixed(r"other settings \(dimensions\)", ["1"], "crs.kbrd.ranker.dimensions=6")
    (study.parent / "kbrd" / "weights.safetensors").write_bytes(b"cut short")
    refused_until_fixed("damaged weights", ["1"], "crs.kbrd.ranker.dimensions=6")


def test_a_user_who_only_recommended_in_training_is_an_overlap(study):
    train(study, holdout=True)
    assert "101" not in {dialogue.seeker for dialogue in SAMPLE.dialogues}
    with pytest.raises(InputError, match="on 1 of the study's 2 users"):
        prepare(study, ["1", "101"])


def test_train_finds_the_checkpoint_that_grounds_a_model(tmp_path):
    study = write(tmp_path, {"data": "sample", "crs": {"chat": {"type": "llm", "ranker": KBRD}}})
    assert train(study, crs=["chat"]) == {"chat": Checkpoint(tmp_path / "kbrd").card()}


def test_a_checkpoint_of_other_data_is_refused(study):
    train(study, holdout=True)
    checkpoint = Checkpoint(study.parent / "kbrd")
    card = checkpoint.card()
    recipe = card.recipe.model_copy(update={"data": "other"})
    checkpoint.finish(card.model_copy(update={"recipe": recipe}))
    with pytest.raises(InputError, match="other data"):
        recall(study)


def test_a_finished_checkpoint_is_kept_unless_it_is_to_be_replaced(study):
    weights = study.parent / "kbrd" / "weights.safetensors"
    card, written = train(study)["kbrd"], weights.stat().st_mtime_ns
    assert "1" in card.recipe.users and train(study) == {"kbrd": card}
    with pytest.raises(InputError, match="--holdout --replace"):
        train(study, holdout=True)
    assert weights.stat().st_mtime_ns == written


def test_results_are_identified_by_the_weights_and_not_by_their_place(study):
    train(study, holdout=True)
    shutil.copytree(study.parent / "kbrd", study.parent / "moved")
    first = prepare(study, ["1"]).identity
    assert prepare(study, ["1"], ["crs.kbrd.checkpoint=moved"]).identity == first
    train(study, holdout=True, replace=True, overrides=["users.ids=[1, 2]"])
    assert prepare(study, ["1"]).identity != first


@pytest.mark.parametrize(
    ("crs", "only", "problem"),
    [
        ({"linear": {}}, (), "none of them needs training"),
        ({"linear": {}, "kbrd": KBRD}, ["linear"], "needs no training"),
        ({"kbrd": KBRD}, ["kbdr"], "Did you mean 'kbrd'"),
        ({"kbrd": KBRD | {"ranker": {"epoch": 1}}}, (), "Did you mean 'epochs'"),
        ({"a": KBRD, "b": KBRD | {"ranker": {}}}, (), "'a' has this `checkpoint`"),
        ({"kbrd": KBRD | {"checkpoint": "study.yaml"}}, (), "Cannot write to"),
    ],
)
def test_train_refuses_with_the_cause(tmp_path, crs, only, problem):
    with pytest.raises(InputError, match=problem):
        train(write(tmp_path, {"data": "sample", "crs": crs}), crs=only)


def test_recall_needs_only_data_and_crs_and_names_what_it_cannot_score(tmp_path):
    crs = {"floor": {"type": "random"}, "kbrd": KBRD, "chat": {"type": "llm"}}
    study = write(tmp_path, {"data": "sample", "crs": crs})
    assert "kbrd, recommendation: best validation recall@1" in siminter("train", study)
    figures = json.loads(siminter("recall", study, "--json"))
    assert list(figures) == ["floor", "kbrd"]
    assert {"recall@1", "recall@10", "recall@50", "targets"} < figures["kbrd"].keys()
    assert figures["floor"]["with_repeats"]["recall@50"] == pytest.approx(50 / len(SAMPLE.catalog))
    assert f"Repeats removed: {figures['kbrd']['targets']} targets" in siminter("recall", study)
    assert recall(study).unscored == {"chat": "llm"}
    with pytest.raises(InputError, match="there is none"):
        recall({"data": "sample", "crs": ["llm"]})


def test_trained_recommenders_converse_in_a_sweep(tmp_path, fake, backbones):
    stage = {"epochs": 1, "share": 0.2, "context_tokens": 4, "prompt_tokens": 8}
    stages = dict.fromkeys(("pretraining", "recommendation", "replies"), stage)
    beside = {name: shutil.copytree(path, tmp_path / name).name for name, path in backbones.items()}
    ranker = beside | stages | {"dimensions": 4, "reply_tokens": 40, "validation": 0.3}
    crs = {"kbrd": KBRD, "unicrs": {"type": "unicrs", "checkpoint": "unicrs", "ranker": ranker}}
    settings = on(fake, crs=crs, users={"sample": 2}, conditions=["statistical_only"], judges=[])
    study = write(tmp_path, settings | {"openings": ["mood"], "max_turns": 2})
    train(study, holdout=True)
    assert sweep(study, tmp_path / "run").complete
    held = conversations(tmp_path / "run")
    assert {one.crs for one in held} == {"kbrd", "unicrs"}
    for conversation in held:
        said = [turn for turn in conversation.turns if turn.speaker == "crs"]
        assert len({turn.items for turn in said}) == 2
        assert all(SAMPLE.catalog[turn.items[0]].name in turn.text for turn in said)


def test_the_cross_crs_study_is_the_papers(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "unused")
    monkeypatch.setenv("DEEPSEEK_API_KEY", "unused")
    file, study = load_study(Path(__file__).parents[2] / "configs" / "cross-crs.yaml")
    cast = Cast(file, study)
    assert study.users.sample * len(cast.crs) * len(cast.conditions) * len(study.openings) == 1920
    assert len({judge.model.label for judge in cast.judges.values()}) == 2
