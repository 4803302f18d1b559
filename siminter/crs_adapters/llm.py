"""A model prompted to be a recommender, on its own or grounded on a ranker's candidates."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from pydantic import Field

from siminter.agents.questions import wording
from siminter.agents.role import Setting, Shared
from siminter.agents.seats import CRS, CRSOptions
from siminter.core.options import Operational
from siminter.core.records import Reply, Turn
from siminter.core.registry import Component, component
from siminter.crs_adapters.base import crs_messages
from siminter.crs_adapters.ranked import Ranked
from siminter.crs_adapters.ranking import Ranks
from siminter.llm.model import system, user


class LLMOptions(CRSOptions):
    ranker: Operational[str | dict[str, Any] | None] = None
    """A ranking CRS, such as `linear`, whose candidates the model chooses from."""
    candidates: int = Field(10, ge=1, le=100)
    """How many of them it sees each turn."""
    temperature: float = Field(0.7, ge=0, le=2)
    max_tokens: int = Field(300, ge=1)


class LLM(CRS):
    """Recommends in a model's own words."""

    Options = LLMOptions
    needs_model = True
    prompt_file = "recommender"

    @classmethod
    def setup(cls, setting: Setting) -> Shared:
        if (spec := setting.options.ranker) is None:
            return Shared()
        where = f"crs.{setting.label}.ranker"
        found: Component[Ranked] = component(setting.study, "crs", Ranked, "", spec, where)
        ranks = found.cls.setup(replace(setting, options=found.options))
        ranks.identity = [found.identity(), ranks.identity]
        return ranks

    async def respond(self, turns: Sequence[Turn]) -> Reply:
        options, render = self.options, wording(self).render
        dialogue = crs_messages(turns)
        seconds, prefill = -self.llm.seconds, render("prefill")
        if isinstance(self.shared, Ranks):
            with self.waiting():
                ranking = await self.shared.top(self.seat, turns, options.candidates)
            seconds += ranking.seconds
            if ranking.items:
                # They change each turn, so they go last, after all that a provider can cache.
                said = dialogue.pop()["content"]
                dialogue.append(user(render("grounded", message=said, candidates=ranking.items)))
                prefill = render("grounded_prefill", candidates=ranking.items)
        text = await self.llm.text(
            [system(render("system")), *dialogue],
            max_tokens=options.max_tokens,
            temperature=options.temperature,
            prefill=prefill,
        )
        return Reply(text=text, seconds=seconds + self.llm.seconds)
