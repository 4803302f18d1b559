import csv
import json
import os
import shutil
import subprocess
import sys

import pytest
from playwright.sync_api import sync_playwright

from siminter.cli.summary import show
from siminter.core.records import Failure
from siminter.report.page import caveats
from siminter.report.tables import P, number
from siminter.store.manifest import DataInfo, ModelInfo
from siminter.workflows.report import write_report
from tests.evaluation.runs import (
    CRASH,
    Talk,
    aspects,
    describe,
    random_run,
    reactions,
    user,
    write_run,
)


def strict(written):
    text = written.path.with_name("results.json").read_text(encoding="utf-8")
    return json.loads(text, parse_constant=pytest.fail)


def pick(rows, **where):
    (row,) = (row for row in rows if where.items() <= row.items())
    return row


def judged(*outcomes, named=()):
    return {"acceptance": reactions(*outcomes), "aspects": aspects(*named)}


def test_a_rebuild_in_another_process_gives_the_same_files(tmp_path):
    run = random_run(tmp_path, 12, ["full", "statistical_only"], ["best", "fair", "poor"])
    written = write_report(run)
    assert "`best` has the highest acceptance rate" in written.page.findings[0]

    def files():
        return {path: path.read_bytes() for path in (run / "report").rglob("*.*")}

    before = files()
    assert {"primary.tex", "users.csv", "intervals.pdf"} <= {path.name for path in before}
    (run / "report" / "tables" / "earlier.csv").touch()
    command = [sys.executable, "-m", "siminter", "report", run]
    subprocess.run(
        command, check=True, capture_output=True, env=os.environ | {"PYTHONHASHSEED": "1"}
    )
    assert files() == before


def test_one_user_with_no_aspects_gets_values_and_no_test(tmp_path):
    talks = [Talk(verdicts=judged("accepted")), Talk(condition="plain", verdicts=judged("neutral"))]
    written = write_report(write_run(tmp_path, talks))
    results = strict(written)
    cell = pick(results["cells"], metric="aspect_entropy", condition="full")
    assert (cell["mean"], cell["low"], cell["high"], cell["n"]) == (0, None, None, 1)
    test = pick(results["comparisons"], metric="acceptance_rate")
    assert (test["a"], test["delta"], test["dz"], test["p_holm"]) == ("full", 1, None, None)
    assert all("too few to test" in finding for finding in written.page.findings)


def test_a_constant_difference_an_empty_cell_and_a_dead_crs(tmp_path):
    talks = [
        talk
        for who in "abcdefgh"
        for talk in (
            Talk(who, crs="good", verdicts=judged("accepted")),
            Talk(who, crs="half", verdicts=judged("accepted", "rejected")),
            Talk(who, crs="dead", failure=CRASH),
            Talk(who, crs="later", pending=True),
        )
    ]
    written = write_report(write_run(tmp_path, talks))
    results = strict(written)
    test = pick(results["comparisons"], metric="acceptance_rate", a="good", b="half")
    assert (test["delta"], test["dz"], test["p"], test["p_holm"]) == (0.5, None, 2**-7, 2**-6)
    dead = pick(results["cells"], metric="acceptance_rate", crs="dead")
    assert (dead["mean"], dead["n"], dead["failed"]) == (None, 0, 8)
    scored = {(c["crs"], c["metric"]): c["mean"] for c in results["cells"] if c["n"]}
    scored |= {(c["crs"], c["metric"]): c["value"] for c in results["pooled"] if not c["reason"]}
    assert {key: value for key, value in scored.items() if key[0] in ("dead", "later")} == {
        ("dead", "crs_failure_rate"): 1
    }
    assert [each["rank"] for each in results["leaderboard"]] == [1, 2, None, None]
    assert "unfinished: 8 conversations still" in written.page.banners[0]
    assert any("Every conversation with `dead` failed" in text for text in written.page.findings)


@pytest.mark.parametrize("talks", [[], [Talk(pending=True)], [Talk(failure=CRASH)]])
def test_a_run_with_nothing_completed_says_so(tmp_path, talks):
    assert (
        "No conversation has completed" in write_report(write_run(tmp_path, talks)).page.findings[0]
    )


def test_a_fake_endpoint_a_small_model_and_synthetic_users_get_banners():
    models = {"a": ModelInfo(name="gpt", fake=True), "b": ModelInfo(name="Smol", small=True)}
    fake, demo = caveats(describe({}, models=models, data=DataInfo(name="x", synthetic=True)))
    assert "fake endpoint" in fake
    assert "demonstration" in demo and "a small model (Smol) and synthetic users" in demo
    assert caveats(describe({}, models={"a": ModelInfo(name="gpt")})) == []


def test_small_numbers_are_not_rounded_to_zero():
    shown = map(number, [P(0.0004), P(0.05), 0.00042, -0.25, -1e-15, 12345, 15.26, None])
    assert list(shown) == ["<0.001", "0.050", "0.00042", "−0.250", "0.000", "12,345", "15.26", "–"]


MARKUP = "<img src=x onerror=\"document.title='ran'\"> </dd><script>document.title='ran'</script>"
TEX = r"[red]\input{x} 5% & $a_b^c$ #~"


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    broke = Failure(
        owner="crs", reason="x", message="=1+1\n\x1b[2J 电影 🎬 http://me:hunter2@host/?k=hunter2"
    )
    talks = [
        Talk(
            who, condition, crs, turns=[user(MARKUP)], verdicts=judged(outcome, named=["电影", "é"])
        )
        for who, outcome in (("=2+2", "accepted"), ("@b", "rejected"))
        for condition in (TEX, "=cmd|'x'")
        for crs in (MARKUP, "../-1")
    ]
    study = {"crs": {"x": {"url": "http://host/"}}}
    folder = tmp_path_factory.mktemp("awkward")
    return write_report(write_run(folder, [*talks, Talk("c", failure=broke)], study=study))


def test_text_stays_text_in_the_browser_and_the_page_needs_no_other_file(awkward):
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page, requests = browser.new_page(bypass_csp=True), []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(awkward.path.as_uri())
        assert page.title() != "ran" and page.locator("script, [onerror]").count() == 0
        assert page.locator("dd").first.text_content() == MARKUP
        drawn = page.evaluate("[...document.images].map(image => image.naturalWidth > 0)")
    assert drawn == [True, True]
    assert [url for url in requests if not url.startswith("data:")] == [awkward.path.as_uri()]


def test_text_stays_text_in_a_spreadsheet_and_a_terminal(awkward, capsys):
    cells = set()
    for path in awkward.path.parent.glob("tables/*.csv"):
        with path.open(encoding="utf-8-sig", newline="") as file:
            cells |= {cell for row in csv.reader(file) for cell in row}
    assert {"'=2+2", "'@b", "'=cmd|'x'"} <= cells
    assert not [cell for cell in cells if cell.startswith(("=", "@", "+"))]
    show(awkward)
    assert "[red]" in capsys.readouterr().out


def test_no_password_in_a_failure_reaches_the_report(awkward):
    assert not [
        path for path in awkward.path.parent.rglob("*.*") if b"hunter2" in path.read_bytes()
    ]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_every_table_and_figure_compiles_in_latex(awkward, tmp_path):
    shutil.copytree(awkward.path.parent, tmp_path, dirs_exist_ok=True)
    parts = [rf"\input{{tables/{path.name}}}" for path in tmp_path.glob("tables/*.tex")]
    parts += [rf"\includegraphics{{figures/{path.name}}}" for path in tmp_path.glob("figures/*")]
    head = r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}"
    body = "\\clearpage\n".join(parts)
    (tmp_path / "paper.tex").write_text(rf"{head}{body}\end{{document}}", encoding="utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, check=False)
    assert done.returncode == 0, done.stdout[-800:]
    assert len(parts) > 10
