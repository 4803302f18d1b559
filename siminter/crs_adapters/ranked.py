"""CRSs that need no model: a ranker chooses the items, and templates word the reply."""

from collections.abc import Sequence
from typing import Any, ClassVar

from pydantic import Field

from siminter.agents.role import Setting
from siminter.agents.seats import CRS, CRSOptions
from siminter.core.history import Item
from siminter.core.options import Operational
from siminter.core.records import Reply, Turn
from siminter.core.registry import Component, component
from siminter.crs_adapters.ranking import Ranking, Ranks
from siminter.recommenders.base import Ranker

_FIRST = ("Happy to help.", "Let's find you a {item}.", "I have an idea.")
_REFUSED = ("Fair enough.", "No problem.", "Let's try something else, then.")
_NEXT = ("Got it.", "Thanks, that helps.", "Noted.")
_OFFERS = ("How about {}?", "You might like {}.", "I'd suggest {}.", "Have a look at {}.")
_QUESTIONS = ("Would you {verb} {it}?", "How does that sound?", "What do you think?")


class RankedOptions(CRSOptions):
    suggestions: int = Field(1, ge=1, le=20)
    """How many items a turn offers."""
    dislikes: bool = True
    """Whether to steer clear of the items and genres that the user objects to."""
    ranker: Operational[dict[str, Any]] = {}
    """The ranker's own settings, and for `type: ranked` its `type`."""


class Ranked(CRS):
    """Offers the best items that nobody has mentioned yet."""

    Options: ClassVar[type[CRSOptions]] = RankedOptions
    needs_model = False
    ranker: ClassVar[str | None] = None  # a name in the registry
    shared: Ranks

    @classmethod
    def setup(cls, setting: Setting) -> Ranks:
        spec, where = {"type": cls.ranker, **setting.options.ranker}, f"crs.{setting.label}.ranker"
        found: Component[Ranker] = component(setting.study, "ranker", Ranker, "", spec, where)
        return Ranks(setting, found)

    async def respond(self, turns: Sequence[Turn]) -> Reply:
        with self.waiting():
            ranking = await self.shared.top(self.seat, turns, self.options.suggestions)
        if not ranking.items:
            text = f"I'm afraid I have no more {self.domain.items} to suggest."
            return Reply(text=text, items=(), end=True, seconds=ranking.seconds)
        items = tuple(item.id for item in ranking.items)
        return Reply(text=self.word(turns, ranking), items=items, seconds=ranking.seconds)

    def word(self, turns: Sequence[Turn], ranking: Ranking) -> str:
        choose, items = self.random.choice, ranking.items
        words = {"item": self.domain.item, "verb": self.domain.verb}
        opening = _REFUSED if ranking.dislikes.refused else _NEXT if len(turns) > 1 else _FIRST
        sentences = (
            choose(opening).format(**words),
            choose(_OFFERS).format(_listed([item.name for item in items], "or")),
            *(self._describe(item, item.title if items[1:] else "It") for item in items),
            choose(_QUESTIONS).format(**words, it="any of them" if items[1:] else "it"),
        )
        return " ".join(filter(None, sentences))

    def _describe(self, item: Item, subject: str) -> str:
        """Something for the user to react to, if they do not know the item."""
        facts = [f"{name}: {_listed(values[:2])}" for name, values in item.facts.items() if values]
        aside = f" ({'; '.join(facts[:2]).replace('_', ' ')})" if facts else ""
        if item.genres:
            return f"{subject} is filed under {_listed(item.genres[:3]).lower()}{aside}."
        return f"{subject} could be a good fit{aside}." if aside else ""


def _listed(names: Sequence[str], last: str = "and") -> str:
    return f"{', '.join(names[:-1])} {last} {names[-1]}" if names[1:] else names[0]


class Random(Ranked):
    """Any item at all: the floor."""

    ranker = "random"


class Popularity(Ranked):
    """The items that other users bring up most."""

    ranker = "popularity"


class Linear(Ranked):
    """Ranks by the items mentioned, their facts and the user's words."""

    ranker = "linear"
