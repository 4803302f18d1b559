"""The judge of T3: the aspects on which the user gives an opinion."""

from collections.abc import Sequence
from typing import cast, get_args

from siminter.agents.questions import Question, ReaderOptions, ask
from siminter.agents.seats import Judge
from siminter.agents.titles import untitled
from siminter.core.records import USER, Turn
from siminter.core.verdicts import Aspect, Aspects, Sentiment


class AspectsJudge(Judge):
    """Extracts (aspect, sentiment, quote) triples, and drops those with an invented quote."""

    Options = ReaderOptions
    Verdict = Aspects
    needs_model = True
    prompt_file = "aspects"

    async def respond(self, turns: Sequence[Turn]) -> Aspects:
        excerpts = untitled(turns, USER, self.catalog)
        question = Question(
            "aspect", "names", get_args(Sentiment), excerpts, ignored=self.catalog.genres
        )
        (found,) = await ask(self, [question], turns, USER)
        aspects = tuple(
            Aspect(aspect=name.casefold(), sentiment=cast(Sentiment, label), quote=quote, turn=turn)
            for label, quote, turn, name in found
            if turn is not None and name
        )
        return Aspects(aspects=aspects, dropped=len(found) - len(aspects))
