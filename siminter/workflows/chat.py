"""`siminter chat`: take the user's seat opposite one CRS of a study."""

from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from uuid import uuid4

from siminter.agents.role import Seat
from siminter.core.records import CRS, USER, Reply, Turn
from siminter.core.studyfile import StudySource, suggest
from siminter.data.dataset import data_source
from siminter.orchestrator.actor import Actor
from siminter.orchestrator.cast import Cast
from siminter.orchestrator.study import load_study


class Session:
    """One conversation. Nothing of it is stored."""

    def __init__(self, actor: Actor[str | Reply]) -> None:
        self._actor, self.label = actor, actor.label
        self.turns: list[Turn] = []
        self.ended = False  # by the CRS

    async def say(self, text: str) -> Turn:
        """The CRS's answer. UnitError is what a study would have stored as a failure."""
        link = self._actor.role.catalog.link
        said = Turn(speaker=USER, text=text, items=link(text))
        reply = await self._actor.ask([*self.turns, said])
        reply = reply if isinstance(reply, Reply) else Reply(text=str(reply))
        items = link(reply.text) if reply.items is None else reply.items
        self.turns += [said, Turn(speaker=CRS, text=reply.text, items=items, seconds=reply.seconds)]
        self.ended = reply.end
        return self.turns[-1]

    def names(self, turn: Turn) -> list[str]:
        """The catalog's names for a turn's items."""
        return [self._actor.role.catalog[item].name for item in turn.items]


@asynccontextmanager
async def chat(
    study: StudySource, crs: str | None = None, *, overrides: Iterable[str] = ()
) -> AsyncIterator[Session]:
    """A session with the CRS of this label, which a study with only one need not give."""
    file, settings = load_study(study, overrides)
    if crs is None and len(settings.crs) == 1:
        (crs,) = settings.crs
    if crs is None or crs not in settings.crs:
        problem = f"there is no '{crs}'." if crs else "say which one to talk to."
        raise file.error("crs", f"{problem} {suggest(crs or '', settings.crs)}")
    alone = {"crs": {crs: settings.crs[crs]}, "conditions": {}, "speakers": {}, "observers": {}}
    settings = settings.model_copy(update={**alone, "judges": {}})
    async with Cast(file, settings) as cast:
        cast.prepare(data_source(file, settings.data).load())
        await cast.identify()
        await cast.start(cast.members)
        member = cast.crs[crs]
        actor = Actor(member, Seat(member.casting, settings.seed, session=uuid4().hex))
        try:
            yield Session(actor)
        finally:
            await actor.leave()
            actor.dismiss()
