"""The judge of how the whole conversation went for the user."""

from collections.abc import Sequence

from siminter.agents.questions import EXCERPT_CHARACTERS, Excerpt, Question, ReaderOptions, ask
from siminter.agents.seats import Judge
from siminter.core.records import USER, Turn
from siminter.core.verdicts import Satisfaction

SCALE = {"frustrated": 1, "disappointed": 2, "indifferent": 3, "pleased": 4, "delighted": 5}


class SatisfactionJudge(Judge):
    """Rates the user's satisfaction from 1 to 5."""

    Options = ReaderOptions
    Verdict = Satisfaction
    needs_model = True
    prompt_file = "satisfaction"

    async def respond(self, turns: Sequence[Turn]) -> Satisfaction:
        said = " ".join(turn.text for turn in turns if turn.speaker == USER)
        ending = Excerpt(len(turns) - 1, said[-EXCERPT_CHARACTERS:])
        question = Question("satisfaction", "label", tuple(SCALE), [ending])
        ((answer,),) = await ask(self, [question], turns, USER)
        return Satisfaction(satisfaction=SCALE[answer.label])
