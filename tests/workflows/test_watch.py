import socket
from urllib.request import ProxyHandler, build_opener

import pytest

from siminter.core.errors import InputError
from siminter.workflows.watch import watch, watching
from tests.viewer.script import Script

fetch = build_opener(ProxyHandler({})).open


def test_the_viewer_serves_before_the_folder_exists_and_ends_with_its_block(tmp_path):
    with watching(tmp_path / "not yet é", 0) as url:
        assert b"<title>SimInter" in fetch(url).read()
    with pytest.raises(OSError):
        fetch(url)
    assert not list(tmp_path.iterdir())


def test_a_busy_port_is_refused(tmp_path):
    with (
        socket.create_server(("127.0.0.1", 0)) as taken,
        pytest.raises(InputError, match="Choose another"),
        watching(tmp_path, taken.getsockname()[1]),
    ):
        pass


def test_a_finished_run_is_printed_and_a_wrong_path_or_filter_refused(tmp_path, capsys):
    with pytest.raises(InputError, match="not a run folder"):
        watch(tmp_path)
    with Script(tmp_path) as script:
        script.judged("ann/full/chat/mood")
        script.pulse("finished")
    with pytest.raises(InputError, match="Choose from: chat, popular"):
        watch(tmp_path, crs="chta")
    watch(tmp_path, search="heat")
    turns = [line for line in capsys.readouterr().out.splitlines() if not line.startswith("#")]
    assert [line.split("\t")[-1] for line in turns] == ["Try Heat (1995)."]
