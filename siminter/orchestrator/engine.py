"""Where conversations are held: in this process, or on Ray by workers that each do the same."""

from collections.abc import Awaitable, Mapping
from typing import NamedTuple, Protocol

from siminter.core.errors import InputError
from siminter.core.history import Profile
from siminter.orchestrator.cast import Cast
from siminter.orchestrator.director import Director
from siminter.orchestrator.stage import Venue
from siminter.store.manifest import EndpointState
from siminter.store.queue import Job


class Needs(NamedTuple):
    """What a launch asks of its engine."""

    conversations: int
    members: tuple[int, ...]  # positions in `Cast.members`
    answered: frozenset[str]  # the CRSs that have completed a conversation of this run


class Engine(Protocol):
    async def start(self, needs: Needs) -> dict[str, str]:
        """Returns, by CRS, why it cannot take part for now. Raises InputError."""

    def conversation(self, job: Job) -> Awaitable[None]: ...

    def endpoints(self) -> tuple[EndpointState, ...]: ...

    async def close(self) -> None:
        """Safe at any point. Nothing is written afterwards."""


class Local:
    def __init__(self, cast: Cast, profiles: Mapping[str, Profile], venue: Venue) -> None:
        self._cast, self._director = cast, Director(cast, profiles, venue)

    async def start(self, needs: Needs) -> dict[str, str]:
        """A CRS that has never answered is a mistake to mend; one that has died must wait alone."""
        cast, halted = self._cast, {}
        needed = [cast.members[position] for position in needs.members]
        for label, crs in cast.crs.items():
            if crs in needed and label in needs.answered:
                needed.remove(crs)
                try:
                    await cast.start([crs])
                except InputError as error:
                    halted[label] = str(error)
        await cast.start(needed)
        return halted

    def conversation(self, job: Job) -> Awaitable[None]:
        return self._director.conversation(job)

    def endpoints(self) -> tuple[EndpointState, ...]:
        return self._cast.endpoints()

    async def close(self) -> None:
        """The cast belongs to the caller."""


def chosen(cast: Cast, profiles: Mapping[str, Profile], venue: Venue) -> Engine:
    """The engine that the study names."""
    if cast.study.engine.type == "local":
        return Local(cast, profiles, venue)
    from siminter.orchestrator.ray.driver import OnRay

    return OnRay(cast, profiles, venue)
