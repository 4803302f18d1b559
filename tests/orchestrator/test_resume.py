"""Nothing is lost, and nothing is paid for twice."""

import signal
import sqlite3
import sys
import time

import pytest

import siminter
from siminter.core.errors import Halt, InputError, UnitError
from siminter.store.writer import Writer
from siminter.testing import ScriptedModel, small_study
from tests.fake import fake_server
from tests.runs import calls, conversations, on, start, sweep, untimed, write

PAPER = {
    "conditions": ["full", "statistical_only"],
    "crs": {"chat": "llm"},
    "judges": ["acceptance", "aspects"],
}


def roles_called(folder, study):
    before = {repr(call) for call in calls(folder)}
    assert sweep(study, folder).complete
    return {call.role for call in calls(folder) if repr(call) not in before}


def test_a_finished_study_makes_no_call_and_needs_no_endpoint(tmp_path):
    with fake_server() as fake:
        sweep(study := on(fake, **PAPER), tmp_path)
        made = fake.stats["requests"]
        assert sweep(study, tmp_path).complete
        assert fake.stats["requests"] == made > 0
    assert sweep(study, tmp_path).complete


POLITE = {"type": "prompt", "prompt": "Polite?", "fields": {"polite": "bool"}}


@pytest.mark.parametrize(
    ("edit", "called"),
    [
        ({"concurrency": 3, "model": {"rpm": 10**6}}, set()),
        ({"domain": {"generic_words": ["movie"]}}, set()),
        ({"judges": {"acceptance": {}, "aspects": {"temperature": 0.1}}}, {"aspects"}),
        ({"judges": ["acceptance", {"manners": POLITE}]}, {"manners"}),
        ({"observers": ["termination", {"manners": POLITE}]}, {"manners"}),
        ({"enricher": {"temperature": 0.1}}, {"enricher", "full", "chat", "acceptance", "aspects"}),
    ],
)
def test_an_edit_runs_only_what_it_changes(tmp_path, fake, edit, called):
    sweep(on(fake, **PAPER), tmp_path)
    assert roles_called(tmp_path, on(fake, **PAPER | edit)) == called


def test_an_added_crs_runs_its_own_cells_and_an_earlier_definition_is_kept_apart(tmp_path, fake):
    sweep(first := on(fake, **PAPER), tmp_path)
    held = conversations(tmp_path)
    sweep(on(fake, **PAPER | {"crs": {"chat": "llm", "random": "random"}}), tmp_path)
    assert [one for one in conversations(tmp_path) if one.crs == "chat"] == held
    sweep(first | {"seed": 8}, tmp_path)
    assert not {one.id for one in held} & {one.id for one in conversations(tmp_path)}
    made = fake.stats["requests"]
    sweep(first, tmp_path)
    assert (conversations(tmp_path), fake.stats["requests"]) == (held, made)


def test_repeats_differ(tmp_path):
    sweep(small_study(repeats=3), tmp_path)
    assert len({tuple(turn.text for turn in one.turns) for one in conversations(tmp_path)}) == 12


def test_editing_a_plug_in_or_the_module_beside_it_changes_the_study(tmp_path):
    source = "import siminter, words\nclass Mine(siminter.CRS):\n"
    source += "    async def respond(self, turns): return words.SAID + '{}'\n"
    study = small_study(crs=[f"{tmp_path}/mine.py:Mine"])
    for word, mark in (("Hello", "."), ("Hello", "!"), ("Good day", "!")):
        (tmp_path / "words.py").write_text(f"SAID = '{word}'")
        (tmp_path / "mine.py").write_text(source.format(mark))
        sweep(study, tmp_path / "run")
        assert {one.turns[1].text for one in conversations(tmp_path / "run")} == {word + mark}


def test_a_budget_stops_the_run_and_a_larger_one_finishes_it_with_no_call_repeated(tmp_path, fake):
    sweep(study := on(fake, **PAPER), tmp_path / "whole")
    whole, tokens = fake.stats["requests"], fake.stats["tokens"]
    progress = sweep(study | {"budget": {"tokens": tokens // 2}}, tmp_path / "halves").progress
    assert (progress["state"], progress["conversations"]["failed"]) == ("stopped", 0)
    assert 0 < progress["tokens"] <= tokens // 2
    assert sweep(study, tmp_path / "halves").progress["tokens"] == tokens
    assert fake.stats["requests"] == 2 * whole
    assert untimed(tmp_path / "halves") == untimed(tmp_path / "whole")


def test_a_budget_holds_over_launches_in_a_folder_that_began_with_no_price(tmp_path, fake):
    sweep(on(fake, crs={"chat": "llm"}), tmp_path)
    priced = {"price": {"input": 1, "output": 1}}
    for _ in range(3):
        sweep(
            on(fake, crs={"chat": "llm"}, repeats=9, model=priced, budget={"usd": 0.01}), tmp_path
        )
    assert 0 < sum(call.usage.cost or 0 for call in calls(tmp_path)) <= 0.01


def test_half_the_budget_buys_the_first_conversations_whole_and_not_half_of_each(tmp_path, fake):
    study = on(fake, **PAPER | {"conditions": ["statistical_only"]}, repeats=10)
    study["models"]["default"]["concurrency"] = 1
    tokens = sweep(study, tmp_path / "whole").progress["tokens"]
    sweep(study | {"budget": {"tokens": tokens // 2}}, tmp_path / "half")
    judged = [len(one.verdicts) == 2 for one in conversations(tmp_path / "half")]
    assert sum(judged) >= len(judged) / 3
    assert all(judged[: len(judged) // 4])


@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
def test_a_run_that_is_killed_and_interrupted_ends_as_an_unbroken_one(tmp_path, fake):
    study = write(tmp_path, on(fake, **PAPER, concurrency=2, repeats=2))
    sweep(study, tmp_path / "whole")
    whole = fake.stats["requests"]
    fake.configure(latency=0.05)
    for ending, code in ((signal.SIGKILL, -9), (signal.SIGINT, 1)):
        goal = fake.stats["requests"] + 25
        process = start("run", study, "--out", tmp_path / "broken")
        while fake.stats["requests"] < goal and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(ending)
        output = process.communicate()[0]
        assert process.returncode == code, output
        assert "Traceback" not in output
    fake.configure(latency=0)
    assert sweep(study, tmp_path / "broken").complete
    assert untimed(tmp_path / "broken") == untimed(tmp_path / "whole")
    assert fake.stats["requests"] - 2 * whole <= 6


def test_a_full_disk_stops_the_run_and_a_resume_finishes_it(tmp_path, fake, monkeypatch):
    sweep(study := on(fake, **PAPER, repeats=4), tmp_path / "whole")
    plan = Writer.plan

    def plan_and_fill_the_disk(writer, *arguments):
        plan(writer, *arguments)
        (pages,) = writer.db.execute("PRAGMA page_count").fetchone()
        writer.db.execute(f"PRAGMA max_page_count = {pages + 20}")

    with monkeypatch.context() as patch, pytest.raises(Halt, match="disk is full"):
        patch.setattr(Writer, "plan", plan_and_fill_the_disk)
        sweep(study, tmp_path / "full")
    assert sweep(study, tmp_path / "full").complete
    assert untimed(tmp_path / "full") == untimed(tmp_path / "whole")


def test_transport_faults_change_no_transcript(tmp_path, fake):
    sweep(study := on(fake, **PAPER), tmp_path / "clean")
    fake.configure(faults={"500": 0.03, "reset": 0.03, "cut": 0.02, "blank": 0.02})
    assert sweep(study, tmp_path / "faulty").complete
    assert fake.stats["faults"] > 0
    assert untimed(tmp_path / "faulty") == untimed(tmp_path / "clean")


def test_no_credit_stops_the_run_and_fails_no_conversation(tmp_path, fake):
    fake.configure(faults={"no_credit": 0.2})
    progress = sweep(on(fake, **PAPER), tmp_path).progress
    assert (progress["state"], progress["conversations"]["failed"]) == ("stopped", 0)
    assert "credit" in progress["reasons"][0]


class Flaky(siminter.CRS):
    error = None

    @classmethod
    def stateful(cls, options):
        return True

    async def respond(self, turns):
        if Flaky.error and len(turns) > 1:
            raise Flaky.error
        return "Try Alien (1979)."


def test_a_crss_own_error_is_a_result_and_stays_counted_when_retried(tmp_path):
    study = small_study(crs=[Flaky])
    Flaky.error = UnitError("crs", "error_page", "HTTP 500", final=True)
    sweep(study, tmp_path)
    Flaky.error = None
    assert sweep(study, tmp_path).progress["conversations"]["failed"] == 4
    assert sweep(study, tmp_path, retry_failed=True).complete
    assert {one.crs_errors for one in conversations(tmp_path)} == {1}


@pytest.mark.parametrize("error", [Halt("down"), UnitError("crs", "connection", "reset")])
def test_a_stateful_conversation_lost_to_infrastructure_restarts_and_says_so(tmp_path, error):
    Flaky.error = error
    assert not sweep(study := small_study(crs=[Flaky]), tmp_path).complete
    Flaky.error = None
    assert sweep(study, tmp_path).complete
    found = {(one.restarts, one.crs_errors, len(one.turns)) for one in conversations(tmp_path)}
    assert found == {(1, 0, 7)}


class Served(siminter.CRS):
    class Options(siminter.CRS.Options):
        url: siminter.Operational[str]

    @classmethod
    def setup(cls, setting):
        shared = siminter.Shared()
        shared.address = setting.options.url
        return shared

    async def respond(self, turns):
        return f"Greetings from {self.options.url}."


def test_a_changed_address_waits_for_the_users_word(tmp_path):
    def at(url, **options):
        return small_study(crs={"mine": {"type": Served, "url": url, **options}})

    def greetings():
        return {one.turns[1].text for one in conversations(tmp_path)}

    sweep(at("old"), tmp_path)
    with pytest.raises(InputError, match=r"from old to new.*--same-system"):
        sweep(at("new"), tmp_path)
    sweep(at("new"), tmp_path, same_system=True)
    sweep(at("new"), tmp_path)
    assert greetings() == {"Greetings from old."}
    sweep(at("newer", version="2"), tmp_path)
    assert greetings() == {"Greetings from newer."}


def test_the_query_of_an_address_is_watched_and_never_stored(tmp_path):
    class Discreet(Served):
        async def respond(self, turns):
            return "Hello."

    def at(query):
        return small_study(crs={"mine": {"type": Discreet, "url": f"http://127.0.0.1/?{query}"}})

    sweep(at("code=hunter22"), tmp_path)
    assert b"hunter22" not in (tmp_path / "run.sqlite").read_bytes()
    with pytest.raises(InputError, match="--same-system") as caught:
        sweep(at("code=hunter23"), tmp_path)
    assert "hunter" not in str(caught.value)


def test_a_second_writer_is_refused(tmp_path):
    with Writer(tmp_path), pytest.raises(InputError, match="Another process is writing"):
        sweep(small_study(), tmp_path)


def test_a_folder_of_a_newer_format_is_refused_untouched(tmp_path):
    sweep(small_study(), tmp_path)
    db = sqlite3.connect(tmp_path / "run.sqlite")
    db.execute("PRAGMA user_version = 99")
    db.close()
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for opening in (lambda: sweep(small_study(), tmp_path), lambda: siminter.status(tmp_path)):
        with pytest.raises(InputError, match="Upgrade SimInter"):
            opening()
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_resume_changes_a_request_whose_every_reply_was_unusable(tmp_path):
    def stubborn(request):
        return "no JSON" if request.schema and not request.temperature else None

    study = small_study(models={"default": {"type": ScriptedModel, "script": stubborn}})
    assert sweep(study, tmp_path).progress["verdicts"]["failed"] == 4
    assert sweep(study, tmp_path).complete
