"""What every adapter for a server must do."""

import asyncio

import pytest

from siminter.core.errors import Halt, InputError, UnitError
from siminter.crs_adapters.outage import DOWN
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


async def test_a_server_that_fails_everyone_halts_the_work_and_fails_none(protocol):
    async with serving(protocol) as (bot, spec), seated({**spec, "outage": 0.05}) as talk:
        bot.down = lambda: True
        results = await asyncio.gather(
            *(talk().say("Hi") for _ in range(5)), return_exceptions=True
        )
    assert {type(result) for result in results} == {Halt}
    assert "Oops" in str(results[0])


async def test_an_outage_that_passes_is_no_result(protocol):
    async with serving(protocol) as (bot, spec), seated(spec) as talk:
        first = talk()
        await first.say("a")
        bot.down = lambda: len(bot.received) <= 2 + DOWN
        hit = asyncio.create_task(first.say("b"))
        while len(bot.received) < 4:
            await asyncio.sleep(0)
        assert (await talk().say("c")).text == "c"  # it waits for the end
        if protocol in STATELESS:
            assert (await hit).text == "a|b"
        else:
            with pytest.raises(UnitError) as caught:
                await hit
            assert (caught.value.reason, caught.value.final) == ("outage", False)


async def test_a_few_errors_in_a_row_are_still_its_own(protocol):
    async with serving(protocol) as (bot, spec), seated(spec) as talk:
        bot.down = lambda: len(bot.received) <= DOWN
        with pytest.raises(UnitError) as caught:
            await talk().say("a")
    assert (caught.value.reason, caught.value.final) == ("server_error", True)
