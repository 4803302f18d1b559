import json
import os
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest
import yaml

import siminter
from tests.runs import command, on, sweep, write

CONFIGS = Path(__file__).parents[2] / "configs"
KEY = "sk-made-up-for-this-test-0123456789"


def test_a_study_goes_from_file_to_report_and_its_key_is_written_nowhere(tmp_path, fake):
    fake.configure(key=KEY)
    folder = tmp_path / "mes études"
    folder.mkdir()
    study = write(folder, on(fake, model={"api_key_env": "KEY"}, conditions=["full"]))
    run = folder / "run"
    code, output = command("run", study, "--out", run, env=os.environ | {"KEY": KEY})
    assert code == 0, output
    assert "interviewer: " in output
    assert "report.html" in output
    counts = json.loads(command("status", run, "--json")[1])["conversations"]
    assert counts == {"planned": 4, "completed": 4, "failed": 0, "running": 0, "pending": 0}
    assert "fake" in (run / "report" / "report.html").read_text(encoding="utf-8")
    files = [path.read_bytes() for path in run.rglob("*") if path.is_file()]
    assert not any(KEY.encode() in content for content in [*files, output.encode()])


def test_bad_input_exits_with_2_and_one_line(tmp_path):
    code, output = command("status", tmp_path)
    assert (code, len(output.splitlines())) == (2, 1)


def test_help_and_status_import_nothing_heavy():
    script = "import sys, siminter.cli, siminter.workflows.status, siminter.cli.progress\n"
    script += "siminter.cli.build(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"pydantic", "numpy", "aiohttp", "asyncio"} & set(loaded)


def test_plan_makes_no_call_and_foresees_the_calls_and_cost_of_a_run(tmp_path, fake):
    study = on(
        fake,
        model={"price": {"input": 1, "output": 2}, "rpm": 60},
        users={"sample": 8},
        conditions={"full": {}, "statistical_only": {"users": {"sample": 3}, "crs": "chat"}},
        crs={"chat": "llm", "popular": "popularity"},
        judges=["aspects"],
    )
    estimate = siminter.plan(study)
    assert fake.stats["requests"] == 0
    assert [cell.conversations for cell in estimate.cells] == [16, 16, 6]
    assert (estimate.seconds, estimate.bound_by) == (estimate.calls, "models.default.rpm")
    progress = sweep(study, tmp_path, overrides=["models.default.rpm=null"]).progress
    assert estimate.calls == pytest.approx(fake.stats["requests"], rel=0.05)
    assert estimate.usd == pytest.approx(progress["usd"], rel=0.3)


def test_the_papers_study_plans_its_matched_users_with_no_key(real_data):
    local = [f"data.path={real_data / 'redial'}"]
    estimate = siminter.plan(CONFIGS / "paper.yaml", overrides=local)
    users = {cell.condition: cell.users for cell in estimate.cells}
    assert (users["full"], users["statistical_only"], estimate.interviews) == (300, 100, 300)


def test_init_writes_a_valid_study_and_a_schema_that_knows_each_types_options(tmp_path):
    study = siminter.init(tmp_path / "new")
    assert siminter.plan(study).conversations == 2
    schema = json.loads(study.with_name("study.schema.json").read_text(encoding="utf-8"))
    for path in (study, CONFIGS / "paper.yaml", CONFIGS / "demo.yaml"):
        jsonschema.validate(yaml.safe_load(path.read_bytes()), schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"data": "sample", "crs": {"a": {"type": "llm", "url": "x"}}}, schema)
    with pytest.raises(siminter.InputError, match="exists already"):
        siminter.init(study)
