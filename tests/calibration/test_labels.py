import json
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from siminter.core.errors import InputError
from siminter.core.records import USER, Turn
from siminter.data.files import File
from siminter.data.labels import published
from siminter.data.labels.cases import SPLITS, Case, Label, draw
from siminter.data.labels.planted import ANSWERS
from siminter.data.labels.tasks import TASKS, Library
from siminter.data.profile import ProfileOptions
from tests.calibration.sets import iard, write_ab_redial


@pytest.fixture(scope="module")
def library(sets):
    return Library(sets, 7, ProfileOptions())


def case(number, value):
    turns = (Turn(speaker=USER, text=str(number)),)
    return Case(group=str(number), turns=turns, labels=(Label(value=value),))


@given(st.lists(st.sampled_from("aaaab"), max_size=30), st.integers(1, 30), st.integers(0, 9))
def test_a_sample_is_balanced_and_a_prefix_of_a_larger_one(values, count, seed):
    cases = [case(*pair) for pair in enumerate(values)]
    drawn = draw(cases, count, seed, balanced=True)
    assert drawn == draw(reversed(cases), 30, seed, balanced=True)[:count]
    assert len(drawn) == min(count, len(cases))
    taken = Counter(one.labels[0].value for one in drawn)
    assert all(taken[value] >= min(values.count(value), count // 2) for value in "ab")


@pytest.mark.parametrize("task", TASKS)
def test_the_splits_share_no_group_whatever_the_seed(library, sets, task):
    dev = {one.group for one in library.cases(TASKS[task], "dev", 99)}
    test = {one.group for one in Library(sets, 8, ProfileOptions()).cases(TASKS[task], "test", 99)}
    assert dev and test and not dev & test


def test_the_splits_share_no_planted_wording():
    dev, test = ({form for forms in ANSWERS[split].values() for form in forms} for split in SPLITS)
    assert not dev & test


def test_the_tags_reach_neither_the_judge_nor_the_linker(library):
    (one,) = library.cases(TASKS["plain_mentions"], "test", 1)
    assert (one.turns[-1].text, one.turns[-1].items) == ("i loved it", ())
    assert one.labels[-1] == Label(subject="6", value="It (2017)")
    assert library.redial.catalog["1"].popularity == 1  # its one training dialogue


@pytest.mark.parametrize(
    ("offer", "reply", "intents", "expected"),
    [
        ("@2 <Jurassic Park (1993)>", "No.", "REJ CRI-A", [("2", "rejected")]),
        ("@2 <a>", "Is it long?", "INQ OTH", [("2", "neutral")]),
        ("@2 <a>", "Is it long? I want a short one.", "INQ CRI-F", []),
        ("@2 <a>", "Hello.", "OTH", []),
        ("@2 <a> or @3 <b>", "Yes.", "ACC", []),
        ("@2 <a>", "Yes and no.", "ACC REJ", []),
        ("@2 <a>", "Seen it.", "REJ SEE", []),
        ("@2 <a>", "I'll take @1 <b>.", "ACC", []),
        ("@1 <a> again", "Yes.", "ACC", []),
    ],
)
def test_iard_gives_only_replies_whose_title_is_plain(
    library, tmp_path, offer, reply, intents, expected
):
    said = iard(
        ("@1 <a>", "REC-S"), ("Hm.", "OTH"), (offer, "REC-S"), (reply, intents), ("Bye", "")
    )
    (path := tmp_path / "iard.json").write_text(json.dumps({"9": said}), encoding="utf-8-sig")
    cases = list(published.read_iard(File(path), library.redial.catalog))
    assert [(one.labels[0].subject, one.labels[0].value) for one in cases] == expected
    assert all(one.turns[-1].text == reply for one in cases)


def test_ab_redial_averages_the_raters_of_one_dialogue_whatever_its_id(tmp_path):
    first, second = ["SYSTEM\tHi", "USER \u2003 Hello", "USER\tthere"], ["USER\tBye", "", ""]
    rows = [["A", *first, "4.0"], ["A", *first, "5.0"], ["A", *first, ""], ["A", *second, "1.0"]]
    write_ab_redial(tmp_path, rows)
    cases = published.read_ab_redial(File(tmp_path / "annotated_dialogues.csv"))
    found = [(one.turns[-1].text, one.labels[0].value) for one in cases]
    assert found == [("Hello there", "4.5"), ("Bye", "1.0")]


@pytest.mark.parametrize(
    ("read", "content", "message"),
    [
        (published.read_mams, "<sentences><sentence>", "not valid XML"),
        (published.read_mams, "<s><sentence><text>Hi</text></sentence></s>", "sentence 1.*ATSA"),
        (published.read_begin, "knowledge\tmessage\tresponse\tbegin_label\na\tb\tc\td", "line 2"),
        (published.read_ab_redial, "utterance0,dialogue-overall\nUSER hi,9", "line 2.*1 to 5"),
        (published.read_ab_redial, "utterance0,dialogue-overall\nhi,3", "USER or SYSTEM"),
        (lambda file: published.read_iard(file, None), '{"4": {}}', "dialogue 4"),
    ],
)
def test_a_bad_file_is_refused_with_its_place(tmp_path, read, content, message):
    (path := tmp_path / "file").write_text(content, encoding="utf-8")
    with pytest.raises(InputError, match=message):
        list(read(File(path)))


def test_the_published_sets_are_read_whole(real_data):
    library = Library(real_data, 7, ProfileOptions())

    def values(task):
        return Counter(label.value for one in TASKS[task].read(library) for label in one.labels)

    assert values("aspects") == {"neutral": 604, "positive": 403, "negative": 325}
    assert values("unsupported") == {"supported": 180, "unsupported": 250}
    assert values("satisfaction").total() == 200
    replies = [one for split in SPLITS for one in library.cases(TASKS["acceptance"], split, 999)]
    assert len(replies) > 140
    assert all(one.labels[0].subject in one.turns[-2].items for one in replies)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    ("read", "name"),
    [
        (published.read_mams, "mams/val.xml"),
        (published.read_begin, "begin/begin_dev_wow.tsv"),
        (published.read_ab_redial, "ab-redial/annotated_dialogues.csv"),
    ],
)
def test_a_file_saved_on_windows_gives_the_same_cases(sets, tmp_path, read, name, encoding):
    clean, saved = sets / "labels" / name, tmp_path / "saved"
    saved.write_text(clean.read_text(encoding="utf-8") + "\n\n", encoding, newline="\r\n")
    assert list(read(File(saved))) == list(read(File(clean))) != []
