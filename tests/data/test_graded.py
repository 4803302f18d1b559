import pytest

from siminter.core.errors import InputError
from siminter.core.history import Item, Rating
from siminter.core.studyfile import read_study
from siminter.data.dataset import data_source

BOOKS = {
    "ratings": "reader,item,rating,time\n"
    "ann,01,5,2024-03-01\nbo,01,3,2024-01-01\nann,02,2,2024-02-01\nann,01,1,2024-01-01\n",
    "items": 'item,title,genres,author\n01,"Hobbit, The (1937)","Fantasy, Classic","Tolkien, J."\n'
    "02,No,,\n",
}


def source(**settings):
    return data_source(read_study({}), settings)


def books(folder, tables=BOOKS, **settings):
    for name, text in tables.items():
        (folder / f"{name}.csv").write_text(text, encoding="utf-8")
    paths = {name: folder / f"{name}.csv" for name in tables}
    defaults = {"scale": [1, 5], "columns": {"user": "reader", "facts": ["author"]}}
    return source(type="tables", **paths, **defaults | settings).load()


def test_own_tables_give_histories_in_time_order_with_the_latest_rating(tmp_path):
    data = books(tmp_path)
    assert data.histories["ann"].ratings == (
        Rating(item="02", liked=False, seen=True, value=0.25),
        Rating(item="01", liked=True, seen=True, value=1),
    )
    assert data.histories["bo"].ratings == (Rating(item="01", seen=True, value=0.5),)
    assert data.catalog["01"] == Item(
        id="01",
        title="The Hobbit",
        year=1937,
        genres=("fantasy", "classic"),
        facts={"author": ("Tolkien, J.",)},
        popularity=2,
    )


def renamed(table, old, new):
    return BOOKS | {table: BOOKS[table].replace(old, new)}


@pytest.mark.parametrize(
    "change",
    [("ratings", "time", "Timestamp"), ("ratings", "time", "date"), ("items", "genres", "Genre")],
)
def test_an_optional_column_is_found_under_its_other_usual_names(tmp_path, change):
    clean, data = books(tmp_path), books(tmp_path, renamed(*change))
    assert data.histories["ann"] == clean.histories["ann"]
    assert data.catalog.items == clean.catalog.items


def test_a_study_can_take_the_order_of_the_rows_in_place_of_the_time(tmp_path):
    data = books(tmp_path, columns={"user": "reader", "time": None})
    assert [(one.item, one.value) for one in data.histories["ann"].ratings] == [
        ("02", 0.25),
        ("01", 0),
    ]
    assert data.key != books(tmp_path, columns={"user": "reader"}).key


def test_ids_that_look_like_numbers_stay_as_written(tmp_path):
    tables = {
        "ratings": "reader,item,rating\n007,1,5\n7,01,4\n7.0,1,3\n",
        "items": "item,title,author\n1,A\n01,B\n",
    }
    histories = books(tmp_path, tables).histories
    rated = {user: history.ratings[0].item for user, history in histories.items()}
    assert rated == {"007": "1", "7": "01", "7.0": "1"}


def test_thresholds_change_the_verdicts_and_the_key(tmp_path):
    data = books(tmp_path, liked=3)
    assert data.histories["bo"].ratings[0].liked
    assert data.key != books(tmp_path).key


def test_a_domain_keeps_no_word_of_films(tmp_path):
    domain = books(tmp_path, domain={"item": "album", "verb": "play"}).domain
    assert domain.questions[0].startswith("Tell me about an album")
    assert not any(word in domain.model_dump_json() for word in ("movie", "film", "watch"))


def test_own_dialogues_are_linked_and_joined_to_their_user(tmp_path):
    talk = (
        "dialogue,reader,speaker,text\n1,ann,User,Hi\n1,ann,user,Any ideas?\n"
        "1,ann,recommender,Try The Hobbit\n"
    )
    data = books(tmp_path, BOOKS | {"dialogues": talk})
    (dialogue,) = data.histories["ann"].dialogues
    assert [(turn.speaker, turn.text, turn.items) for turn in dialogue.turns] == [
        ("user", "Hi Any ideas?", ()),
        ("crs", "Try The Hobbit", ("01",)),
    ]
    assert [(rating.item, rating.suggested) for rating in dialogue.ratings] == [("01", True)]
    assert data.histories["bo"].dialogues == ()


@pytest.mark.parametrize(
    ("table", "old", "new", "message"),
    [
        ("ratings", "bo,01", "bo,1", "line 3: item is '1', which is not in the table of items"),
        ("ratings", "01,3", "01,9", "line 3: rating is 9, outside the scale"),
        ("ratings", "bo,", ",", "line 3: reader is empty"),
        ("ratings", "2024-02-01", "01/02/2024", "line 4: time is '01/02/2024'"),
        ("ratings", "time", "time,date", "may be in 'time' or 'date'.*data.columns.time"),
        ("items", "02,No", "01,No", "line 3: item '01' is also on line 2"),
        ("items", "author", "by", "no column 'author'"),
    ],
)
def test_a_row_that_cannot_be_used_is_an_error(tmp_path, table, old, new, message):
    with pytest.raises(InputError, match=message):
        books(tmp_path, renamed(table, old, new))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"liked": 6}, "rising order"),
        ({"scale": [5, 1]}, "rising order"),
        ({"encoding": "excel"}, "not an encoding"),
        ({"columns": {"user": "reader", "time": "when"}}, "no column 'when'"),
    ],
)
def test_a_wrong_setting_is_an_error(tmp_path, settings, message):
    with pytest.raises(InputError, match=message):
        books(tmp_path, **settings)


def test_large_ratings_are_parsed_once_and_again_when_they_change(tmp_path, cache, monkeypatch):
    monkeypatch.setattr("siminter.data.cache.WORTH_KEEPING", 0)
    parsed = dict(books(tmp_path).histories)
    (saved,) = cache.iterdir()
    written = saved.stat().st_ino
    assert dict(books(tmp_path).histories) == parsed
    assert saved.stat().st_ino == written
    saved.write_bytes(b"")
    assert dict(books(tmp_path).histories) == parsed
    assert "cy" in books(tmp_path, BOOKS | {"ratings": BOOKS["ratings"] + "cy,02,4,1\n"}).histories


def test_movielens_has_plain_titles_imdb_ids_and_its_thresholds(tmp_path):
    tables = {
        "movies": "movieId,title,genres\n1,Seven (a.k.a. Se7en) (1995),Crime|IMAX\n"
        '2,"Tin Drum, The (Blechtrommel, Die) (1979)",(no genres listed)\n',
        "links": "movieId,imdbId\n1,114369\n",
        "ratings": "userId,movieId,rating,timestamp\n1,1,4.0,2\n1,2,3.5,1\n2,1,3.0,1\n2,2,2.5,2\n",
    }
    for name, text in tables.items():
        (tmp_path / f"{name}.csv").write_text(text, encoding="utf-8")
    data = source(type="movielens", path=tmp_path).load()
    assert [(item.name, item.genres, item.imdb) for item in data.catalog] == [
        ("Seven (1995)", ("crime",), "tt0114369"),
        ("The Tin Drum (1979)", (), None),
    ]
    assert data.catalog.link("I liked Se7en") == ("1",)
    assert data.ratings.liked.tolist() == [-1, 1, -1, 0]


@pytest.mark.parametrize(
    ("type", "folder", "sizes", "title"),
    [
        ("movielens", "ml-latest-small", (100_836, 610, 9742), "The Usual Suspects"),
        ("restaurants", "uci-restaurants", (1161, 138, 130), "El Rincón de San Francisco"),
    ],
)
def test_real_ratings_load_whole(real_data, type, folder, sizes, title):
    data = source(type=type, path=real_data / folder).load()
    assert (len(data.ratings), len(data.histories), len(data.catalog)) == sizes
    assert title in [item.title for item in data.catalog]
