import asyncio
import itertools

import pytest

from siminter.core.errors import Halt, UnitError
from siminter.net.endpoint import TRIES
from siminter.net.faults import Kind, classify, retry_after
from siminter.net.switch import Traffic
from tests.net.simulation import Simulated, virtually


def scripted(*statuses, then=200):
    script = itertools.chain(statuses, itertools.repeat(then))

    async def server(sent):
        status = sent.get("status") or next(script)
        await asyncio.sleep(10_000 if status == "hang" else 0.1)
        return status, {}, b""

    return server


def outcomes(endpoint, *requests):
    async def run():
        now = asyncio.get_running_loop().time
        began = now()
        calls = (endpoint.ask(**request) for request in requests or [{}])
        return await asyncio.gather(*calls, return_exceptions=True), now() - began

    return virtually(run())


def test_refusals_do_not_use_up_the_tries():
    endpoint = Simulated(scripted(*[429] * 20, *[500] * (TRIES - 1)))
    (reply,), _ = outcomes(endpoint)
    state = endpoint.state()
    assert (reply.status, state.refusals, state.retries) == (200, 20, 20 + TRIES - 1)


def test_one_request_that_always_fails_fails_alone_and_may_be_resumed():
    endpoint = Simulated(scripted())
    (bad, *good), _ = outcomes(endpoint, {"status": 500}, {}, {})
    assert (type(bad), bad.owner, bad.final) == (UnitError, "model", False)
    assert [reply.status for reply in good] == [200, 200]
    assert endpoint.state().requests == TRIES + 2
    assert endpoint.limiter.stopped is None


@pytest.mark.parametrize(("status", "most_seconds"), [(500, 40), (503, 40), (429, 140), (401, 1)])
def test_a_dead_endpoint_halts_its_callers_soon_and_fails_none(status, most_seconds):
    traffic = Traffic()
    results, seconds = outcomes(Simulated(scripted(then=status), traffic), *[{}] * 100)
    assert {type(result) for result in results} == {Halt}
    assert seconds < most_seconds
    assert traffic.stopped is None


def test_a_short_outage_loses_nothing():
    async def server(sent):
        return 502 if asyncio.get_running_loop().time() < 1025 else 200, {}, b""

    replies, _ = outcomes(Simulated(server), *[{}] * 50)
    assert {reply.status for reply in replies} == {200}


def test_a_dead_connection_is_dropped_long_before_the_timeout():
    replies, seconds = outcomes(Simulated(scripted(*[200] * 30, "hang")), *[{}] * 31)
    assert {reply.status for reply in replies} == {200}
    assert 10 < seconds < 13


def test_a_long_reply_after_many_short_ones_is_not_dropped_and_paid_for_again():
    async def server(sent):
        await asyncio.sleep(sent.get("seconds", 2))
        return 200, {}, b""

    async def run():
        await asyncio.gather(*(endpoint.ask() for _ in range(30)))
        await endpoint.call("POST", "", {"seconds": 25}, lambda reply: reply, bound=15)

    endpoint = Simulated(server)
    virtually(run())
    assert endpoint.state().requests == 31


def test_a_first_request_that_hangs_is_judged_by_the_replies_that_follow():
    delays = iter([3600])

    async def server(sent):
        await asyncio.sleep(next(delays, 1))
        return 200, {}, b""

    async def run():
        endpoint, now = Simulated(server), asyncio.get_running_loop().time
        began = now()
        first = asyncio.create_task(endpoint.call("POST", "", {}, lambda reply: reply, bound=300))
        await asyncio.gather(*(endpoint.ask() for _ in range(30)))
        endpoint.watchdog.longest = 100
        await first
        return now() - began

    assert virtually(run()) < 15


@pytest.mark.parametrize(("limit", "notices"), [("per day (RPD)", 1), ("per min (RPM)", 0)])
def test_only_the_wait_for_a_daily_quota_is_announced(monkeypatch, limit, notices):
    replies = iter([(429, {"retry-after": "9"}, f"Limit on requests {limit}".encode())])

    async def server(sent):
        return next(replies, (200, {}, b""))

    said = []
    monkeypatch.setattr("siminter.net.endpoint.log.info", said.append)
    outcomes(Simulated(server))
    assert len(said) == notices


def test_a_daily_quota_halts_at_once():
    async def server(sent):
        return 429, {"retry-after": "7200"}, b""

    (halt,), seconds = outcomes(Simulated(server))
    assert (type(halt), seconds) == (Halt, 0)
    assert "120 minutes" in str(halt)


@pytest.mark.parametrize("status", [500, 400, "hang"])
def test_a_crs_own_error_is_a_result_and_is_not_sent_again(status):
    endpoint = Simulated(scripted(status), owner="crs", timeout=20)
    (error,), _ = outcomes(endpoint)
    assert (error.owner, error.final, endpoint.state().requests) == ("crs", True, 1)


@pytest.mark.parametrize(("status", "requests"), [(429, 2), (503, 2), (502, 1), (504, 1)])
def test_a_stateful_server_gets_a_request_again_only_if_it_did_not_process_it(status, requests):
    endpoint = Simulated(scripted(status), owner="crs", resend=False)
    (result,), _ = outcomes(endpoint)
    assert endpoint.state().requests == requests
    assert result.status == 200 if requests == 2 else not result.final


@pytest.mark.parametrize(
    ("status", "body", "kind", "reason"),
    [
        (429, '{"error":{"message":"x","type":"insufficient_quota"}}', "PERMANENT", "no_credit"),
        (429, '{"error":{"message":"Request too large for m"}}', "REJECTED", "too_large"),
        (429, '{"error":{"message":"Rate limit reached"}}', "REFUSED", "rate_limit"),
        (400, '[{"error":{"message":"API key not valid."}}]', "PERMANENT", "bad_key"),
        (404, '{"error":"model \'m\' not found"}', "PERMANENT", "unknown_model"),
        (
            500,
            '{"error":{"message":"x","type":"exceed_context_size_error"}}',
            "REJECTED",
            "context",
        ),
        (400, '{"message":"The maximum context length is 9"}', "REJECTED", "context"),
        (400, '{"error":{"message":"x","code":"content_filter"}}', "REJECTED", "filtered"),
        (402, "", "PERMANENT", "no_credit"),
        (402, "Over your credits given your current in-flight requests.", "REFUSED", "rate_limit"),
        (403, '{"error":{"message":"Input was flagged by moderation."}}', "REJECTED", "filtered"),
        (502, "<h1>Bad gateway</h1>", "LOST", "gateway"),
    ],
)
def test_errors_are_classed_by_body_as_well_as_status(status, body, kind, reason):
    fault = classify(status, {}, body.encode())
    assert (fault.kind, fault.reason) == (Kind[kind], reason)


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"retry-after-ms": "250", "retry-after": "1"}, 0.25),
        ({"retry-after": "1.5"}, 1.5),
        ({"retry-after": "6m0s"}, 360),
        ({"retry-after": "Wed, 21 Oct 2015 07:28:00 GMT"}, 0),
        ({"retry-after": "-1"}, None),
        ({"retry-after": "nan"}, None),
        ({}, None),
    ],
)
def test_retry_after_is_read_in_every_form(headers, seconds):
    assert retry_after(headers) == seconds


def test_a_wait_that_is_named_in_the_body_alone_is_kept():
    body = b'[{"error": {"code": 429, "message": "Quota exceeded.\\nPlease retry in 38.86s."}}]'
    assert classify(429, {}, body).wait == 38.86


def test_a_stop_wakes_those_who_wait_for_a_turn_at_something_that_is_no_endpoint():
    async def run():
        traffic = Traffic()
        asyncio.get_running_loop().call_later(1, traffic.stop, "Interrupted.")
        turns = (traffic.pace("it", rpm=1) for _ in range(3))
        return await asyncio.gather(*turns, return_exceptions=True)

    assert [type(result) for result in virtually(run())] == [type(None), Halt, Halt]
