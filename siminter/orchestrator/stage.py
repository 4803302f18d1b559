"""Where one scene is played: it seats the actors, and stores each turn as it is spoken."""

import time
from dataclasses import dataclass
from typing import Any, Self, TypeVar

from siminter.agents.role import Role, Seat
from siminter.core.catalog import Catalog
from siminter.core.records import CRS, Note, Reply, Turn
from siminter.llm.budget import Budget
from siminter.orchestrator.actor import Actor
from siminter.orchestrator.cast import Member
from siminter.store.hooks import OnTurn
from siminter.store.journal import Journal
from siminter.store.queue import Job
from siminter.store.writer import Writer

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Venue:
    """What all the stages of a run share."""

    writer: Writer
    catalog: Catalog
    budget: Budget
    on_turn: OnTurn | None = None


class Stage:
    """Use it in a `with` block, at whose end its actors are dismissed."""

    __slots__ = ("_actors", "_job", "_journal", "_seed", "_venue", "notes", "turns")

    def __init__(self, venue: Venue, job: Job) -> None:
        self._venue, self._job = venue, job
        self._journal = Journal(venue.writer, job.id, job.condition, job.crs, job.starts > 0)
        self._seed = int(job.key[:15], 16)
        self._actors: list[Actor[Any]] = []
        self.turns: list[Turn] = []
        self.notes: list[Note] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        while self._actors:
            self._actors.pop().dismiss()

    def seat(self, member: Member[Role[T]], attempt: int = 0, **knowledge: Any) -> Actor[T]:
        """An actor that knows the turns that it is sent, and `knowledge`: fields of `Seat`."""
        seed = (self._seed ^ int(member.key[:15], 16)) + attempt
        actor = Actor(member, Seat(member.casting, seed, self._journal, **knowledge))
        self._actors.append(actor)
        return actor

    async def hear(self, actor: Actor[Any], speaker: str, optional: bool = False) -> bool:
        """Let an actor speak. True if it wants the conversation to end."""
        self._venue.budget.check()
        turns = self.turns
        if speaker == CRS:  # how a verdict was reached is part of the user's profile
            turns = [
                one.model_copy(update={"stances": ()}) if one.stances else one for one in turns
            ]
        chat = actor.role.chat
        began, before = time.perf_counter(), chat.seconds if chat else 0.0
        reply = await actor.ask(turns)
        if optional and not reply:
            return False
        if isinstance(reply, str):
            reply = Reply(text=reply)
        if not isinstance(reply, Reply) or not reply.text.strip():
            raise actor.fault(
                "bad_reply", f"should return some text or a Reply, not {reply!r:.80}."
            )
        # Time in our own queue is not the speaker's, so a model's time on the wire comes first.
        seconds = reply.seconds or (chat and chat.seconds - before) or time.perf_counter() - began
        catalog, text = self._venue.catalog, reply.text.encode(errors="replace").decode()
        items = catalog.link(text) if reply.items is None else reply.items
        for item in reply.items or ():
            if item not in catalog:
                raise actor.fault("bad_reply", f"named the item {item!r}, which is no catalog id.")
        self.add(
            Turn(speaker=speaker, text=text, items=items, stances=reply.stances, seconds=seconds)
        )
        return reply.end

    def add(self, turn: Turn) -> None:
        self._venue.writer.turn(self._job.id, len(self.turns), turn)
        self.turns.append(turn)
        if self._venue.on_turn:
            self._venue.on_turn(self._job, turn)
