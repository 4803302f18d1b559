"""The seats of a conversation. A role takes one by subclassing it."""

from typing import Any, ClassVar, Literal

from pydantic import BaseModel, PositiveInt

from siminter.agents.role import Role, RoleOptions
from siminter.core import records
from siminter.core.options import Operational
from siminter.core.records import Note, Reply

# An audited interview; all of its first attempt; or the record alone, with no interview.
TraitSource = Literal["interview", "unaudited", "direct"]


class User(Role[str | Reply]):
    """A condition: a simulated user, with `self.profile` and `self.seat.opening`. Speaks first."""

    voice, partner = records.USER, records.CRS
    traits: ClassVar[TraitSource | None] = None  # where `self.profile.traits` come from
    borrows: ClassVar[bool] = False  # whether they are another user's

    @classmethod
    def reserved(cls, options: Any) -> float:
        """The share of ratings kept out of its profile and history, in `self.seat.reserved`."""
        return 0

    @classmethod
    def turn_cap(cls, options: Any) -> int | None:
        """The most CRS turns, if its protocol sets them and not the study."""
        return None

    @classmethod
    def attended_by(cls, role: type[Role[Any]]) -> bool:
        """Whether a judge or observer attends, where the condition's entry names none."""
        return True


class CRSOptions(RoleOptions):
    concurrency: Operational[PositiveInt | None] = None
    """The most live conversations for this CRS; by default, its share of the study's."""


class CRS(Role[str | Reply]):
    """The system under test. It sees the dialogue alone."""

    Options: ClassVar[type[RoleOptions]] = CRSOptions
    voice, partner = records.CRS, records.USER

    @classmethod
    def stateful(cls, options: Any) -> bool:
        """Whether a server keeps the dialogue, so that an interrupted one cannot be replayed."""
        return False

    async def leave(self) -> None:
        """Called when the conversation is over, however it ended."""


class Speaker(Role[str | Reply | None]):
    """An extra voice on the user's side, heard after each CRS turn. None is silence."""


class Observer(Role[Note | str | None]):
    """Sees each exchange, and may attach a note or end the conversation."""

    @classmethod
    def can_end(cls, options: Any) -> bool:
        """One that cannot is run afterwards, like a judge, so adding it simulates nothing."""
        return True

    @classmethod
    def output(cls, options: Any) -> type[BaseModel] | None:
        """The record that its notes' `values` fit, if they are to be measured."""
        return None


class Judge(Role[BaseModel]):
    """Reads a finished conversation, without the name of its condition or CRS."""

    Verdict: ClassVar[type[BaseModel]]
    sees_profile: ClassVar[bool] = False

    @classmethod
    def output(cls, options: Any) -> type[BaseModel]:
        return cls.Verdict
