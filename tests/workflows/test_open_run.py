import pytest

from siminter.core.errors import InputError
from siminter.workflows.open_run import open_run
from tests.workflows.stored import HOSTILE, USERS, write_run


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return open_run(write_run(tmp_path_factory.mktemp("run")))


def test_every_planned_conversation_has_a_row(run):
    table = run.conversations
    assert table.user.tolist() == USERS
    assert table.turns.tolist() == [2] * 10 + [0, 0]
    assert table.loc[10, ["status", "failure_owner", "failure"]].tolist() == [
        "failed",
        "crs",
        "No text.",
    ]


def test_turns_keep_their_text_and_join_the_catalog(run):
    assert run.turns.text[0] == HOSTILE and len(run.turns) == 20
    offered = run.turns.explode("items").merge(run.items, left_on="items", right_on="id")
    assert len(offered) == 10 and offered.title[0] in offered.text[0]
    assert run.notes.text.tolist() == ["done"] * 10


def test_verdicts_come_by_conversation_or_by_entry(run):
    assert run.verdicts("satisfaction").satisfaction.tolist() == [3, 2] * 5
    aspects = run.verdicts("aspects", each="aspects")
    assert len(aspects) == 10 and set(aspects.aspect) == {"pace"}
    with pytest.raises(InputError, match="Did you mean 'aspects'"):
        run.verdicts("aspect")


def test_traits_and_flags_come_from_the_interviews(run):
    assert run.traits.query("user == '1'").value.tolist() == ["pace", "wit", "escape"]
    assert run.flags.query("user == '1'")[["turn", "dropped"]].values.tolist() == [
        [3, False],
        [5, True],
    ]


def test_a_cell_is_the_mean_of_its_users(run):
    cell = run.cells.set_index("metric").loc["satisfaction"]
    assert (cell["mean"], cell.n) == (2.5, 10)
    assert run.users.satisfaction.mean() == 2.5 and run.users.satisfaction.isna().sum() == 2


def test_an_empty_table_still_has_its_columns(run):
    assert run.comparisons.empty and "p_holm" in run.comparisons
    assert run.usage.empty and "cost" in run.usage
