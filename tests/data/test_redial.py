import pickle
from dataclasses import replace

import pytest

from siminter.core.errors import InputError
from siminter.core.history import History, Rating
from siminter.data.redial import ReDial
from siminter.data.users import UserOptions, select_users
from tests.data.redial_files import RECOMMENDER, SEEKER, dialogue, labels, load


def test_turns_are_merged_unescaped_and_have_their_titles_written_out(tmp_path):
    messages = [
        (RECOMMENDER, "Hi"),
        (SEEKER, "I like @3 &amp; @1"),
        (RECOMMENDER, " "),
        (SEEKER, "@4?  And @99"),
    ]
    turns = load(tmp_path, dialogue(1, messages)).dialogues[0].turns
    assert [(turn.speaker, turn.text, turn.items) for turn in turns] == [
        ("crs", "Hi", ()),
        ("user", "I like Heat (1995) & Heat (1995) Why Him? (2016)? And @99", ("1", "4")),
    ]


def test_the_latest_answer_wins_and_silence_erases_none(tmp_path):
    first = dialogue(9, form={"1": labels(1, seen=0, suggested=1), "2": labels(1, seen=0)})
    later = dialogue(10, form={"2": labels(2, seen=2), "3": labels(0), "4": labels(2, seen=2)})
    data = load(tmp_path, later, first)
    assert data.histories["7"].ratings == (
        Rating(item="2", liked=True, seen=False),
        Rating(item="1", liked=False, seen=True, suggested=True),
        Rating(item="4"),
    )
    assert [data.catalog.items[at].id for at in data.ratings.item] == ["2", "1"]
    assert data.ratings.liked.tolist() == data.ratings.value.tolist() == [1, 0]


def test_an_imdb_id_merges_spellings_but_not_remakes_or_sequels(tmp_path):
    names = ["Dune (1984)", "Dune (2021)", "Anchorman: The Legend (2004)", "Anchorman"]
    films = dict(zip("123456", [*names, "Home Alone (1990)", "Home Alone 4"], strict=True))
    facts = {id: {"imdb_id": f"tt{(int(id) + 1) // 2}", "genre": ["x"]} for id in films}
    talks = dialogue(1, films=films), dialogue(2, films={"2": films["2"], "9": None})
    catalog = load(tmp_path, *talks, facts=facts).catalog
    assert catalog.aliases == {"4": "3"}
    assert (catalog["4"].id, catalog["4"].popularity) == ("3", 2)
    assert [catalog[id].genres for id in "12"] == [(), ("x",)]


@pytest.mark.parametrize(
    ("second", "message"),
    [
        (dialogue(1), "line 2: dialogue 1 is there twice"),
        ({"messages": []}, "line 2: not a ReDial dialogue"),
        (dialogue(2, [(99, "who?")]), "line 2: not a ReDial dialogue"),
        (dialogue(2, form={"1": labels(5)}), "line 2: not a ReDial dialogue"),
    ],
)
def test_a_bad_dialogue_is_refused_with_its_line(tmp_path, second, message):
    with pytest.raises(InputError, match=message):
        load(tmp_path, dialogue(1), second)


def test_the_columns_follow_histories_that_are_replaced(sample):
    kept = sample.histories["3"].ratings[:2]
    ratings = replace(sample, histories={"3": History(user="3", ratings=kept)}).ratings
    assert ratings.item[ratings.rows("3")].tolist() == [sample.catalog.index[r.item] for r in kept]


def test_a_data_set_can_be_sent_to_another_process(sample):
    assert pickle.loads(pickle.dumps(sample)).histories["1"] == sample.histories["1"]


def test_the_sample_is_synthetic_and_each_seeker_can_be_probed(sample):
    assert sample.synthetic
    assert len(sample.histories) == 12
    assert all(item.genres and item.facts["director"] for item in sample.catalog)
    for history in sample.histories.values():
        verdicts = [rating.liked for rating in history.ratings]
        assert min(verdicts.count(True), verdicts.count(False)) > 3


def test_real_redial_loads_whole(real_data):
    data = ReDial(ReDial.Options(path=real_data / "redial")).load()
    assert (len(data.dialogues), len(data.histories)) == (5455, 554)
    assert len(data.catalog) + len(data.catalog.aliases) == 6924
    # Two more reach five only by rating one film under two ids.
    assert len(select_users(data, UserOptions(), 0)) == 426
    assert sum(dialogue.split == "test" for dialogue in data.dialogues) == 1342
