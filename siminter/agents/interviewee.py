"""Stage 3: the interviewee, who speaks for a real person from their record."""

from collections.abc import Sequence
from functools import cached_property

from siminter.agents.describe import describe_statistics
from siminter.agents.questions import is_small, wording
from siminter.agents.role import Role
from siminter.agents.speech import SpeechOptions, speak, starts
from siminter.agents.transcript import as_messages
from siminter.core.records import INTERVIEWEE, INTERVIEWER, Turn
from siminter.llm.model import Message, system

SMALL_TOKENS = 26


class Interviewee(Role[str]):
    """Answers from the statistical profile and one real conversation, and may be unsure."""

    Options = SpeechOptions
    needs_model = True
    prompt_file = "interviewee"

    @cached_property
    def briefing(self) -> Message:
        prompts = wording(self)
        record = describe_statistics(self.profile, prompts)
        return system(prompts.render("system", profile=record, guidance=self.seat.guidance))

    async def respond(self, turns: Sequence[Turn]) -> str:
        messages = [self.briefing, *as_messages(turns, INTERVIEWEE, INTERVIEWER, "")]
        if not is_small(self):
            return await speak(self, messages)
        profile = self.profile
        liked, disliked = (
            next((item.title for item in rated if item not in profile.unseen), "")
            for rated in (profile.liked, profile.disliked)
        )
        openers = starts(wording(self), "answer", liked=liked, disliked=disliked)
        start = openers[len(turns) // 2 % len(openers)]
        return await speak(self, messages, start, SMALL_TOKENS + len(start) // 4)
