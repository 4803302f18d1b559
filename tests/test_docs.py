"""Every code block of the manual runs, on the bundled sample and the fake endpoint.

A block whose first line is `# name.py` or `# name.yaml` is a file for the rest of its page.
"""

import re
import shlex
import shutil
from pathlib import Path
from unittest import mock

import pandas as pd
import pytest
import typer.main
import yaml
from typer.testing import CliRunner

import siminter
from siminter.cli import build
from siminter.orchestrator.cast import Cast
from siminter.orchestrator.study import load_study
from tests.fake import fake_server
from tests.runs import on, sweep, write

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
FILE = re.compile(r"# (\w+\.(?:py|yaml))\n")
# These wait for a person, or need a download. Their arguments are checked; other tests run them.
PARSED_ONLY = re.compile(
    r"serve-fake|--web|chat |train |recall |calibrate |annotate score|cross-crs"
)


@pytest.fixture(scope="module")
def endpoint():
    with fake_server() as fake:
        yield fake


@pytest.fixture(scope="module")
def desk(tmp_path_factory, endpoint):
    """What the pages take for granted: a study, a finished run and some tables."""
    folder = tmp_path_factory.mktemp("desk")
    shutil.copytree(ROOT / "configs", folder / "configs")
    study = on(endpoint, conditions=["full"], crs={"chat": "llm"}, judges=["acceptance", "aspects"])
    sweep(write(folder, study), folder / "runs" / "demo")
    ratings = [(reader, isbn, 1 + (reader + isbn) % 5) for reader in range(3) for isbn in range(9)]
    pd.DataFrame(ratings, columns=["reader", "isbn", "rating"]).to_csv(
        folder / "ratings.csv", index=False
    )
    books = {"isbn": range(9), "title": [f"Volume {n}" for n in range(9)], "author": "Anonymous"}
    pd.DataFrame(books).to_excel(folder / "books.xlsx", index=False)
    (folder / "chats.csv").write_text("dialogue,reader,speaker,text\n1,0,user,A book please\n")
    return folder


def run_study(settings, endpoint):
    if "recommenders" in settings:
        assert siminter.discover({"data": "sample", **settings}, "runs/block").complete
        return
    study = {**on(endpoint, judges=["acceptance", "aspects"]), **settings}
    study["models"] = on(endpoint)["models"] | study["models"]
    if study["data"]["type"] != "tables":
        study["data"] = {"type": "sample"}
    if "checkpoint" in str(settings):  # training is for the recommenders' own tests
        assert Cast(*load_study(study)).crs
    else:
        assert siminter.plan(study).conversations > 0


def run_command(line, endpoint):
    words = shlex.split(line.removesuffix("&"), comments=True)[1:]
    if PARSED_ONLY.search(line):
        command = typer.main.get_command(build())
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        command.make_context("siminter", words)
        return
    if words[0] in ("run", "plan", "fidelity", "judge"):
        settings = [
            f"models.default={{name: fake, base_url: '{endpoint.url}'}}",
            "data={type: sample}",
        ]
        settings += ["users.sample=2", "repeats=1", "analysis.embeddings=false", "engine=local"]
        words += [part for setting in settings for part in ("--set", setting)]
    elif words[0] == "init":
        Path("study.yaml").unlink()
    result = CliRunner().invoke(build(), words, catch_exceptions=False)
    assert result.exit_code == 0, f"{line}\n{result.output}"


def run_python(code, folder):
    names = {"__name__": "__main__"}
    exec(code, names)
    for name, test in names.items():
        if name.startswith("test_"):
            test(folder / name)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_code_of_a_page_runs(page, desk, endpoint, tmp_path, monkeypatch):
    shutil.copytree(desk, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    blocks = BLOCK.findall(page.read_text(encoding="utf-8"))
    for _, code in blocks:
        if named := FILE.match(code):
            Path(named[1]).write_text(code, encoding="utf-8")
    # Drawing is most of a small report's time, and the report's own tests cover it.
    with mock.patch("matplotlib.figure.Figure.draw"):
        for language, code in blocks:
            assert language in ("python", "yaml", "sh", "text", "bibtex")
            if language == "python":
                run_python(code, tmp_path)
            elif language == "yaml" and not FILE.match(code):
                run_study(yaml.safe_load(code), endpoint)
            elif language == "sh":
                for line in code.replace("\\\n", " ").splitlines():
                    if line.startswith("siminter "):
                        run_command(line, endpoint)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_of_a_page_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []
