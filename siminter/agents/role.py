"""The base of every role: an AutoGen agent whose author writes one method, `respond`."""

import random
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

from autogen_agentchat.agents import BaseChatAgent
from autogen_agentchat.base import Response
from autogen_agentchat.messages import BaseChatMessage, TextMessage
from autogen_core import CancellationToken
from pydantic import BaseModel, PositiveFloat

from siminter.agents.prompt import Prompts
from siminter.core.catalog import Catalog
from siminter.core.domain import Domain
from siminter.core.errors import InputError
from siminter.core.history import History, Profile, Rating
from siminter.core.options import Operational, Options, StudyPath
from siminter.core.records import USER, Reply, Turn
from siminter.core.studyfile import StudyFile
from siminter.data.dataset import Dataset
from siminter.llm.budget import Budget
from siminter.llm.chat import Chat
from siminter.llm.model import Model
from siminter.store.journal import Journal
from siminter.store.manifest import EndpointState

T = TypeVar("T", covariant=True)


class RoleOptions(Options):
    model: Operational[str] = "default"
    """An entry of `models`. The model's own settings, not this label, identify results."""
    prompts: Operational[StudyPath | None] = None
    """A YAML file whose entries replace those of the role's own prompt file."""
    timeout: Operational[PositiveFloat] = 120
    """Seconds that one response may take, not counting waits for a model."""
    version: str | None = None
    """Change it to say that the system behind this role is a different one."""


@dataclass(frozen=True)
class Setting:
    """What a role may use to set itself up, once a run."""

    label: str
    options: Any
    study: StudyFile
    dataset: Dataset
    users: Sequence[str]  # those whom the study simulates
    seed: int
    budget: Budget


class Shared:
    """What all instances of a role share in a run, such as a fitted ranker or an endpoint.

    Building it is quick and needs no network. Slow work belongs in `start`.
    """

    identity: object = None  # JSON for whatever shapes results and is not in the role's options
    address: str | None = None  # if it changes, the user must say whether the system has

    async def start(self) -> None:
        """Fit, load or probe, or raise InputError. Called only when there is work to do."""

    def state(self) -> EndpointState | None:
        return None

    async def close(self) -> None:
        """Safe at any point."""


@dataclass(frozen=True, slots=True)
class Casting:
    """One entry of a study, ready to be seated in any number of scenes."""

    label: str
    options: Any
    shared: Any
    prompts: Prompts
    model: Model | None
    catalog: Catalog
    domain: Domain


@dataclass(slots=True)
class Seat:
    """All that one role may know in one scene. What it may not know is left empty."""

    casting: Casting
    seed: int
    journal: Journal | None = None
    part: str = ""  # the key of a judge or enricher, whose calls are journalled apart
    profile: Profile | None = None
    history: History | None = None
    reserved: tuple[Rating, ...] = ()  # for a user: ratings that decide verdicts, for no prompt
    opening: str = ""
    guidance: str = ""  # for the interviewee, after a failed audit
    session: str = ""  # for a CRS: unique to this try of this conversation
    fold: int | None = None  # for a CRS: the users whom it must not have been fitted on
    offers: tuple[str, ...] = ()  # for a scripted CRS
    max_turns: int = 8


class Role(BaseChatAgent, Generic[T]):
    """A new instance is made for each scene, so attributes on `self` never mix conversations."""

    Options: ClassVar[type[RoleOptions]] = RoleOptions
    version: ClassVar[int] = 1  # raised when a built-in's code changes its results
    needs_model: ClassVar[bool | None] = None  # None: it may use one, if the study has one
    prompt_file: ClassVar[str | Path | None] = None  # a name in `agents/prompts`, or a path
    voice: ClassVar[str | None] = None  # who it is in a transcript, if not its label
    partner: ClassVar[str | None] = None  # who the others in an AutoGen team are to it

    def __init__(self, seat: Seat) -> None:
        super().__init__(self.voice or type(self).__name__, type(self).__doc__ or "")
        casting = seat.casting
        self.speaker = self.voice or casting.label
        self.seat = seat
        self.options = casting.options
        self.shared = casting.shared
        self.prompts = casting.prompts
        self.catalog = casting.catalog
        self.domain = casting.domain
        self.chat: Chat | None = None
        if casting.model:
            self.chat = Chat(casting.model, casting.label, seat.seed, seat.journal, seat.part)
        self.pending = 0
        self._heard: list[Turn] = []

    @classmethod
    def setup(cls, setting: Setting) -> Shared:
        """Called once a run. Every instance finds the result in `self.shared`."""
        return Shared()

    @abstractmethod
    async def respond(self, turns: Sequence[Turn]) -> T:
        """This role's part, given the dialogue so far."""

    @property
    def llm(self) -> Chat:
        """The role's model, with the run's limits, retries, journal and cost."""
        if self.chat is None:
            label, wanted = self.seat.casting.label, self.options.model
            raise InputError(f"'{label}' calls a model, but `models` has no '{wanted}'. Add it.")
        return self.chat

    @property
    def profile(self) -> Profile:
        if self.seat.profile is None:
            raise AttributeError(
                f"the seat of {type(self).__name__} may not see the user's profile"
            )
        return self.seat.profile

    @contextmanager
    def waiting(self) -> Iterator[None]:
        """Time inside does not count against `timeout`: it is for queues that have their own."""
        self.pending += 1
        try:
            yield
        finally:
            self.pending -= 1

    @cached_property
    def random(self) -> random.Random:
        """Fixed by the study's seed and the unit of work."""
        return random.Random(self.seat.seed)

    @property
    def produced_message_types(self) -> Sequence[type[BaseChatMessage]]:
        return (TextMessage,)

    async def on_messages(
        self, messages: Sequence[BaseChatMessage], cancellation_token: CancellationToken
    ) -> Response:
        """AutoGen's way in, which lets a role join a team."""
        for message in messages:
            # A team's task is no turn for the user, who opens the conversation.
            if self._heard or self.voice != USER:
                self._hear(self.partner or message.source, message.to_model_text())
        answer = await self.respond(tuple(self._heard))
        if isinstance(answer, BaseModel):
            text = answer.text if isinstance(answer, Reply) else answer.model_dump_json()
        else:
            text = str(answer or "")
        self._hear(self.speaker, text)
        return Response(chat_message=TextMessage(source=self.name, content=text))

    def _hear(self, speaker: str, text: str) -> None:
        self._heard.append(Turn(speaker=speaker, text=text, items=self.catalog.link(text)))

    async def on_reset(self, cancellation_token: CancellationToken) -> None:
        self._heard.clear()
