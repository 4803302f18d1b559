"""The condition `cshi` (Zhu et al., 2024): a user who is after one item, and cannot name it."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from pydantic import Field

from siminter.agents.prompt import Prompts
from siminter.agents.questions import contains, wording
from siminter.agents.role import Role, Setting, Shared
from siminter.agents.simulator import Simulator
from siminter.agents.speech import SpeechOptions
from siminter.agents.termination import Termination
from siminter.agents.titles import titles
from siminter.agents.transcript import since_last
from siminter.core.errors import UnitError
from siminter.core.hashing import seed_from
from siminter.core.history import Item
from siminter.core.records import CRS, USER, Reply, Stance, Turn
from siminter.data.withheld import target_of

RECENT = 5  # liked items
FACTS = 2  # of an item's kinds of fact, such as director and star, whose first value counts


class CSHIOptions(SpeechOptions):
    max_turns: int = Field(10, ge=1, le=1000)
    """The most CRS turns, in place of the study's."""
    known: float = Field(0.5, gt=0, le=1)
    """The share of the target's attributes that the user knows at the start."""


class Seed(Shared):
    def __init__(self, seed: int) -> None:
        self.identity = self.seed = seed


class CSHI(Simulator):
    """Asks by the target's attributes, and accepts the target alone. No prompt holds its title."""

    Options = CSHIOptions
    prompt_file = "cshi"
    shared: Seed

    @classmethod
    def setup(cls, setting: Setting) -> Seed:
        return Seed(setting.seed)

    @classmethod
    def turn_cap(cls, options: Any) -> int:
        return int(options.max_turns)

    @classmethod
    def attended_by(cls, role: type[Role[Any]]) -> bool:
        return not issubclass(role, Termination)

    @cached_property
    def target(self) -> Item:
        assert self.seat.history is not None
        target = target_of(self.seat.history, self.shared.seed, self.seat.opening)
        if target is None:
            message = f"This user liked no {self.domain.item}, so they can have no target."
            raise UnitError("source", "no_target", message, final=True)
        return self.catalog[target]

    @property
    def liked(self) -> Sequence[Item]:
        """The latest of the profile's likes, since the audit knows of no others."""
        assert self.seat.history is not None
        shown = {item.id: item for item in self.profile.liked}
        liked = [shown[one.item] for one in self.seat.history.ratings if one.item in shown]
        # A sequel's title would give the target's away.
        return [item for item in liked if not contains(item.title, self.target.title)][-RECENT:]

    def persona(self, prompts: Prompts) -> str:
        liked = [item.name for item in self.liked]
        return prompts.render("persona", liked=liked, known=self._known(()))

    async def respond(self, turns: Sequence[Turn]) -> Reply:
        target, prompts = self.target.id, wording(self)
        heard = since_last(turns, USER)
        stances = tuple(
            Stance(item=item, accepted=item == target, source="target")
            for item in dict.fromkeys(item for turn in heard for item in turn.items)
        )
        if not turns:
            move = "request"
        elif any(stance.accepted for stance in stances):
            move = "accept"
        elif any(titles(turn, self.catalog) for turn in heard):
            move = "reject"
        else:
            move = "answer" if any("?" in turn.text for turn in heard) else "steer"
        direction = prompts.render(f"moves.{move}", known=self._known(turns))
        start = prompts.render(f"first.{move}") if f"first.{move}" in prompts else ""
        text = await self.say(turns, direction, start)
        return Reply(text=text, stances=stances, end=move == "accept")

    def _known(self, turns: Sequence[Turn]) -> list[str]:
        """An unknown attribute becomes known once a message of the CRS contains it."""
        item = self.target
        attributes = [(self.domain.category, genre) for genre in item.genres]
        attributes += [(name, values[0]) for name, values in item.facts.items() if values][:FACTS]
        attributes += [("decade", f"{item.year // 10}0s")] if item.year else []
        # The order is the same for every CRS, and no attribute may spell the title.
        attributes = [one for one in attributes if not contains(one[1], item.title)]
        attributes.sort(key=lambda one: seed_from(self.shared.seed, self.profile.user, one))
        first = max(1, round(self.options.known * len(attributes)))
        said = [turn.text for turn in turns if turn.speaker == CRS]
        return [
            f"{name}: {value}"
            for place, (name, value) in enumerate(attributes)
            if place < first or any(contains(text, value) for text in said)
        ]
