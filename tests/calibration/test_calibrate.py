import pytest
import typer
import yaml
from typer.testing import CliRunner

import siminter
from siminter.cli.commands.calibrate import command
from siminter.core.errors import InputError
from siminter.data.labels.tasks import TASKS
from siminter.store.reader import Reader
from siminter.testing import ScriptedModel
from tests.calibration.sets import constant, oracle, write_mams


def scripted(**scripts):
    models = {label: {"type": ScriptedModel, "script": one} for label, one in scripts.items()}
    return {"data": {"type": "sample"}, "models": models}


def served(fake, **settings):
    model = {"name": "fake", "base_url": fake.url, "price": {"input": 2, "output": 2}}
    return {"data": {"type": "sample"}, "models": {"default": model}, **settings}


def rows(outcome):
    return {(row["task"], row["model"]): row for row in outcome.report.results["tasks"]}


def measures(row):
    return {score["measure"]: score for score in row["scores"]}


@pytest.fixture(scope="module")
def both(sets, tmp_path_factory):
    study = scripted(oracle=oracle, constant=constant)
    return siminter.calibrate(study, sets, tmp_path_factory.mktemp("run"))


@pytest.mark.parametrize("task", TASKS)
def test_an_oracle_scores_one(both, task):
    row = rows(both)[task, "oracle"]
    assert row["judged"] == row["cases"] > 3
    for name, score in measures(row).items():
        best = 0 if name in ("clean dropped", "mean absolute error") else 1
        assert score["value"] == pytest.approx(best), name


@pytest.mark.parametrize(
    ("task", "baseline"),
    [
        *(("mentions", 1), ("plain_mentions", 8 / 9), ("ratings", 1 / 2), ("stance", 1 / 3)),
        *(("acceptance", 1 / 2), ("unsupported", 1 / 2)),
    ],
)
def test_a_constant_model_scores_the_baseline(both, task, baseline):
    score = rows(both)[task, "constant"]["scores"][0]
    assert score["value"] == score["baseline"] == pytest.approx(baseline)


def test_a_judge_that_always_takes_a_side_recalls_no_neutral(both):
    assert measures(rows(both)["acceptance", "constant"])["recall of neutral"]["value"] == 0


def test_a_constant_has_no_correlation_rather_than_zero(both):
    score = rows(both)["satisfaction", "constant"]["scores"][0]
    assert (score["value"], score["missing"]) == (None, "one side is constant")


def test_naming_no_aspect_scores_below_naming_every_word(both):
    score = rows(both)["aspects", "constant"]["scores"][0]
    # Of eight words, two are the terms, one is the neutral term and five are wrong.
    assert (score["value"], score["baseline"]) == (0, pytest.approx(4 / 9))


def test_an_auditor_that_finds_nothing_scores_the_baseline(sets, tmp_path):
    def blind(request):
        return constant(request).replace('"liked"', '"none"')

    outcome = siminter.calibrate(scripted(blind=blind), sets, tmp_path, tasks=["auditor"])
    found = [score["value"] for score in rows(outcome)["auditor", "blind"]["scores"][:3]]
    assert found == [0.5, 0, 0]


def test_the_report_names_the_better_model_and_needs_only_the_folder(both):
    again = siminter.write_report(both.folder)
    assert both.complete
    assert again.results == both.report.results
    assert "acceptance: oracle scores 1.000" in again.path.read_text(encoding="utf-8")


def test_the_stance_reader_never_sees_the_record(both):
    with Reader(both.folder) as reader:
        ((key,),) = reader.db.execute("SELECT key FROM units WHERE condition = 'stance' LIMIT 1")
        (call,) = reader.calls(key)
    assert "# The record" not in call.messages[0]["content"]


def test_failures_are_counted_apart_and_tried_again(sets, tmp_path):
    broken = [True]

    def flaky(request):
        asked = request.messages[1]["content"]
        return "?" if broken and 'Yes please."\n</' in asked else oracle(request)

    first = siminter.calibrate(scripted(m=flaky), sets, tmp_path, tasks=["acceptance"], sample=6)
    row = rows(first)["acceptance", "m"]
    assert not first.complete
    assert (row["judged"], row["failed"], row["failures"]) == (4, 2, {"malformed": 2})
    assert row["scores"][0]["missing"] == "no label is 'accepted'"
    broken.clear()
    again = siminter.calibrate(scripted(m=flaky), sets, tmp_path, tasks=["acceptance"], sample=6)
    row = rows(again)["acceptance", "m"]
    assert (row["judged"], row["failed"], row["calls"]) == (6, 0, 6 + 2 * 4)


def test_nothing_is_paid_for_twice(fake, sets, tmp_path):
    def calls(**choice):
        before = len(fake.requests)
        outcome = siminter.calibrate(served(fake), sets, tmp_path, **choice)
        return len(fake.requests) - before, outcome

    calls(tasks=["mentions", "aspects"], sample=2)
    assert calls(tasks=["aspects", "mentions"], sample=2)[0] == 0
    assert calls(tasks=["aspects"], sample=2)[0] == 0
    _, outcome = calls(tasks=["mentions", "ratings"], sample=2)
    with Reader(tmp_path) as reader:
        assert sum(usage.calls for usage in reader.usage()) == 4
    row = rows(outcome)["ratings", "default"]
    assert row["usd"] == pytest.approx(row["tokens"] * 2e-6)
    assert row["tokens"] > 0


def test_a_budget_stops_it_and_the_rest_waits(fake, sets, tmp_path):
    study = served(fake, concurrency=1, budget={"tokens": 3500})
    stopped = siminter.calibrate(study, sets, tmp_path, tasks=["satisfaction"])
    row = rows(stopped)["satisfaction", "default"]
    assert 0 < row["judged"] < row["cases"] and not row["failed"]
    assert any(banner.startswith("Unfinished") for banner in stopped.report.page.banners)
    done = siminter.calibrate(served(fake), sets, tmp_path, tasks=["satisfaction"])
    assert rows(done)["satisfaction", "default"]["calls"] == row["cases"]


def test_it_runs_the_studys_own_judges_and_prompts(fake, sets, tmp_path):
    for name in ("judge", "auditor"):
        (tmp_path / f"{name}.yaml").write_text(f"system: My own {name}.", encoding="utf-8")
    study = served(
        fake,
        judges={"mine": {"type": "acceptance", "prompts": str(tmp_path / "judge.yaml")}},
        auditor={"prompts": str(tmp_path / "auditor.yaml")},
    )
    tasks = ["acceptance", "stance", "auditor", "aspects"]
    siminter.calibrate(study, sets, tmp_path / "run", tasks=tasks, sample=1)
    with Reader(tmp_path / "run") as reader:
        units = reader.db.execute("SELECT condition, key FROM units").fetchall()
        system = {role: reader.calls(key)[0].messages[0]["content"] for role, key in units}
    assert system["acceptance"].startswith("My own judge.")
    assert system["stance"].startswith("My own auditor.")
    assert system["auditor"].startswith("My own auditor.")
    assert "recommender of restaurants" in system["aspects"]


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        ({"tasks": ["aspect"]}, "Did you mean 'aspects'"),
        ({"models": ["oracel"]}, "Did you mean 'oracle'"),
        ({"split": "train"}, "dev, test"),
        ({"tasks": ["acceptance"]}, r"no iard/\*.json and no redial/"),
        ({}, "Put each label set in a folder"),
    ],
)
def test_a_wrong_choice_is_refused_before_anything_is_written(tmp_path, choice, message):
    with pytest.raises(InputError, match=message):
        siminter.calibrate(scripted(oracle=oracle), tmp_path, tmp_path / "run", **choice)
    assert not (tmp_path / "run").exists()


def test_the_command_takes_the_tasks_that_have_labels(fake, tmp_path):
    (tmp_path / "MAMS").mkdir()
    write_mams(tmp_path / "MAMS")
    (study := tmp_path / "study.yaml").write_text(yaml.safe_dump(served(fake)), encoding="utf-8")
    app = typer.Typer()
    app.command()(command)
    arguments = [study, "--labels", tmp_path, "--out", tmp_path / "run", "--split", "dev"]
    result = CliRunner().invoke(app, list(map(str, arguments)))
    assert result.exit_code == 0
    assert "dev cases" in result.output
    assert {row["task"] for row in siminter.write_report(tmp_path / "run").results["tasks"]} == {
        "aspects"
    }
