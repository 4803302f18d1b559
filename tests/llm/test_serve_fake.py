import json
import subprocess
import sys
from urllib.error import HTTPError
from urllib.request import urlopen

import pytest

from siminter.core.errors import InputError
from siminter.workflows.serve_fake import serve_fake


def test_the_command_serves_with_its_limit_and_stops_when_terminated():
    options = "--port 0 --rpm 1 --window 60 --headers --log"
    command = [sys.executable, "-m", "siminter", "serve-fake", *options.split()]
    body = {"messages": [{"role": "user", "content": "Hi"}]}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = server.stdout.readline().split()[-1]
            with urlopen(f"{url}/chat/completions", json.dumps(body).encode()) as reply:
                assert reply.headers["x-ratelimit-remaining-requests"] == "0"
            with pytest.raises(HTTPError, match="429") as refused:
                urlopen(f"{url}/chat/completions", json.dumps(body).encode())
            assert 0 < int(refused.value.headers["retry-after"]) <= 60
            with urlopen(f"{url}/log") as reply:
                assert json.load(reply) == [body]
            server.terminate()
            server.wait(30)
        finally:
            server.kill()


@pytest.mark.parametrize(
    ("faults", "message"),
    [({"hnag": 0.1}, "no fault 'hnag'"), ({"hang": 0.6, "cut": 0.6}, "more than 1")],
)
def test_impossible_faults_are_refused(faults, message):
    with pytest.raises(InputError, match=message):
        serve_fake({"faults": faults}, print)


def test_a_port_in_use_is_named(fake):
    port = fake.url.split(":")[2].removesuffix("/v1")
    with pytest.raises(InputError, match=f"Cannot listen on port {port}"):
        serve_fake({"port": port}, print)
