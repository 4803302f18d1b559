import csv

import openpyxl
import pytest

from siminter.core.errors import InputError
from siminter.workflows.annotate import export_sheet, score_sheets
from tests.workflows.stored import write_run

TURN_LABELS = ["No issue", "Minor issue", "Serious issue"]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return write_run(tmp_path_factory.mktemp("run"))


def sheet(run, path, what, size, seed=None):
    export_sheet(run, path, what, size, seed)
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def filled(path, rows, labels, delimiter=",", **more):
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, rows[0], delimiter=delimiter)
        writer.writeheader()
        writer.writerows(
            {**row, "label": label, **more} for row, label in zip(rows, labels, strict=True)
        )
    return path


def outcome(row):
    return {"1": 1, "2": 2}.get(row["answer"].split()[1], 0)


def scored(run, sheets):
    return {(f.measure, f.of): (f.value, f.n) for f in score_sheets(run, sheets)}


def test_turns_are_sampled_equally_from_distinct_users_and_blind(run, tmp_path):
    rows = sheet(run, tmp_path / "a.csv", "turns", 12)
    assert sorted(map(outcome, rows)) == [0] * 4 + [1] * 4 + [2] * 4 != [*map(outcome, rows)]
    assert len({row["answer"].split()[-1] for row in rows}) == 12
    assert all(
        row["answer"].startswith("'=interviewee") and "Liked: " in row["evidence"] for row in rows
    )
    assert not any(word in str(rows) for word in ("SECRET", "caricature", "dropped", "flagged"))


def test_the_seed_fixes_the_sample(run, tmp_path):
    a, b, c = (
        sheet(run, tmp_path / f"{n}.csv", "claims", 8, seed) for n, seed in enumerate([1, 1, 2])
    )
    assert a == b != c
    assert sum(row["claim"].startswith("motivation") for row in a) == 4
    assert "SECRET" not in str(a) and "interviewee 2 " not in str(a)


def test_accuracy_is_against_the_majority(run, tmp_path):
    rows = sorted(sheet(run, tmp_path / "blank.csv", "turns", 6), key=outcome)
    votes = {"a": "000122", "b": "000121", "c": "011120"}  # the audit's are 001122
    sheets = [
        filled(tmp_path / f"{n}.csv", rows, [TURN_LABELS[int(v)] for v in votes[n]]) for n in votes
    ]
    found = scored(run, sheets)
    assert found["three-class accuracy", "all"] == (pytest.approx(4 / 5), 5)  # one has no majority
    assert found["binary accuracy", "all"] == (pytest.approx(5 / 6), 6)
    assert found["binary accuracy", "dropped"] == (0.5, 2)
    assert found["binary accuracy", "whole run"][0] == pytest.approx(0.6 + 0.2 + 0.2 * 0.5)
    assert found["unanimous", "all"] == (0.5, 6)
    # One step apart on one case; 50 is the sum of squared steps over all 36 pairings.
    assert found["weighted kappa", "a and b"] == (pytest.approx(1 - 6 / 50), 6)


def test_a_workbook_and_a_european_csv_give_shares_and_scales(run, tmp_path):
    rows = sheet(run, tmp_path / "blank.csv", "claims", 4)
    export_sheet(run, tmp_path / "b.xlsx", "claims", 4)
    book = openpyxl.load_workbook(tmp_path / "b.xlsx")
    for line, label in enumerate(["Supported", "Supported", "Unsupported"], 2):
        book["Ratings"].cell(line, 5, label)
    book.save(tmp_path / "b.xlsx")
    labels = [" supported", "PARTIALLY SUPPORTED", "Contradicted", ""]
    a = filled(tmp_path / "a.csv", rows[::-1], labels[::-1], ";", usefulness="3,5", overreach="n/a")
    found = scored(run, [a, tmp_path / "b.xlsx"])
    assert found["Supported", "all"] == (pytest.approx(0.5), 3)
    assert found["Supported or Partially supported", "all"] == (pytest.approx(2 / 3), 3)
    assert found["Gwet's AC1", "pass or fail"] == (1, 3)
    assert found["usefulness", "all"] == (3.5, 4)
    assert found["cases with no label", "all"] == (None, 1)


def test_a_workbook_holds_no_formula(run, tmp_path):
    export_sheet(run, tmp_path / "a.xlsx", "turns", 3)
    cell = openpyxl.load_workbook(tmp_path / "a.xlsx")["Ratings"]["C2"]
    assert (cell.value[0], cell.data_type) == ("=", "s")


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ({"label": "Suported"}, "line 2.*Did you mean 'Supported'"),
        ({"id": "claim-0"}, "line 2: the run has no case"),
        ({"confidence": "7"}, "line 2: confidence is 7"),
        ({"label": ""}, "no label filled in"),
    ],
)
def test_a_faulty_sheet_is_refused_with_its_line(run, tmp_path, change, problem):
    rows = sheet(run, tmp_path / "blank.csv", "claims", 1)
    with pytest.raises(InputError, match=problem):
        score_sheets(run, [filled(tmp_path / "a.csv", rows, ["Supported"], **change)])


def test_ratings_are_never_overwritten_or_counted_twice(run, tmp_path):
    rows = sheet(run, tmp_path / "a.csv", "claims", 1)
    with pytest.raises(InputError, match="exists"):
        export_sheet(run, tmp_path / "a.csv")
    with pytest.raises(InputError, match="twice"):
        score_sheets(run, [filled(tmp_path / "b.csv", rows * 2, ["Supported"] * 2)])
    with pytest.raises(InputError, match="once"):
        score_sheets(run, [tmp_path / "b.csv"] * 2)
