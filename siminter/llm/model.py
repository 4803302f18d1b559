"""What a chat back end is asked, and what it gives back."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from siminter.core.options import Options
from siminter.llm.budget import Budget
from siminter.store.journal import Usage
from siminter.store.manifest import EndpointState, ModelInfo

Message = Mapping[str, Any]  # in OpenAI's format


def system(content: str) -> Message:
    return {"role": "system", "content": content}


def user(content: str) -> Message:
    return {"role": "user", "content": content}


def assistant(content: str) -> Message:
    return {"role": "assistant", "content": content}


@dataclass(slots=True)
class Request:
    messages: Sequence[Message]
    max_tokens: int
    temperature: float
    seed: int
    schema: Mapping[str, Any] | None = None  # the JSON Schema that the reply must fit
    prefill: str = ""  # the reply's first words, for a back end that can fix them
    tools: Sequence[Mapping[str, Any]] = ()


class Completion(NamedTuple):
    text: str  # with the prefill and without any reasoning; a message that calls tools, as JSON
    finish: str  # "stop", "length", "tool_calls", "refusal" or the provider's own word
    usage: Usage
    seconds: float  # on the wire, not in the queue


class ModelOptions(Options):
    questions: Literal["together", "singly"] = "together"
    """Whether a judge asks its questions in one call (strong models) or one at a time."""
    version: str | None = None
    """Change it to say that a different system now answers under the same name."""


class Model(ABC):
    """An entry of `models:`, shared by every role that names it."""

    Options: type[ModelOptions] = ModelOptions

    def __init__(self, label: str, options: Any, budget: Budget) -> None:
        """Checks what needs no network, such as the key's variable, and starts nothing."""
        self.label, self.options, self.budget = label, options, budget

    @abstractmethod
    def describe(self) -> ModelInfo:
        """What the study says of the model, with no network."""

    async def identify(self) -> ModelInfo:
        """The same after a free look at the endpoint; InputError if that fails."""
        return self.describe()

    async def start(self) -> None:  # noqa: B027
        """Get ready to answer, or raise InputError. Called only when there is work to do."""

    @abstractmethod
    async def complete(self, request: Request) -> Completion:
        """One reply, under the limits, retries and budget. Raises Halt or UnitError."""

    def price(self, prompt_tokens: int, cached_tokens: int, completion_tokens: int) -> float | None:
        """In US dollars, or None when the price is unknown."""
        return 0.0

    def state(self) -> EndpointState | None:
        return None

    async def close(self) -> None:  # noqa: B027
        """Release connections and memory. Safe at any point."""
