"""The CRS of `siminter fidelity`, whose suggestions are fixed before the conversation."""

from collections.abc import Sequence
from typing import Literal

from siminter.agents.role import Setting, Shared
from siminter.core.records import CRS, Reply, Turn
from siminter.crs_adapters.dislikes import Dislikes
from siminter.crs_adapters.ranked import Ranked, RankedOptions
from siminter.crs_adapters.ranking import Ranking
from siminter.data.withheld import Trial


class ScriptedOptions(RankedOptions):
    offers: Literal["probe", "other"] | int
    """A part of the trial, or how many of the user's own likes give way to random items."""


class Scripted(Ranked):
    """Offers one item of a trial each turn. A conversation's `repeat` is the trial's split."""

    Options = ScriptedOptions
    prompt_file = "probe"

    @classmethod
    def setup(cls, setting: Setting) -> Shared:  # type: ignore[override]
        return Shared()

    @staticmethod
    def script(options: ScriptedOptions, trial: Trial) -> tuple[str, ...]:
        if isinstance(options.offers, int):
            return trial.step(options.offers)
        return trial.probe if options.offers == "probe" else trial.other

    async def respond(self, turns: Sequence[Turn]) -> Reply:
        offers, made = self.seat.offers, sum(turn.speaker == CRS for turn in turns)
        item = self.catalog[offers[made]]
        text = self.word(turns, Ranking((item,), Dislikes(), 0))
        return Reply(text=text, items=(item.id,), end=made + 1 == len(offers))
