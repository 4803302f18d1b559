import asyncio
from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from siminter.core.errors import Halt
from siminter.orchestrator.sweep import Sweep
from siminter.store.queue import Job


def cursors(**sizes):
    return {
        crs: iter([Job(n, "", n, "", "", crs, "", 0, None, "pending", 0) for n in range(size)])
        for crs, size in sizes.items()
    }


@given(st.lists(st.integers(0, 20), min_size=3, max_size=3), st.integers(1, 12), st.integers(1, 4))
def test_every_job_is_done_once_within_the_limits(sizes, concurrency, cap):
    live, done = Counter(), []

    async def work(job):
        live[job.crs] += 1
        assert live.total() <= concurrency
        assert live["a"] <= cap
        for _ in range(job.id % 3 + 1):
            await asyncio.sleep(0)
        live[job.crs] -= 1
        done.append(job)

    work_left = cursors(**dict(zip("abc", sizes, strict=True)))
    asyncio.run(Sweep(work, work_left, concurrency, {"a": cap}).run())
    assert len(done) == len(set(done)) == sum(sizes)


async def test_a_stuck_or_dead_crs_holds_up_no_other():
    freed, done = asyncio.Event(), Counter()

    async def work(job):
        await asyncio.sleep(0)
        if job.crs == "dead":
            raise Halt("no answer")
        if job.crs == "stuck":
            await freed.wait()
        done[job.crs] += 1
        if done["quick"] == 100:
            freed.set()

    sweep = Sweep(work, cursors(stuck=100, dead=100, quick=100), 6, {})
    await asyncio.wait_for(sweep.run(), 30)
    assert (done, sweep.halted) == ({"quick": 100, "stuck": 100}, {"dead": "no answer"})


async def test_a_crs_with_a_high_cap_of_its_own_does_not_take_the_others_slots():
    freed, done = asyncio.Event(), Counter()

    async def work(job):
        await (freed.wait() if job.crs == "stuck" else asyncio.sleep(0))
        done[job.crs] += 1
        if done["quick"] == 20:
            freed.set()

    await asyncio.wait_for(Sweep(work, cursors(stuck=20, quick=20), 4, {"stuck": 99}).run(), 30)
    assert done.total() == 40
