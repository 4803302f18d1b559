"""Stage 6: the simulated user, under the paper's two conditions."""

from collections.abc import Sequence
from functools import cached_property
from typing import ClassVar

from siminter.agents.describe import describe_statistics, describe_traits
from siminter.agents.prompt import Prompts
from siminter.agents.questions import is_small, wording
from siminter.agents.seats import TraitSource, User
from siminter.agents.speech import SpeechOptions, speak, starts
from siminter.agents.transcript import as_messages
from siminter.core.history import Item
from siminter.core.records import CRS, USER, Reply, Turn
from siminter.llm.model import Message, system, user

OPENINGS = ("aspect", "movie", "mood", "expertise")
USUAL_WORDS = 10  # a turn of ReDial's seekers, for a person with no conversation on record
SMALL_TOKENS_A_WORD = 1.6
FEWEST_WORDS = 5  # after a fixed start


class Simulator(User):
    """Asks for recommendations as one real person would.

    A new condition overrides `persona`, or `respond` with a direction for `say`.
    """

    Options = SpeechOptions
    needs_model = True
    prompt_file = "simulator"
    version = 2

    def persona(self, prompts: Prompts) -> str:
        """All that the model is told of the person."""
        return describe_statistics(self.profile, prompts)

    async def respond(self, turns: Sequence[Turn]) -> str | Reply:
        return await self.say(turns)

    async def say(self, turns: Sequence[Turn], direction: str = "", start: str = "") -> str:
        """The next turn. `direction` holds for it alone; `start` is a small model's first words."""
        prompts = wording(self)
        cue = prompts.render(f"openings.{self.seat.opening}")
        messages = [self.briefing, *as_messages(list(map(_undirected, turns)), USER, CRS, cue)]
        if direction:
            messages[-1] = user(f"{messages[-1]['content']}\n[{direction}]")
        if not is_small(self):
            return await speak(self, messages)
        start = start or self._start(prompts, turns)
        words = max(self._words - len(start.split()), FEWEST_WORDS)
        return await speak(self, messages, start, round(SMALL_TOKENS_A_WORD * words))

    def _start(self, prompts: Prompts, turns: Sequence[Turn]) -> str:
        liked = self.random.choice(self.liked).title if self.liked else ""
        options = starts(prompts, "reply" if turns else self.seat.opening, liked=liked)
        unused = [one for one in options if not any(turn.text.startswith(one) for turn in turns)]
        return self.random.choice(unused or options)

    @property
    def liked(self) -> Sequence[Item]:
        """The likes that this user may open with."""
        return self.profile.liked

    @property
    def _words(self) -> int:
        return round(self.profile.statistics.words_per_turn or USUAL_WORDS)

    @cached_property
    def briefing(self) -> Message:
        prompts = wording(self)
        return system(prompts.render("system", persona=self.persona(prompts), words=self._words))


def _undirected(turn: Turn) -> Turn:
    """Square brackets hold stage directions, which the system under test must not give."""
    if "[" not in turn.text:
        return turn
    return turn.model_copy(update={"text": turn.text.replace("[", "(").replace("]", ")")})


class StatisticalOnly(Simulator):
    """The paper's STATISTICALONLY: statistics alone, with no traits and no pickiness level."""


class Full(Simulator):
    """The paper's FULL: statistics, and the traits drawn from an audited interview."""

    traits: ClassVar[TraitSource | None] = "interview"

    def persona(self, prompts: Prompts) -> str:
        traits = self.profile.traits
        assert traits is not None, "an enriched condition is seated with traits"
        return f"{super().persona(prompts)}\n{describe_traits(traits, prompts)}"
