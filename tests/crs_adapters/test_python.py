import asyncio
import itertools
import sqlite3
import subprocess
import sys
import threading
import time

import pytest

from siminter.core.errors import InputError, UnitError
from siminter.core.records import Reply
from siminter.store.journal import Journal
from siminter.store.writer import Writer
from tests.crs_adapters.seating import sample, seated


def python(target, **options):
    return {"type": "python", "target": target, **options}


def echo(messages, mark="+"):
    return mark.join(message["content"] for message in messages if message["role"] == "user")


async def echo_later(messages, mark):
    await asyncio.sleep(0)
    return echo(messages, mark)


class Remembers:
    def __init__(self, mark):
        self.mark, self.heard = mark, []
        self.db = sqlite3.connect(":memory:")  # refuses any other thread

    def respond(self, messages):
        self.heard += self.db.execute("SELECT ?", (messages[-1]["content"],)).fetchone()
        return self.mark.join(self.heard)


class RemembersLater:
    def __init__(self, mark):
        self.mark, self.heard, self.loop = mark, [], asyncio.get_running_loop()

    async def __call__(self, messages):
        assert asyncio.get_running_loop() is self.loop
        self.heard.append(messages[-1]["content"])
        return self.mark.join(self.heard)


@pytest.mark.parametrize("target", [echo, echo_later, Remembers, RemembersLater])
async def test_conversations_are_kept_apart(target):
    async with seated(python(target, arguments={"mark": "/"})) as talk:

        async def hold(n):
            one = talk()
            await one.say(f"a{n}")
            return (await one.say(f"b{n}")).text

        texts = await asyncio.gather(*map(hold, range(200)))
    assert texts == [f"a{n}/b{n}" for n in range(200)]


@pytest.mark.parametrize("is_async", [False, True])
async def test_blocking_code_leaves_the_event_loop_free(is_async):
    entered, released = threading.Event(), threading.Event()

    def blocks(messages):
        entered.set()
        return "released" if released.wait(10) else "stalled"

    async def blocks_too(messages):
        return blocks(messages)

    async with seated(python(blocks_too if is_async else blocks)) as talk:
        asking = asyncio.create_task(talk().say("Hello"))
        await asyncio.to_thread(entered.wait)
        released.set()
        assert (await asking).text == "released"


async def test_calls_wait_their_turn_under_a_rate_limit():
    async with seated(python(echo, rpm=0.01)) as talk:
        await talk().say("first")
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(talk().say("second"), 0.1)


def misbehaves(messages):
    match messages[-1]["content"]:
        case "raise":
            raise KeyError("no such user")
        case "own timeout":
            raise TimeoutError
        case "exit":
            sys.exit(3)
        case "stop":
            next(iter(()))
        case "hang":
            threading.Event().wait(3)
        case "item":
            return Reply(text="Here.", items=("nothing",))
    return {"empty": " ", "long": "x" * 20_001, "none": None}.get(messages[-1]["content"], "Fine.")


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        *((text, "exception") for text in ("raise", "own timeout", "exit", "stop")),
        ("hang", "timeout"),
        ("item", "unknown_item"),
        ("empty", "empty"),
        ("long", "oversized"),
        ("none", "malformed"),
    ],
)
async def test_its_errors_are_its_own_and_spare_the_next_conversation(text, reason):
    async with seated(python(misbehaves, threads=1, timeout=1 if text == "hang" else 30)) as talk:
        with pytest.raises(UnitError) as caught:
            await talk().say(text)
        assert (await talk().say("Hello")).text == "Fine."
    assert (caught.value.owner, caught.value.reason, caught.value.final) == ("crs", reason, True)
    if text == "raise":
        assert "in misbehaves" in caught.value.message and "threads.py" not in caught.value.message


async def test_items_beside_the_text_are_shown_to_the_user():
    first, second = sample().catalog.items[:2]
    reply = Reply(text=f"Try {first.title}.", items=(first.id, second.id))
    async with seated(python(lambda messages: reply)) as talk:
        assert (await talk().say("Hello")).text == f"Try {first.title}.\n- {second.name}"


async def test_a_function_is_replayed_and_a_class_is_not(tmp_path):
    calls = []

    def function(messages):
        calls.append("function")
        return "One."

    class Class:
        def respond(self, messages):
            calls.append("class")
            return "One."

    with Writer(tmp_path) as writer:
        for unit, target in enumerate([function, Class]):
            async with seated(python(target)) as talk:
                for resumed in (False, True):
                    journal = Journal(writer, unit, resumed=resumed)
                    assert (await talk(journal=journal).say("Hello")).text == "One."
                    writer.commit()
    assert calls == ["function", "class", "class"]


async def test_editing_the_file_changes_the_identity(tmp_path):
    identities = []
    for word in ("One", "Two"):
        (tmp_path / "bot.py").write_text(f"def reply(messages): return '{word}'", encoding="utf-8")
        async with seated(python(f"{tmp_path / 'bot.py'}:reply")) as talk:
            assert (await talk().say("Hello")).text == word
            identities.append(talk.shared.identity)
    assert identities[0] != identities[1]


@pytest.mark.parametrize(
    ("target", "problem"),
    [
        (lambda: "", "cannot be called"),
        (Remembers, "mark"),
        (3, "should be a function"),
        ("no.py:f", "no.py"),
    ],
)
async def test_a_target_that_cannot_work_is_refused_before_the_run(target, problem):
    with pytest.raises(InputError, match=rf"crs\.mine.*{problem}"):
        async with seated(python(target)):
            pass


def test_a_hung_call_does_not_hold_up_the_exit():
    script = (
        "import asyncio, threading; from siminter.crs_adapters.threads import in_thread\n"
        "asyncio.run(asyncio.wait_for(in_thread(threading.Event().wait), 0.01))"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=30)
    assert b"TimeoutError" in done.stderr


@pytest.mark.parametrize("target", [echo, echo_later])
async def test_a_busy_sweep_adds_nothing_to_its_latency(target, monkeypatch):
    """The sweep's own thread has a clock on which everything takes an hour."""
    ours, hours, real = threading.current_thread(), itertools.count(0, 3600), time.perf_counter
    monkeypatch.setattr(
        time, "perf_counter", lambda: next(hours) if threading.current_thread() is ours else real()
    )
    async with seated(python(target, arguments={"mark": "+"})) as talk:
        assert 0 < (await talk().say("Hello")).seconds < 3600
