import asyncio

import pytest

from siminter.core.errors import Halt
from siminter.net.endpoint import EndpointOptions
from siminter.net.limiter import Limiter
from siminter.net.switch import Traffic
from tests.net.simulation import Simulated, sweep, virtually

KINDS = ["bucket", "fixed", "sliding"]


def now():
    return asyncio.get_running_loop().time()


@pytest.mark.parametrize("limiter", KINDS)
@pytest.mark.parametrize(("retry_after", "callers"), [("none", 1000), ("seconds", 40), ("ms", 40)])
def test_a_hidden_limit_is_used_with_few_refusals(limiter, retry_after, callers):
    outcome = sweep(840, callers, rpm=3000, limiter=limiter, retry_after=retry_after)
    assert outcome.used >= 0.9
    assert outcome.refused <= 0.03


@pytest.mark.parametrize("limiter", KINDS)
def test_a_hidden_limit_a_minute_on_tokens_is_learnt(limiter):
    outcome = sweep(1200, tpm=200_000, limiter=limiter, window=60, latency=1, trip=0.05)
    assert outcome.used >= 0.9
    assert outcome.refused <= 0.03


@pytest.mark.parametrize("limit", [{"rpm": 3000}, {"tpm": 200_000, "window": 60}])
def test_a_configured_limit_is_nearly_all_used_and_not_passed(limit):
    outcome = sweep(600, 1000, known=True, limiter="sliding", **limit)
    assert outcome.used >= 0.97
    assert outcome.refused <= 0.005


@pytest.mark.parametrize("window", [0.1, 1, 60])
def test_a_limit_stated_in_headers_is_kept_without_being_told_its_window(window):
    outcome = sweep(600, rpm=3000 if window < 60 else 200, window=window, headers=True)
    assert outcome.used >= 0.95
    assert outcome.refused <= 0.005


def test_a_server_that_allows_no_burst_is_not_taken_for_a_far_slower_one():
    assert sweep(500, rpm=600, window=0.1, latency=1, trip=0.05).used > 0.7


@pytest.mark.parametrize(("rate", "burst"), [(2, 1), (25, 5), (40, 5), (50, 1)])
def test_a_small_burst_with_waits_in_whole_seconds_is_not_taken_for_the_limit(rate, burst):
    limits = {"rpm": 60 * rate, "window": burst / rate, "limiter": "sliding"}
    assert sweep(600, retry_after="seconds", **limits).used > 0.65


def test_strays_on_top_of_a_limit_do_not_bring_the_pace_to_a_crawl():
    assert sweep(3000, rpm=3000, strays=0.02, limiter="sliding", retry_after="ms").used > 0.4


def test_a_raised_limit_is_found():
    accepted = sweep(2500, rpm=3000, retry_after="ms", change=(3, 9000)).accepted
    assert 500 / (accepted[-1] - accepted[-501]) > 0.9 * 150


def test_stray_refusals_do_not_set_a_limit():
    accepted = sweep(2500, 40, strays=0.02).accepted
    assert 1000 / (accepted[-1] - accepted[-1001]) > 0.8 * 40 / 0.052


def test_with_no_limit_a_thousand_callers_are_all_served_within_a_second():
    assert sweep(1000, 1000).seconds < 1


@pytest.mark.parametrize("accepted", [0, 1, 5, 100])
def test_one_long_refusal_does_not_slow_the_rest_of_the_run(accepted):
    arrivals = []

    async def server(sent):
        arrivals.append(now())
        return (429, {"retry-after": "5"}, b"") if len(arrivals) == accepted + 1 else (200, {}, b"")

    async def run():
        endpoint = Simulated(server)
        await asyncio.gather(*(endpoint.ask() for _ in range(500)))

    virtually(run())
    assert arrivals[-1] - arrivals[0] < 30


def test_retry_after_pauses_every_caller():
    arrivals = []

    async def server(sent):
        arrivals.append(now())
        return (429, {"retry-after": "7"}, b"") if len(arrivals) == 1 else (200, {}, b"")

    async def run():
        endpoint = Simulated(server)
        await asyncio.gather(*(endpoint.ask() for _ in range(5)))

    virtually(run())
    assert len(arrivals) == 6
    assert 7 <= arrivals[1] - arrivals[0] < 7.1


def test_a_server_that_queues_is_not_given_more_than_it_can_answer_in_time():
    async def run():
        slot = asyncio.Semaphore(1)

        async def server(sent):
            async with slot:
                await asyncio.sleep(2)
            return 200, {}, b""

        endpoint, began = Simulated(server), now()
        await asyncio.gather(*(endpoint.ask() for _ in range(300)))
        return endpoint.state().retries, now() - began

    assert virtually(run()) == (0, pytest.approx(600, abs=1))


def test_requests_go_in_order_whatever_their_size_and_refunds_shorten_the_wait():
    async def run(used):
        limiter, order, began = Limiter(60), [], now()
        limiter.configure(None, 6000, 100)

        async def call(number, tokens):
            await limiter.admit(tokens)
            order.append(number)
            limiter.release()
            limiter.correct((used - 1) * tokens)

        await asyncio.gather(*map(call, range(4), [100, 9000, 100, 100]))
        return order, now() - began

    assert virtually(run(1)) == ([0, 1, 2, 3], pytest.approx(92 / 0.98, abs=0.1))
    assert virtually(run(0.5)) == ([0, 1, 2, 3], pytest.approx(46 / 0.98, abs=0.1))


def test_limits_can_be_changed_while_calls_wait():
    async def server(sent):
        return 200, {}, b""

    async def run():
        endpoint, began = Simulated(server, rpm=1), now()
        calls = asyncio.gather(*(endpoint.ask() for _ in range(11)))
        await asyncio.sleep(1)
        assert endpoint.state().waiting == "at the rpm limit"
        endpoint.configure(EndpointOptions(rpm=600))
        await calls
        return now() - began

    assert virtually(run()) == pytest.approx(2, abs=0.2)


def test_a_stop_dismisses_the_queue_at_once_and_lets_the_call_in_flight_finish():
    async def server(sent):
        await asyncio.sleep(5)
        return 200, {}, b"done"

    async def run():
        traffic = Traffic()
        endpoint = Simulated(server, traffic, rpm=1)
        first, *queued = [asyncio.create_task(endpoint.ask()) for _ in range(4)]
        await asyncio.sleep(1)
        traffic.stop("Interrupted.")
        await asyncio.sleep(0.001)
        assert [type(call.exception()) for call in queued] == [Halt] * 3
        assert (await first).body == b"done"

    virtually(run())


def test_a_cancelled_caller_gives_its_place_back():
    async def run():
        limiter = Limiter(60)
        limiter.configure(None, None, 1)
        await limiter.admit(0)
        admitted, waiting, last = [asyncio.create_task(limiter.admit(0)) for _ in range(3)]
        await asyncio.sleep(1)
        waiting.cancel()
        limiter.release()
        admitted.cancel()  # it has its turn, but has not woken yet
        await last
        return limiter.in_flight

    assert virtually(run()) == 1
