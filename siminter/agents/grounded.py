"""The condition `grounded`: `full`, with verdicts that the model only words."""

from collections.abc import Sequence

from siminter.agents.questions import wording
from siminter.agents.simulator import Full
from siminter.agents.speech import SpeechOptions
from siminter.agents.verdicts import Decided, VerdictOptions, new_offers
from siminter.core.records import Reply, Turn


class GroundedOptions(SpeechOptions, VerdictOptions):
    pass


class Grounded(Decided, Full):
    """Accepts what the real person liked, and rejects what they did not."""

    Options = GroundedOptions
    prompt_file = "grounded"

    async def respond(self, turns: Sequence[Turn]) -> str | Reply:
        if not turns:
            return await self.say(turns)
        stances, prompts = tuple(map(self.stance, new_offers(turns))), wording(self)
        taken = [self.catalog[one.item].name for one in stances if one.accepted]
        refused = [self.catalog[one.item].name for one in stances if not one.accepted]
        direction = prompts.render("verdicts", taken=taken, refused=refused)
        start = prompts.render("start", taken=taken, refused=refused) if "start" in prompts else ""
        return Reply(text=await self.say(turns, direction, start), stances=stances)
