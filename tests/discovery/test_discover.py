import csv
import json
import re
import subprocess
import sys
from concurrent.futures import BrokenExecutor, ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from siminter.core.errors import Halt, InputError
from siminter.core.studyfile import read_yaml
from siminter.discovery.population import Split
from siminter.discovery.study import Plan
from siminter.report import discovery_plots
from siminter.report.figures import Figure
from siminter.store.hooks import Hooks
from siminter.store.writer import Writer
from siminter.workflows.discover import discover
from siminter.workflows.report import write_report
from siminter.workflows.status import status
from tests.discovery.small import simulation

ROOT = Path(__file__).parents[2]
STUDY = {
    "data": "sample",
    "days": 6,
    "recommenders": ["cbf", "cft"],
    "grid": {"threshold": [0.5, 1.0]},
}


class Counting(ThreadPoolExecutor):
    """Stands in the seam for the worker processes."""

    def __init__(self):
        super().__init__(1)
        self.tasks = []

    def submit(self, task):
        self.tasks.append(task)
        return super().submit(task)


def run(out, hooks=None, **settings):
    pool = Counting()
    return discover(STUDY | settings, out, executor=lambda _: pool, hooks=hooks), pool.tasks


@pytest.fixture
def undrawn(monkeypatch):
    """Drawing takes most of a small run's time."""
    monkeypatch.setattr(
        discovery_plots, "draw", lambda name, text, *_: Figure(name, text, b"", b"")
    )


def rows(outcome, sheet):
    with (outcome.folder / "report/tables" / sheet).open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def means(outcome, metric="precision"):
    cells = outcome.report.results["cells"]
    return {(c["condition"], c["crs"]): c["mean"] for c in cells if c["metric"] == metric}


def test_a_users_own_tables_give_the_precision_of_their_own_ratings(tmp_path, undrawn):
    grades = {"007": "55511", "Zoë": "54321"}
    lines = [f"{who};0{n};{g},0" for who, own in grades.items() for n, g in enumerate(own)]
    (tmp_path / "r.csv").write_text("\n".join(["User;Item;Rating", *lines]), encoding="utf-8")
    lines = [f"0{n},Book {n},{'poetry' if n % 2 else 'crime'}" for n in range(10)]
    (tmp_path / "i.csv").write_text("\n".join(["item,title,genres", *lines]), encoding="utf-8")
    files = {"ratings": tmp_path / "r.csv", "items": tmp_path / "i.csv"}
    outcome, _ = run(
        tmp_path / "run",
        data={"type": "tables", "scale": [1, 5], **files},
        recommenders=["random", "cft"],
        initial="empty",
        grid={},
        users={"min_ratings": 4},
    )
    # In six days `random` has offered all ten books, of which each user rated five.
    found = {
        row["user"]: [float(row[name]) for name in ("precision", "unrated_share", "recall")]
        for row in rows(outcome, "users.csv")
        if row["crs"] == "random"
    }
    assert found == {"007": [0.6, 0.5, 1], "Zoë": [0.4, 0.5, 1]}
    assert outcome.complete and means(outcome)["discovery", "random"] == 0.5


def test_the_sample_study_reports_the_grid_the_curves_forgetting_and_tests(tmp_path):
    study = read_yaml(ROOT / "configs/discover-sample.yaml")
    outcome, _ = run(tmp_path, **study | {"seeds": [1]})
    figures = {path.stem for path in (tmp_path / "report/figures").iterdir()}
    assert figures == {"by-threshold", "learning", "forgetting"}
    assert outcome.complete
    assert len(means(outcome)) == 7 * 4
    assert "synthetic" in outcome.report.page.banners[0]

    values = {}
    for row in rows(outcome, "users.csv"):
        values.setdefault((row["condition"], row["crs"]), []).append(float(row["precision"]))
    ours, theirs = values["threshold=0.4", "cft"], values["threshold=0.4", "cbf"]
    assert means(outcome)["threshold=0.4", "cft"] == pytest.approx(np.mean(ours))
    wanted = ("precision", "threshold=0.4", "cft", "cbf")
    comparisons = outcome.report.results["comparisons"]
    (test,) = (c for c in comparisons if (c["metric"], c["within"], c["a"], c["b"]) == wanted)
    assert test["delta"] == pytest.approx(np.mean(ours) - np.mean(theirs))
    assert test["p"] == pytest.approx(stats.ttest_rel(ours, theirs).pvalue)
    assert test["p_holm"] > test["p"]


def test_identical_simulations_run_once_and_are_tested_once(tmp_path, undrawn):
    outcome, tasks = run(tmp_path)
    assert [task.spec for task in tasks] == [{"type": "cbf"}, {"type": "cft", "threshold": 0.5}]
    assert status(tmp_path)["conversations"]["completed"] == 4
    assert len(set(means(outcome).values())) == 2
    assert sum(test["primary"] for test in outcome.report.results["comparisons"]) == 1


def test_an_edited_study_runs_only_what_is_missing_and_mixes_nothing_in(tmp_path, undrawn):
    first = means(run(tmp_path)[0])
    assert run(tmp_path, workers=3)[1] == []
    wider, tasks = run(tmp_path, grid={"threshold": [0.5, 0.6]})
    assert [task.spec["threshold"] for task in tasks] == [0.6]
    assert {condition for condition, _ in means(wider)} == {"threshold=0.5", "threshold=0.6"}
    longer, tasks = run(tmp_path, days=12)
    assert len(tasks) == 2
    assert means(longer) != first
    back, tasks = run(tmp_path)
    assert (means(back), tasks) == (first, [])


def test_an_interrupted_run_resumes_to_the_same_results(tmp_path, undrawn):
    def interrupt(pulse, done, total):
        if pulse.state == "running" and done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run(tmp_path / "a", Hooks(on_pulse=interrupt), workers=1)
    assert status(tmp_path / "a")["state"] == "stopped"
    assert "Only 3 of 4" in write_report(tmp_path / "a").page.banners[-1]
    resumed, tasks = run(tmp_path / "a")
    assert len(tasks) == 1
    assert resumed.report.results == run(tmp_path / "b")[0].report.results


def test_serving_only_the_easily_pleased_does_not_make_a_recommender_the_leader(tmp_path, undrawn):
    outcome, _ = run(tmp_path, grid={}, recommenders=["random", "popularity"])
    rest = [0.1] * 11
    with Writer(tmp_path) as writer:
        for label, values in (("random", [0.8] + [None] * 11), ("popularity", [0.9, *rest])):
            edit = "UPDATE units SET result = json_set(result, '$.final.precision', json(?))"
            writer.db.execute(f"{edit} WHERE crs = ?", (json.dumps(values), label))
    findings = " ".join(write_report(outcome.folder).page.findings)
    assert "with `random` (1)" in findings
    assert "is 0.900, for `popularity`" in findings


def test_a_users_values_are_averaged_over_seeds_and_folds(tmp_path, undrawn):
    settings = {"grid": {}, "recommenders": ["cbf"], "folds": 2}
    both, tasks = run(tmp_path, seeds=[1, 2], **settings)
    assert [(task.seed, task.fold) for task in tasks] == [(1, 0), (1, 1), (2, 0), (2, 1)]
    each = np.array([task().final["held_out_accuracy"] for task in tasks], float)
    verdicts = [
        liked
        for task in tasks
        for rounds in simulation(
            Split(task.people, task.procedure, task.seed, task.fold), "cbf"
        ).days()
        for outcomes in rounds
        for liked in outcomes.rated.liked
    ]
    (pooled,) = both.report.results["pooled"]
    assert (pooled["value"], pooled["n"]) == (pytest.approx(np.mean(verdicts)), len(verdicts))
    assert [*means(both, "held_out_accuracy").values()] == [pytest.approx(each.mean())]


def test_a_grid_reaches_the_procedure_and_leaves_a_recommenders_own_option_alone():
    grid = {"forgetting": [0.1], "initial": {"size": np.arange(2, 4)}, "candidates": "rated"}
    recommenders = ["cbf", {"fixed": {"type": "cbf", "forgetting": 0}}, "random"]
    tasks = Plan(STUDY | {"grid": grid, "recommenders": recommenders}).tasks.values()
    assert {task.procedure.candidates for task in tasks} == {"rated"}
    assert [(task.procedure.initial.size, task.spec.get("forgetting")) for task in tasks] == [
        (size, rate) for size in (2, 3) for rate in (0.1, 0, None)
    ]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"grid": {"treshold": [0.5]}}, "grid.treshold: .* Did you mean 'threshold'"),
        ({"grid": {"threshold": [1.5]}}, "cft.threshold: .*less than or equal to 1"),
        ({"grid": {"threshold": [0.5, 0.5]}}, "listed twice"),
        ({"grid": {"threshold": []}}, "at least 1 item"),
        ({"grid": {"seed": [1, 2]}}, "seeds: "),
        ({"grid": {"days": [*range(1, 99)], "per_day": [*range(1, 99)]}}, "the limit is 5,000"),
        ({"recommenders": []}, "at least one"),
        ({"recommenders": ["cbff"]}, "Did you mean 'cbf'"),
        ({"arrival_days": 7}, "would never join"),
        ({"initial": "given"}, "go together"),
        ({"attributes": ["genre"]}, "Did you mean 'genres'"),
        ({"analysis": {"primary": "held_out_accuracy"}}, "needs `folds`"),
    ],
)
def test_a_bad_study_is_refused_before_a_folder_is_made(tmp_path, settings, message):
    with pytest.raises(InputError, match=message):
        run(tmp_path / "run", **settings)
    assert not (tmp_path / "run").exists()


def test_a_second_writer_is_refused(tmp_path):
    with Writer(tmp_path), pytest.raises(InputError, match="Another process"):
        run(tmp_path)


def test_a_dead_worker_stops_the_run_and_leaves_its_work_pending(tmp_path, undrawn):
    def die(workers):
        raise BrokenExecutor

    progress = discover(STUDY, tmp_path, executor=die).progress
    assert (progress["state"], progress["conversations"]["pending"]) == ("stopped", 4)
    assert "worker process died" in progress["reasons"][0]


def test_the_documented_plugin_runs_and_its_exception_is_a_stored_failure(tmp_path, undrawn):
    page = (ROOT / "docs/discovery.md").read_text(encoding="utf-8")
    (code,) = (
        block for block in re.findall(r"```python\n(.*?)```", page, re.S) if "class" in block
    )
    plugin = tmp_path / "mine.py"
    settings = {"recommenders": ["cbf", f"{plugin}:ItemMean"], "grid": {"prior": [1, 5]}}

    plugin.write_text(code.replace("return ", "return 1 / 0 + "), encoding="utf-8")
    outcome, _ = run(tmp_path / "run", **settings)
    (cause,) = outcome.progress["failures"]
    assert (outcome.complete, cause["owner"], cause["count"]) == (False, "plugin", 2)
    assert "ZeroDivisionError" in cause["example"]
    assert "mine.py" in cause["example"]
    assert means(outcome)["prior=1", "ItemMean"] is None

    plugin.write_text(code, encoding="utf-8")
    outcome, tasks = run(tmp_path / "run", **settings)
    assert (outcome.complete, len(tasks)) == (True, 2)
    assert means(outcome)["prior=1", "ItemMean"] > 0

    plugin.write_text(code.replace("0.5", "0.6"), encoding="utf-8")
    with pytest.raises(Halt, match="edited during the run"):
        tasks[0]()


SCRIPT = """
import siminter
from siminter.discovery.recommender import Recommender

print("started")
LAST = 1

class Newest(Recommender):
    class Options(Recommender.Options):
        power: int = 1

    def score(self, users, items):
        return (items + LAST) ** self.options.power

study = {"data": "sample", "days": 2, "recommenders": [Newest, "random"], "workers": 2}
print(siminter.discover(study, "run").complete)
"""


def test_a_script_with_no_main_guard_runs_its_own_class_in_worker_processes(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT, encoding="utf-8")
    done = subprocess.run(
        [sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.stdout.split() == ["started", "True"], done.stderr


@pytest.mark.parametrize(
    ("config", "folder", "users"),
    [("movielens", "ml-latest-small", 610), ("restaurants", "uci-restaurants", 138)],
)
def test_the_ready_studies_take_every_user_of_the_real_data(real_data, config, folder, users):
    plan = Plan(ROOT / f"configs/discover-{config}.yaml", [f"data.path={real_data / folder}"])
    assert len(plan.people.users) == users
    assert len(plan.tasks) == (1 + 4 * 6 + 4) * len(plan.seeds)
