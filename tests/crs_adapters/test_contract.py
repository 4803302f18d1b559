"""What every adapter for a server must do."""

import asyncio

import pytest

from siminter.core.errors import Halt, InputError, UnitError
from siminter.store.journal import Journal
from siminter.store.writer import Writer
from tests.crs_adapters.seating import seated
from tests.crs_adapters.servers import PROTOCOLS, serving

pytestmark = pytest.mark.parametrize("protocol", PROTOCOLS)
STATELESS = {"openai", "recwizard"}
KEY = "sk-0123456789"


async def test_200_concurrent_sessions_are_kept_apart(protocol):
    async with serving(protocol) as (_, spec), seated(spec) as talk:

        async def hold(n):
            one = talk()
            await one.say(f"a{n}")
            return await one.say(f"b{n}")

        replies = await asyncio.gather(*map(hold, range(200)))
    assert [reply.text for reply in replies] == [f"a{n}|b{n}" for n in range(200)]
    assert all(reply.seconds > 0 and not reply.end for reply in replies)


async def test_its_own_errors_are_final_failures_and_never_resent(protocol):
    faults = {
        "error page": "server_error",
        "not json": "malformed",
        "no body": "empty",
        "empty": "empty",
        "long": "oversized",
        "huge": "oversized",
        "hang": "timeout",
    }
    async with serving(protocol) as (bot, spec):
        for text, reason in faults.items():
            async with seated({**spec, "timeout": 0.5 if text == "hang" else 30}) as talk:
                with pytest.raises(UnitError) as caught:
                    await talk().say(text)
                error = caught.value
                assert (error.owner, error.reason, error.final) == ("crs", reason, True), text
                assert (await talk().say("Hello")).text == "Hello"
            assert bot.received.count(text) == 1


async def test_a_lost_turn_is_resent_only_to_a_stateless_server(protocol):
    async with serving(protocol) as (bot, spec), seated(spec) as talk:
        if protocol in STATELESS:
            assert (await talk().say("drop")).text == "drop"
        else:
            with pytest.raises(UnitError) as caught:
                await talk().say("drop")
            assert bot.received == ["drop"] and not caught.value.final


async def test_only_a_stateless_server_is_replayed(protocol, tmp_path):
    with Writer(tmp_path) as writer:
        async with serving(protocol) as (bot, spec), seated(spec) as talk:
            for resumed in (False, True):
                assert (
                    await talk(journal=Journal(writer, 1, resumed=resumed)).say("a")
                ).text == "a"
                writer.commit()
    assert len(bot.received) == (1 if protocol in STATELESS else 2)


async def test_a_dead_server_halts_the_work_and_is_refused_at_the_start(protocol):
    async with serving(protocol) as (bot, spec), seated({**spec, "outage": 0.01}) as talk:
        await bot.runner.cleanup()
        with pytest.raises(Halt, match="server is running"):
            await talk().say("Hello")
    with pytest.raises(InputError, match="server is running"):
        async with seated(spec):
            pass


async def test_text_arrives_as_it_was_said(protocol):
    text = 'a "b" \\ &c=d#e+%20 $session ${HOME} {{x}}\r\nX-Evil: 1 é😀'
    async with serving(protocol) as (bot, spec), seated(spec) as talk:
        assert (await talk().say(text)).text == text
    assert bot.received == [text]


async def test_a_key_is_sent_and_never_shown(protocol, monkeypatch):
    monkeypatch.setenv("CRS_KEY", KEY)
    keyed = {"api_key_env": "CRS_KEY", "headers": {"X-Token": "t=$CRS_KEY"}}
    async with serving(protocol) as (bot, spec), seated(spec | keyed) as talk:
        with pytest.raises(UnitError, match="Oops") as caught:
            await talk().say("error page")
    sent = bot.requests[0].headers
    assert (sent["Authorization"], sent["X-Token"]) == (f"Bearer {KEY}", f"t={KEY}")
    assert "[hidden]" in caught.value.message
    assert KEY not in f"{caught.value} {talk.shared.identity} {talk.shared.state()}"
