"""A CRS set up as a run would do it, with the test in the user's seat."""

from contextlib import asynccontextmanager
from functools import cache
from uuid import uuid4

from siminter.agents.prompt import Prompts
from siminter.agents.role import Casting, Seat, Setting
from siminter.agents.seats import CRS
from siminter.core.records import Reply, Turn
from siminter.core.registry import component
from siminter.core.studyfile import read_study
from siminter.data.sample import Sample
from siminter.llm.budget import Budget, BudgetOptions

SEED = 7


@cache
def sample():
    return Sample(Sample.Options()).load()


class Talk:
    def __init__(self, role):
        self.role, self.turns = role, []

    async def say(self, text):
        link = self.role.catalog.link
        self.turns.append(Turn(speaker="user", text=text, items=link(text)))
        reply = await self.role.respond(tuple(self.turns))
        reply = Reply(text=reply) if isinstance(reply, str) else reply
        items = link(reply.text) if reply.items is None else reply.items
        self.turns.append(Turn(speaker="crs", text=reply.text, items=items))
        return reply


@asynccontextmanager
async def seated(spec, users=(), model=None, dataset=None):
    """Yields a function that opens a conversation."""
    study, dataset = read_study({}), dataset or sample()
    found = component(study, "crs", CRS, "mine", spec)
    budget = Budget(BudgetOptions())
    shared = found.cls.setup(Setting("mine", found.options, study, dataset, users, SEED, budget))
    prompts = Prompts.load(found.cls.prompt_file, None, dataset.domain)
    casting = Casting(
        "mine", found.options, shared, prompts, model, dataset.catalog, dataset.domain
    )
    talks = []

    def talk(seed=0, **seat):
        talks.append(Talk(found.cls(Seat(casting, seed, session=uuid4().hex, **seat))))
        return talks[-1]

    talk.shared = shared
    try:
        await shared.start()
        yield talk
        for one in talks:
            await one.role.leave()
    finally:
        await shared.close()
