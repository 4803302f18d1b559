import hashlib
import shutil
import zipfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from threading import Thread

import pytest

from siminter.core.errors import InputError
from siminter.data import files, redial
from siminter.data.files import File, Folder
from siminter.data.movielens import MovieLens
from siminter.data.redial import ReDial
from siminter.data.sample import FOLDER


@pytest.fixture
def served(tmp_path):
    """A folder's address on loopback."""
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    Thread(target=server.serve_forever, args=(0.01,)).start()
    yield f"http://127.0.0.1:{server.server_port}"
    server.shutdown()
    server.server_close()


def test_a_zip_gives_the_same_data_set_as_its_folder(tmp_path, sample):
    archive = shutil.make_archive(tmp_path / "data", "zip", FOLDER.parent, FOLDER.name)
    data = ReDial(ReDial.Options(path=archive)).load()
    assert (data.key, data.catalog.items) == (sample.key, sample.catalog.items)


def test_redial_is_downloaded_once(tmp_path, served, sample, monkeypatch):
    shutil.make_archive(tmp_path / "redial", "zip", FOLDER)
    shutil.copy(FOLDER / "id2info.json", tmp_path)
    for constant, name in (("ARCHIVE", "redial.zip"), ("FACTS", "id2info.json")):
        checksum = hashlib.sha256((tmp_path / name).read_bytes()).hexdigest()
        monkeypatch.setattr(redial, constant, (f"{served}/{name}", checksum))
    assert ReDial(ReDial.Options()).load().key == sample.key
    (tmp_path / "redial.zip").unlink()
    assert ReDial(ReDial.Options()).load().key == sample.key


def test_the_named_release_of_movielens_is_downloaded(tmp_path, served, monkeypatch):
    with zipfile.ZipFile(tmp_path / "ml-25m.zip", "w") as archive:
        archive.writestr("ml-25m/movies.csv", "movieId,title,genres\n1,Up (2009),Comedy\n")
        archive.writestr("ml-25m/ratings.csv", "userId,movieId,rating,timestamp\n5,1,4.0,1\n")
    monkeypatch.setattr("siminter.data.movielens.ADDRESS", served + "/{}.zip")
    assert MovieLens(MovieLens.Options(release="ml-25m")).load().histories["5"].ratings[0].liked


@pytest.mark.parametrize(("name", "cause"), [("a.zip", "checksum"), ("missing.zip", "404")])
def test_a_failed_download_says_why_and_keeps_nothing(tmp_path, served, cache, name, cause):
    (tmp_path / "a.zip").write_bytes(b"changed")
    with pytest.raises(InputError, match=f"{cause}.*data.path"):
        files.download(f"{served}/{name}", "0" * 64)
    assert not list(cache.iterdir())


def test_an_archive_that_expands_too_far_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.csv", bytes(files.SMALL + 1))
    with pytest.raises(InputError, match="200 times its size"):
        Folder(tmp_path / "a.zip")["a.csv"].read()


def test_a_file_past_the_size_limit_is_refused(monkeypatch):
    monkeypatch.setattr(files, "MAX_BYTES", 10)
    with pytest.raises(InputError, match="the limit for a data file"):
        File(FOLDER / "id2info.json").read()


def test_a_wrong_path_names_what_is_missing(tmp_path):
    with pytest.raises(InputError, match=r"has no train_data\.jsonl"):
        ReDial(ReDial.Options(path=tmp_path)).load()
    with pytest.raises(InputError, match="not a readable zip"):
        Folder(FOLDER / "README.md")


def test_two_data_sets_in_one_folder_are_not_mixed(tmp_path):
    for release in ("small", "large"):
        (tmp_path / release).mkdir()
        (tmp_path / release / "ratings.csv").touch()
    with pytest.raises(InputError, match="holds both"):
        Folder(tmp_path)["ratings.csv"]


def test_json_lines_may_come_from_windows_and_a_fault_has_its_line(tmp_path):
    (tmp_path / "a").write_bytes(b"\xef\xbb\xbf1\r\n\r\n2\r\n{")
    lines = File(tmp_path / "a").json_lines()
    assert [next(lines), next(lines)] == [(1, 1), (3, 2)]
    with pytest.raises(InputError, match="line 4: not valid JSON"):
        next(lines)


@pytest.mark.parametrize(("text", "line"), [(b'{\n"a": 1,\n"b" 2\n}\n', 3), (b"[\n1,\n", 2)])
def test_a_fault_in_a_json_file_has_its_line(tmp_path, text, line):
    (tmp_path / "a").write_bytes(text)
    with pytest.raises(InputError, match=f"line {line}: not valid JSON"):
        File(tmp_path / "a").json()
