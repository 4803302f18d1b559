import csv
import io

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from siminter.core.errors import InputError
from siminter.data.table import Table, parse_number

CLEAN = "item id,title,score\n007,NA,4.5\n8,Amélie,3\n9,1917,1\n"
ROWS = [("007", "NA", 4.5), ("8", "Amélie", 3), ("9", "1917", 1)]


def read(path, content=None, **options):
    if content is not None:
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    table = Table(path, ["item_id", "title", "score"], **options)
    rows = [(row.text("item_id"), row.text("title"), row.number("score")) for row in table]
    assert table.arrays({"score": parse_number})[0].tolist() == [row[2] for row in rows]
    return rows


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "sep=;\n" + CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace("item id,title", " ItemID , TITLE"),
        'My "best films, 2024\n\n' + CLEAN.replace("\n", "\n,,\n\n"),
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace(",", " ,\xa0"),
        CLEAN.replace("é", "e\u0301"),
        CLEAN.replace("007", "007\0"),
        CLEAN.replace("\n8", "\nitem id,title,score\n8"),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, content):
    assert read(tmp_path / "a.csv", content) == ROWS


def test_a_workbook_reads_as_excel_shows_it(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet()
    for row in (["Films"], [], ["Item ID", "Title", "Score"], [7, "NA", 4.5], [8, "Amélie", 3]):
        sheet.append(row)
    sheet.append([9.0, 1917, "1"])
    sheet["A4"].number_format = "000"
    book.save(tmp_path / "a.xlsx")
    assert read(tmp_path / "a.xlsx") == ROWS


def test_another_encoding_is_read_when_it_is_named(tmp_path):
    assert read(tmp_path / "a.csv", CLEAN.encode("cp1252"), encoding="cp1252") == ROWS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.encode("cp1252"), "line 3: this is not utf-8 text"),
        (CLEAN.replace("score", "stars"), "no column 'score'.*stars"),
        (CLEAN.replace("score", "score,Score"), "line 1: two columns"),
        (CLEAN.replace("4.5", "4,5"), "line 2: has more cells"),
        (CLEAN.replace("4.5", '"4,500"'), "line 2: score is '4,500', whose comma"),
        (CLEAN.replace("4.5", "nan"), "line 2: score is 'nan'"),
        (CLEAN.replace(",3", ""), "line 3: score is empty"),
        (CLEAN.replace("NA", '"NA'), "line 2: .*quote"),
        (b"\xd0\xcf\x11\xe0", "old or locked workbook"),
        (b"PK\x03\x04", "not a readable zip"),
        ("", "no column"),
    ],
)
def test_a_fault_is_named_with_its_line(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path / "a.csv", content)


@pytest.mark.parametrize("odd_row", range(1, 6))
def test_an_extra_cell_is_noticed_wherever_a_chunk_starts(tmp_path, monkeypatch, odd_row):
    monkeypatch.setattr("siminter.data.table.CHUNK", 2)
    rows = ["id,score", *["a,4"] * 5]
    rows[odd_row] = "a,4,5"
    (tmp_path / "a.csv").write_text("\n".join(rows), encoding="utf-8")
    with pytest.raises(InputError, match=f"line {odd_row + 1}: has more cells"):
        Table(tmp_path / "a.csv", ["score"]).arrays({"score": parse_number})


def test_a_stray_quote_swallows_no_rows(tmp_path):
    (tmp_path / "a.csv").write_text('score,note\n1,"good\n2,a "fine" one\n', encoding="utf-8")
    with pytest.raises(InputError, match=r"line 2: .*quote"):
        Table(tmp_path / "a.csv", ["score"]).arrays({"score": parse_number})


@given(
    titles=st.lists(st.text('a,;\t|"\né ').map(lambda text: f"x{text}x"), max_size=5),
    delimiter=st.sampled_from(",;\t|"),
)
def test_any_text_survives_any_delimiter(tmp_path_factory, titles, delimiter):
    rows = [(str(number), title, number) for number, title in enumerate(titles)]
    csv.writer(text := io.StringIO(), delimiter=delimiter).writerows(
        [("item_id", "title", "score"), *rows]
    )
    assert read(tmp_path_factory.getbasetemp() / "any.csv", text.getvalue()) == rows
