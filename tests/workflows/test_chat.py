import pytest
from typer.testing import CliRunner

from siminter.cli import build
from siminter.core.errors import InputError
from siminter.workflows.chat import chat
from tests.crs_adapters.servers import serving


async def test_one_crs_of_a_study_answers_without_the_rest_being_set_up():
    async with serving("moviebot") as (_, spec):
        study = {"data": "sample", "crs": {"mine": spec, "needs_a_model": "llm"}}
        async with chat(study, "mine") as session:
            await session.say("Hello")
            assert (await session.say("bye")).text == "Hello|bye" and session.ended
        with pytest.raises(InputError, match="Choose from: mine, needs_a_model"):
            async with chat(study):
                pass


def test_the_command_prints_replies_as_plain_text(tmp_path):
    code = "def reply(messages): return f'\\x1b[2J{len(messages)}'"
    (tmp_path / "bot.py").write_text(code, encoding="utf-8")
    study = "data: sample\ncrs: {bot: {type: python, target: 'bot.py:reply'}}"
    (tmp_path / "study.yaml").write_text(study, encoding="utf-8")
    result = CliRunner().invoke(build(), ["chat", str(tmp_path / "study.yaml")], input="a\n\nb\n")
    assert (result.exit_code, result.stdout) == (0, "bot: \\x1b[2J1\nbot: \\x1b[2J3\n")
