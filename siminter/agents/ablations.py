"""Three conditions that each take one thing away from `full`, to show what it is worth."""

from collections.abc import Sequence

from siminter.agents.describe import describe_statistics
from siminter.agents.enricher import Enricher
from siminter.agents.simulator import Full
from siminter.core.interview import Traits
from siminter.core.records import INTERVIEWEE, Turn


class Direct(Full):
    """No interview: the traits are inferred from the record that an interviewee would have."""

    traits = "direct"


class Unaudited(Full):
    """No audit: the traits come from the whole first attempt at the same interview."""

    traits = "unaudited"


class Shuffled(Full):
    """Their own statistics, and another user's traits."""

    borrows = True


class DirectEnricher(Enricher):
    """The enricher's questions and its check of quotes, on the record in place of an interview."""

    prompt_file = "direct"

    async def respond(self, turns: Sequence[Turn]) -> Traits:
        record = self.profile.model_copy(update={"conversation": ()})
        lines = describe_statistics(record, self.prompts).splitlines()
        said = (*self.profile.conversation, *lines)
        return await super().respond([Turn(speaker=INTERVIEWEE, text=text) for text in said])
