"""A study's roles as AutoGen agents, for a team of your own."""

from collections.abc import AsyncIterator, Iterable, Mapping
from contextlib import asynccontextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from uuid import uuid4

from siminter.agents.role import Role, Seat
from siminter.core.errors import InputError, UnitError
from siminter.core.hashing import fold_of, seed_from
from siminter.core.records import Failure
from siminter.core.studyfile import StudySource, suggest
from siminter.llm.autogen import AutoGenClient
from siminter.llm.chat import Chat
from siminter.orchestrator.cast import Cast, Member
from siminter.orchestrator.director import Director
from siminter.orchestrator.plan import Plan, manifest
from siminter.orchestrator.stage import Venue
from siminter.orchestrator.study import load_study
from siminter.store.writer import Writer


class Troupe:
    """Its calls have the study's limits, retries and budget. Nothing is kept afterwards."""

    def __init__(self, plan: Plan, writer: Writer) -> None:
        self._plan, self._cast = plan, plan.cast
        self.users = plan.users
        interviews = [unit for unit in plan.units(repeats=1) if unit.kind == "interview"]
        writer.plan(manifest(plan.cast, {}), interviews)
        venue = Venue(writer, plan.dataset.catalog, plan.cast.budget)
        self._director = Director(plan.cast, plan.profiles, venue)

    async def user(self, condition: str, user: str, opening: str = "aspect") -> Role[Any]:
        """A simulated user, interviewed first if the condition asks for it."""
        member = _pick(self._cast.conditions, condition)
        _pick(dict.fromkeys(self._plan.users_of(condition)), user)
        history, profile, reserved, _ = self._cast.people.person(
            user, self._cast.evidence(condition)
        )
        if interviews := self._plan.interviews(condition, user):
            traits = await self._director.traits(interviews[-1].key)
            if isinstance(traits, Failure):
                raise UnitError(traits.owner, traits.reason, traits.message)
            profile = profile.model_copy(update={"traits": traits})
        return self._seat(
            member, user, profile=profile, history=history, reserved=reserved, opening=opening
        )

    def crs(self, label: str, user: str) -> Role[Any]:
        """A CRS that was not fitted on this user."""
        fold = fold_of(self._cast.study.seed, user)
        return self._seat(_pick(self._cast.crs, label), user, session=uuid4().hex, fold=fold)

    def role(self, label: str) -> Role[Any]:
        """A judge, observer or extra speaker."""
        cast = self._cast
        return self._seat(_pick(cast.judges | cast.observers | cast.speakers, label), "")

    def client(self, model: str = "default") -> AutoGenClient:
        """A model that the study's roles use, for agents of your own."""
        return AutoGenClient(Chat(_pick(self._cast.models, model), model, self._cast.study.seed))

    def _seat(self, member: Member[Role[Any]], user: str, **knowledge: Any) -> Role[Any]:
        return member.cls(Seat(member.casting, seed_from(member.key, user), **knowledge))


def _pick(known: Mapping[str, Any], name: str) -> Any:
    if name not in known:
        raise InputError(f"The study has no '{name}'. {suggest(name, known)}")
    return known[name]


@asynccontextmanager
async def troupe(study: StudySource, *, overrides: Iterable[str] = ()) -> AsyncIterator[Troupe]:
    """Start a study's models and CRSs, and stop them at the end of the block."""
    async with Cast(*load_study(study, overrides)) as cast:
        plan = Plan(cast)
        await cast.identify()
        await cast.start(cast.members)
        with TemporaryDirectory() as folder, Writer(Path(folder)) as writer:
            yield Troupe(plan, writer)
