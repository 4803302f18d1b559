"""A run folder that a release has written opens whole in every later one."""

import json
import shutil
from pathlib import Path

import pytest

import siminter
from siminter.store.reader import Reader
from siminter.store.schema import FORMAT
from tests.runs import calls

FIXTURES = Path(__file__).parents[1] / "fixtures"


def lines(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_a_released_format_opens_whole(tmp_path, version):
    run = shutil.copytree(FIXTURES / f"format-{version}", tmp_path / "run")
    exported = lines(siminter.export(run, tmp_path / "now.jsonl"))
    for then, now in zip(lines(run / "conversations.jsonl"), exported, strict=True):
        assert then.items() <= now.items()

    progress = siminter.status(run)
    assert (progress["state"], progress["conversations"]["completed"]) == ("finished", 6)
    usages = [call.usage for call in calls(run) if call.messages]
    assert sum(one.prompt_tokens + one.completion_tokens for one in usages) == progress["tokens"]
    with Reader(run) as reader:
        assert [len(one.interview.attempts[-1].turns) for one in reader.enrichments()] == [10, 10]
        assert all(reader.history(user).dialogues for user in reader.profiles())
        assert len(reader.items) == 150
    assert siminter.write_report(run).path.is_file()
