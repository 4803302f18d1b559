"""Stage 6: the judge that ends a conversation once it has run its course."""

from collections.abc import Sequence

from pydantic import PositiveInt

from siminter.agents.questions import Excerpt, Question, ReaderOptions, ask
from siminter.agents.seats import Observer
from siminter.core.records import CRS, USER, Note, Turn

ENDINGS = ("satisfied", "leaving", "stuck")


class TerminationOptions(ReaderOptions):
    after: PositiveInt = 4
    """The first CRS turn after which the conversation may end."""
    max_tokens: PositiveInt = 100


class Termination(Observer):
    """Reads each exchange from the fourth CRS turn on."""

    Options = TerminationOptions
    needs_model = True
    prompt_file = "termination"

    async def respond(self, turns: Sequence[Turn]) -> Note | None:
        exchanges = sum(turn.speaker == CRS for turn in turns)
        if not self.options.after <= exchanges < self.seat.max_turns:
            return None
        last = Excerpt(len(turns) - 1, turns[-1].text)
        question = Question("ending", "label", (*ENDINGS, "continuing"), [last])
        ((answer,),) = await ask(self, [question], turns, USER)
        return Note(text=answer.label, end=True) if answer.label in ENDINGS else None
