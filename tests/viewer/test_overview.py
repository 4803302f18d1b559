import shutil
import time

from pydantic import create_model

from siminter.core.records import Failure, Stance, Turn
from siminter.core.verdicts import Acceptance
from siminter.store.journal import Journal, Usage
from siminter.store.progress import read_progress
from siminter.viewer.overview import overview, status
from siminter.viewer.pages import conversation_page
from tests.viewer.script import TIMEOUT, Manners, Script, role

ANN, BOB = "ann/full/chat/mood", "bob/full/chat/mood"


def results(watched):
    return {r.name: (r.mean, r.n) for r in overview(watched.current()).cells[0].results}


def test_a_failure_is_counted_and_is_in_no_mean(script, watched):
    script.judged(ANN)
    script.say(BOB, "Hi")
    watched.current()
    script.end(BOB, failure=TIMEOUT)
    figures = overview(watched.current())
    assert results(watched) == {
        "Success": (1, 1),
        "Flagged by audit": (0, 1),
        "manners.polite": (1, 1),
    }
    assert [(f.cause, f.count) for f in figures.failures] == [("conversation/crs/timeout", 1)]
    for cell, stored in zip(figures.cells, read_progress(script.db)["cells"], strict=True):
        assert cell.progress.model_dump().items() <= stored.items()


def test_a_failure_goes_when_its_retry_succeeds(script, watched):
    script.say(ANN, "Hi")
    script.end(ANN, manners=Failure(owner="model", reason="malformed", message="Not JSON."))
    assert [f.stage for f in overview(watched.current()).failures] == ["manners"]
    script.end(ANN, manners=Manners(polite=False))
    assert overview(watched.current()).failures == ()
    assert results(watched) == {"manners.polite": (0, 1)}


def stance(script, unit, accepted):
    stances = [Stance(item="1", accepted=accepted, source="looked_up")]
    script.turn(script.number[unit], 0, Turn(speaker="user", text="Hm.", stances=stances))
    script.commit()


def test_a_verdict_by_code_stands_over_the_judges(script, watched):
    script.say(ANN)
    stance(script, ANN, accepted=False)
    script.judged(ANN, accepted=True)
    assert results(watched)["Success"] == (0, 1)


def test_with_no_judge_only_a_condition_decided_by_code_has_a_success_rate(tmp_path, watched):
    with Script(tmp_path / "run", judges=()) as script:
        script.say(ANN, "Nothing was offered")
        script.end(ANN)
        assert results(watched) == {}
        stance(script, BOB, accepted=True)
        script.end(BOB)
        assert results(watched) == {"Success": (0.5, 2)}


def rejudged(script, watched, **judges):
    manifest = watched.current().queries.manifest
    script.put("manifest", manifest.model_copy(update={"judges": judges}))
    script.commit()


def test_a_condition_that_the_judge_skips_has_the_success_rate_of_its_stances(script, watched):
    skipping = role("acceptance", Acceptance).model_copy(update={"absent": ("full",)})
    rejudged(script, watched, acceptance=skipping)
    for unit, accepted in ((ANN, True), (BOB, False)):
        stance(script, unit, accepted)
        script.end(unit)
    assert results(watched) == {"Success": (0.5, 2)}


def test_a_conversation_does_not_wait_for_a_judge_that_skips_its_condition(script, watched):
    skipping = role("acceptance", Acceptance).model_copy(update={"absent": ("plain",)})
    rejudged(script, watched, acceptance=skipping)
    page = next(conversation_page(watched.current(), {"id": ANN, "across": "condition"}))
    judges = {talk["condition"]: talk["judges"] for talk in page["conversations"]}
    assert judges == {"full": {"acceptance": "Acceptance"}, "plain": {}}


def test_success_is_by_the_judge_whom_the_report_follows(script, watched):
    rejudged(script, watched, **{name: role(name, Acceptance) for name in ("second", "acceptance")})
    script.judged(ANN, accepted=True)
    script.end(ANN, second=Acceptance(reactions=[]))
    assert results(watched) == {"Success": (1, 1)}


def test_a_verdict_that_only_shares_a_built_ins_name_is_read_by_its_fields(script, watched):
    namesake = create_model("Acceptance", keen=(bool, ...))
    rejudged(script, watched, acceptance=role("acceptance", namesake))
    script.say(ANN, "Hi")
    script.end(ANN, acceptance=namesake(keen=True))
    assert results(watched) == {"acceptance.keen": (1, 1)}


def test_a_silent_writer_is_called_killed(script, watched):
    script.say(ANN, "Hi")
    assert status(watched.current()).progress["conversation"].running == 1
    script.pulse(time=time.time() - 600, seconds_left=5)
    now = status(watched.current())
    assert (now.state, now.seconds_left, now.progress["conversation"].running) == (
        "killed",
        None,
        0,
    )


def test_an_unknown_price_is_named(script, watched):
    script.judged(ANN)
    Journal(script, 1).record(1, "", "user", "local", [], "Hi", Usage(5, 0, 5, None), 0.1)
    script.commit()
    spend = overview(watched.current()).spend
    assert (spend.usd, spend.tokens, spend.unpriced) == (0.0021, 138, ("local",))


def test_a_new_launch_or_a_new_folder_is_followed(tmp_path, watched):
    folder = tmp_path / "run"
    assert watched.current() is None
    with Script(folder) as script:
        script.judged(ANN)
        assert results(watched)
    with Script(folder, crs=("other",)):
        assert overview(watched.current()).crs == ("other",)
        assert not results(watched)
    shutil.rmtree(folder)
    with Script(folder, crs=("third",)):
        assert overview(watched.current()).crs == ("third",)


def test_watching_never_holds_up_a_checkpoint(script, watched):
    script.judged(ANN)
    overview(watched.current())
    script.judged(BOB)
    assert script.db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone() == (0, 0, 0)
