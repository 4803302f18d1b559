import socket
import sys

import pytest

import siminter
from siminter.core.errors import InputError
from siminter.core.registry import load
from siminter.core.studyfile import read_study
from siminter.data.sample import FOLDER
from siminter.orchestrator.study import load_study
from siminter.testing import small_study
from tests.runs import on, sweep

CLEAN = "seed: 7\nusers:\n  ids: [007, No, 1917, é]\n"


def read(tmp_path, content, *overrides):
    (path := tmp_path / "study.yaml").write_bytes(content)
    return read_study(path, overrides).settings


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_study_reads_the_same_however_it_was_saved(tmp_path, encoding, newline):
    settings = read(tmp_path, CLEAN.replace("\n", newline).encode(encoding))
    assert settings == {"seed": 7, "users": {"ids": ["007", "No", 1917, "é"]}}


BOMB = "a0: &a0 [1, 1]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (b"seed: 1\ncrs: a\nseed: 2", "line 3: 'seed' is set twice"),
        (b"users:\n\tsample: 1", "line 2.*not tabs"),
        (CLEAN.encode("cp1252"), "Save it as UTF-8"),
        (b"", "should hold settings"),
        (b"a: " + b"[" * 5000, "levels deep"),
        (BOMB.encode(), "expands to over"),
        (b"#" * 3_000_000, "over 2 MB"),
    ],
    ids=["twice", "tab", "cp1252", "empty", "deep", "aliases", "large"],
)
def test_an_unreadable_study_is_refused_with_the_cause(tmp_path, content, said):
    with pytest.raises(InputError, match=said):
        read(tmp_path, content)


@pytest.mark.parametrize("place", ["budget.usd", "users.sample", "users.ids"])
def test_a_blank_value_never_lifts_a_limit(tmp_path, place):
    section, name = place.split(".")
    (path := tmp_path / "study.yaml").write_text(f"data: sample\n{section}:\n  {name}:\n", "utf-8")
    with pytest.raises(InputError, match=f"{place}: has no value"):
        load_study(path, [])
    with pytest.raises(InputError, match="write it as name=value"):
        load_study(path, [f"{place}="])
    assert getattr(getattr(load_study(path, [f"{place}=null"])[1], section), name) is None


def test_a_blank_section_or_entry_is_an_empty_one(tmp_path):
    (path := tmp_path / "study.yaml").write_text("data: sample\nusers:\ncrs:\n  random:\n", "utf-8")
    assert load_study(path, [])[1] == load_study({"data": "sample", "crs": "random"}, [])[1]


def test_quoted_numbers_are_numbers():
    quoted = {"data": "sample", "repeats": "2", "budget": {"usd": "0.5"}}
    _, study = load_study(quoted, [])
    assert (study.repeats, study.budget.usd) == (2, 0.5)


def test_an_override_changes_one_place_and_keeps_the_defaults_beside_it(tmp_path):
    aliased = read(tmp_path, b"a: &x {n: 1}\nb: *x", "a.n=2")
    assert aliased == {"a": {"n": 2}, "b": {"n": 1}}
    _, study = load_study({"data": "sample"}, ["judges.aspects.model=strong"])
    assert study.judges["aspects"] == {"type": "aspects", "model": "strong"}
    assert len(study.judges) == 4


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"repeets": 2}, "repeets: no such setting. Did you mean 'repeats'"),
        ({"users": {"sampel": 2}}, "users.sampel: .*Did you mean 'sample'"),
        ({"crs": {"a": {"type": "popularty"}}}, "crs.a: .*Did you mean 'popularity'"),
        ({"crs": {"a": {"type": "llm", "modle": "x"}}}, "crs.a.modle: .*Did you mean 'model'"),
        ({"crs": {"a": {"type": "llm", "model": "defualt"}}}, "Did you mean 'default'"),
        ({"crs": {"a": "gone.py:Mine"}}, "gone.py does not exist"),
        ({"crs": {"a": "json:JSONDecoder"}}, "should be a subclass of CRS"),
        ({"crs": {}}, "crs: name at least one"),
        ({"models": {}}, "type: embedded"),
        ({"openings": ["moood"]}, "Did you mean 'mood'"),
        ({"data": {"type": "redial", "path": "nowhere"}}, "data.path: .*nowhere does not exist"),
        ({"conditions": {"full": {"crs": "populaity"}}}, "Did you mean 'popularity'"),
        ({"repeats": 10**9}, "the limit is 10,000,000"),
        ({"analysis": {"primary": "aceptance_rate"}}, "Did you mean 'acceptance_rate'"),
        ({"analysis": {"movielens": FOLDER}}, "analysis.movielens: .*bundled has no ratings.csv"),
        ({"judges": {"aspects": False}}, "aspects: needs a `type`"),
    ],
)
def test_a_bad_setting_is_named_with_its_fix_and_no_folder_is_made(tmp_path, settings, said):
    with pytest.raises(InputError, match=said):
        sweep(small_study(**settings), tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_a_missing_extra_is_named_with_its_own_packages_alone(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    (tmp_path / "mine.py").write_text("import torch", encoding="utf-8")
    with pytest.raises(InputError, match=r'pip install "safetensors.*"torch>.*\[neural\]') as error:
        load("mine.py:Mine", tmp_path)
    assert "ray" not in str(error.value)


def test_a_plan_refuses_the_analysis_that_a_run_would():
    with pytest.raises(InputError, match="Did you mean 'acceptance_rate'"):
        siminter.plan(small_study(analysis={"primary": "aceptance_rate"}))


def test_an_unset_key_or_a_dead_endpoint_stops_the_run_before_any_call(tmp_path, fake):
    with pytest.raises(InputError, match="SIMINTER_NO_SUCH_KEY"):
        sweep(on(fake, model={"api_key_env": "SIMINTER_NO_SUCH_KEY"}), tmp_path)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        study = on(fake, judges={"aspects": {"model": "dead"}})
        url = f"http://127.0.0.1:{closed.getsockname()[1]}/v1"
        study["models"]["dead"] = {"name": "m", "base_url": url}
        with pytest.raises(InputError, match=url):
            sweep(study, tmp_path)
    assert fake.stats["requests"] == 0
