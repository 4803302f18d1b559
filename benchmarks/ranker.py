"""Turns a second from the built-in ranking CRSs, with many conversations at once.

    python benchmarks/ranker.py [REDIAL_FOLDER]

The users say what real seekers said, so little is served from a cache. Linking their titles and
wording the replies are included; fitting is not.
"""

import asyncio
import sys
import time

from siminter.agents.role import Seat
from siminter.core.hashing import FOLDS
from siminter.core.records import CRS, USER, Turn
from siminter.data.dataset import data_source
from siminter.orchestrator.actor import Actor
from siminter.orchestrator.cast import Cast
from siminter.orchestrator.study import load_study

CONVERSATIONS, TURNS, TARGET = 1000, 8, 1000


async def hold(member, number, lines):
    actor = Actor(member, Seat(member.casting, number, fold=number % FOLDS))
    turns = []
    for at in range(number * TURNS, (number + 1) * TURNS):
        text = lines[at % len(lines)]
        turns.append(Turn(speaker=USER, text=text, items=member.casting.catalog.link(text)))
        reply = await actor.ask(turns)
        turns.append(Turn(speaker=CRS, text=reply.text, items=reply.items))
    actor.dismiss()


async def main():
    data = {"type": "redial", "path": sys.argv[1]} if sys.argv[1:] else "sample"
    nobody = {"conditions": [], "observers": [], "judges": []}
    file, study = load_study({"data": data, "crs": ["random", "popularity", "linear"], **nobody})
    dataset = data_source(file, study.data).load()
    lines = [turn.text for one in dataset.dialogues for turn in one.turns if turn.speaker == USER]
    dataset.catalog.link(lines[0])
    print(f"{dataset.name}: {len(dataset.catalog):,} items, {CONVERSATIONS:,} conversations")
    rates = []
    async with Cast(file, study) as cast:
        cast.prepare(dataset, list(dataset.histories))
        await cast.start(cast.members)
        for member in cast.members:
            wall, cpu = time.perf_counter(), time.process_time()
            await asyncio.gather(*(hold(member, n, lines) for n in range(CONVERSATIONS)))
            wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
            turns = CONVERSATIONS * TURNS
            rates.append(turns / cpu)
            print(
                f"{member.label:12}{turns / wall:8,.0f} turns/s{turns / cpu:8,.0f} per CPU second"
            )
    return min(rates) < TARGET


if __name__ == "__main__":
    sys.exit(asyncio.run(main()))
