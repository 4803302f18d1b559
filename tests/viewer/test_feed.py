import tempfile
from contextlib import closing
from pathlib import Path
from unittest.mock import patch

from hypothesis import given, settings
from hypothesis import strategies as st

from siminter.viewer import feed
from siminter.viewer.feed import Filter, Follower
from siminter.viewer.run import Watched
from tests.viewer.script import Script

ANN, BOB = "ann/full/chat/mood", "bob/plain/popular/mood"


def texts(watched, **filters):
    return [turn.text for turn in watched.current().feed.before(Filter(**filters), 10**9, 100)]


@settings(max_examples=20)
@given(
    said=st.lists(st.tuples(st.sampled_from([ANN, BOB]), st.text("aBé%", max_size=4)), max_size=25),
    search=st.text("AbÉ%", max_size=2),
    crs=st.sampled_from(["", "chat"]),
)
def test_paging_either_way_finds_what_a_plain_scan_finds(said, search, crs):
    expected = [text for unit, text in said if crs in unit and search.lower() in text.lower()]
    keep = Filter(crs=crs, search=search)
    with (
        tempfile.TemporaryDirectory() as folder,
        Script(Path(folder)) as script,
        closing(Watched(Path(folder))) as watched,
        patch.object(feed, "BLOCK", 4),
    ):
        log = watched.current().feed
        for unit, text in said:
            script.say(unit, text)
            list(log.warm())
        back, forth = [], []
        while turns := log.before(keep, back[0].id if back else 10**9, 3):
            back[:0] = turns
        while turns := log.after(keep, forth[-1].id if forth else 0, 3):
            forth += turns
    assert [turn.text for turn in back] == [turn.text for turn in forth] == expected


def test_outcomes_and_flags_pick_whole_units(script, watched):
    script.judged(ANN, flagged=True)
    script.judged(BOB, accepted=False)
    script.interviewed("bob")
    script.say("ann/plain/chat/mood", "Still pacing")
    assert texts(watched, outcome="accepted", search="pacing") == [
        "🎬 Perfect, I love slow pacing."
    ]
    assert texts(watched, outcome="unaccepted", search="pacing") == [
        "No thanks, I hate slow pacing."
    ]
    assert texts(watched, outcome="running") == ["Still pacing"]
    assert len(texts(watched, flag="fabrication")) == 3 + 4
    assert texts(watched, flag="any", user="bob")[1] == "I saw it in Paris."
    assert texts(watched, flag="caricature") == texts(watched, crs="nobody") == []


def test_a_follower_gets_a_unit_once_when_its_outcome_becomes_known(script, watched):
    run = watched.current()
    follower = Follower(run.feed, Filter(outcome="completed"), 0)

    def news():
        return follower.news(watched.current().queries.last_turn() + 1)

    script.say(ANN, "one", "two")
    script.say(BOB, "other")
    assert news() == []
    script.say(ANN, "three")
    script.end(ANN)
    assert news() == [1, 2, 4]
    assert news() == []


def test_the_turns_of_a_restarted_unit_are_listed_once(script, watched, monkeypatch):
    monkeypatch.setattr(feed, "BLOCK", 2)
    script.say(BOB, "kept")
    script.say(ANN, "one", "two", "three")
    assert len(texts(watched)) == 4
    del script.said[ANN]
    script.say(ANN, "one")
    assert [turn.text for turn in watched.current().feed.before(Filter(), 99, 2)] == ["kept", "one"]
