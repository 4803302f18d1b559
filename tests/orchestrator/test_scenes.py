import asyncio
import threading
import time
from typing import Any

import pytest
from pydantic import BaseModel

import siminter
from siminter import Audit, Flag, Note, Reply, Traits
from siminter.core.errors import UnitError
from siminter.store.reader import Reader
from siminter.testing import small_study
from tests.runs import calls, conversations, sweep


def speakers(conversation):
    return [turn.speaker for turn in conversation.turns]


class Leaving(siminter.CRS):
    async def respond(self, turns):
        return Reply(text="Try Alien (1979). Goodbye.", end=True)


class Impatient(siminter.Observer):
    async def respond(self, turns):
        return Note(text="enough", end=len(turns) >= 5)


def test_the_user_opens_and_has_the_last_word_at_the_cap(tmp_path):
    sweep(small_study(), tmp_path)
    for one in conversations(tmp_path):
        assert (speakers(one), one.end_reason) == (["user", "crs"] * 3 + ["user"], "max_turns")


def test_the_user_answers_a_crs_that_ends_the_conversation(tmp_path):
    sweep(small_study(crs=[Leaving]), tmp_path)
    for one in conversations(tmp_path):
        assert (speakers(one), one.end_reason) == (["user", "crs", "user"], "crs")


def test_an_observer_notes_each_exchange_and_names_the_ending(tmp_path):
    sweep(small_study(observers={"clock": Impatient}), tmp_path)
    for one in conversations(tmp_path):
        assert one.end_reason == "clock"
        assert [(note.observer, note.turn) for note in one.notes] == [("clock", 2), ("clock", 4)]


def test_an_interview_is_made_once_for_all_of_a_users_conversations(tmp_path):
    sweep(small_study(conditions=["full"], crs=["popularity", "random"]), tmp_path)
    assert len(conversations(tmp_path)) == 8
    assert sum(call.role == "interviewee" for call in calls(tmp_path)) == 2 * 5


class Scripted(siminter.Auditor):
    class Options(siminter.Auditor.Options):
        refusals: int

    tries = 0

    async def respond(self, turns):
        Scripted.tries += 1
        flags = (Flag(turn=3, kind="fabrication", severity="high", evidence="an invented uncle"),)
        if Scripted.tries <= self.options.refusals:
            return Audit(verdict="REGENERATE", flags=flags * 3)
        return Audit(verdict="PARTIAL", flags=flags, dropped=(3,))


class Counting(siminter.Enricher):
    async def respond(self, turns):
        Counting.read = turns
        return Traits()


def audited(folder, refusals):
    Scripted.tries = 0
    study = small_study(
        users={"sample": 1},
        conditions=["full", "statistical_only"],
        auditor={"type": Scripted, "refusals": refusals},
        enricher=Counting,
    )
    sweep(study, folder)
    with Reader(folder) as reader:
        (enrichment,) = reader.enrichments()
    return study, enrichment


def test_a_third_interview_may_pass_and_its_dropped_turns_are_not_enriched(tmp_path):
    _, enrichment = audited(tmp_path, refusals=2)
    last = enrichment.interview.attempts[-1].turns
    assert len(enrichment.interview.attempts) == 3
    assert Counting.read == last[:2] + last[4:]
    briefs = [call.messages[0] for call in calls(tmp_path) if call.role == "interviewee"]
    assert briefs[0] != briefs[5]


def test_a_user_whose_interviews_are_all_refused_fails_visibly_and_for_good(tmp_path):
    study, enrichment = audited(tmp_path, refusals=3)
    assert enrichment.failure.reason == "interview_refused"
    sweep(study, tmp_path)
    assert Scripted.tries == 3
    assert {(one.condition, one.status) for one in conversations(tmp_path)} == {
        ("full", "failed"),
        ("statistical_only", "completed"),
    }


class Faulty(siminter.CRS):
    class Options(siminter.CRS.Options):
        fault: str

    async def respond(self, turns):
        if self.seat.seed % 2:
            return "Try Alien (1979)."
        if self.options.fault == "hang":
            await asyncio.Event().wait()
        if self.options.fault == "block":
            time.sleep(1000)
        if self.options.fault == "exit":
            raise SystemExit(3)
        if self.options.fault == "cancel":
            raise asyncio.CancelledError
        return None if self.options.fault == "nothing" else 1 / 0


@pytest.mark.parametrize(
    ("fault", "reason", "said"),
    [
        ("raise", "exception", "else 1 / 0"),
        ("hang", "timeout", "test_scenes.py"),
        ("block", "exception", "time.sleep(1000)"),
        ("exit", "exception", "SystemExit"),
        ("cancel", "exception", "CancelledError"),
        ("nothing", "bad_reply", "not None"),
    ],
)
def test_a_plug_ins_fault_fails_its_own_conversation_alone(tmp_path, fault, reason, said):
    crs = {"mine": {"type": Faulty, "fault": fault, "timeout": 0.3}}
    outcome = sweep(small_study(crs=crs, repeats=3), tmp_path)
    (cause,) = outcome.progress["failures"]
    assert (cause["owner"], cause["reason"]) == ("plugin", reason)
    assert said in cause["example"]
    assert "actor.py" not in cause["example"]
    assert {one.status for one in conversations(tmp_path)} == {"completed", "failed"}


@pytest.mark.parametrize(
    ("hangs", "error", "cause"),
    [
        (False, None, ("plugin", "exception")),
        (True, None, ("plugin", "exception")),
        (False, UnitError("crs", "error_page", "HTTP 500", final=True), ("crs", "error_page")),
    ],
)
def test_a_fault_on_leaving_stops_no_sweep_and_hides_no_earlier_one(tmp_path, hangs, error, cause):
    class Untidy(siminter.CRS):
        async def respond(self, turns):
            if error:
                raise error
            return "Try Alien (1979)."

        async def leave(self):
            await asyncio.sleep(1000 * hangs)
            raise KeyError("no such session")

    study = small_study(crs={"mine": {"type": Untidy, "timeout": 0.3}})
    (found,) = sweep(study, tmp_path).progress["failures"]
    assert (found["owner"], found["reason"], found["count"]) == (*cause, 4)


def test_a_verdict_that_cannot_be_stored_is_that_judges_failure(tmp_path):
    class Opaque(siminter.Judge):
        class Verdict(BaseModel):
            details: Any

        async def respond(self, turns):
            return self.Verdict(details=object())

    (cause,) = sweep(small_study(judges={"mine": Opaque}), tmp_path).progress["failures"]
    assert (cause["what"], cause["reason"], cause["count"]) == ("mine", "bad_reply", 4)


def test_a_role_that_is_not_async_runs_beside_the_sweep(tmp_path):
    together = threading.Barrier(4, timeout=30)

    class Blocking(siminter.CRS):
        def respond(self, turns):
            together.wait()
            return "Try Alien (1979)."

    assert sweep(small_study(crs=[Blocking]), tmp_path).complete


def test_a_secret_written_into_a_study_is_not_stored(tmp_path):
    class Keyed(Leaving):
        class Options(Leaving.Options):
            api_key: str
            url: str

    crs = {"type": Keyed, "api_key": "hunter2", "url": "http://me:hunter2@127.0.0.1/?k=hunter2"}
    sweep(small_study(crs={"mine": crs}), tmp_path)
    assert b"hunter2" not in (tmp_path / "run.sqlite").read_bytes()
