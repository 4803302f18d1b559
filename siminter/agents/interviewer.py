"""Stage 3: the interviewer, who knows nothing but the dialogue."""

from collections.abc import Sequence

from pydantic import Field

from siminter.agents.questions import is_small, wording
from siminter.agents.role import Role
from siminter.agents.speech import SpeechOptions, speak, starts
from siminter.agents.transcript import as_messages
from siminter.core.records import INTERVIEWEE, INTERVIEWER, Turn
from siminter.llm.model import system, user

ACCOUNT_SHARE = 0.6  # six of the paper's ten messages
SMALL_TOKENS = 28


class InterviewerOptions(SpeechOptions):
    messages: int = Field(10, ge=2, le=100, multiple_of=2)
    """Questions and answers in all. The first 60% are the Account phase, the rest Clarify."""


class Interviewer(Role[str]):
    """Draws out a person's tastes with open questions, and assumes nothing."""

    Options = InterviewerOptions
    needs_model = True
    prompt_file = "interviewer"

    async def respond(self, turns: Sequence[Turn]) -> str:
        if not turns:
            return self.random.choice(self.domain.questions)
        prompts = wording(self)
        phase = "account" if len(turns) < ACCOUNT_SHARE * self.options.messages else "clarify"
        *earlier, last = as_messages(turns, INTERVIEWER, INTERVIEWEE, prompts.render("begin"))
        cue = user(f"{last['content']}\n{prompts.render(phase)}".strip())
        messages = [system(prompts.render("system")), *earlier, cue]
        if not is_small(self):
            return await speak(self, messages)
        openers = starts(prompts, phase)
        unused = [o for o in openers if not any(turn.text.startswith(o) for turn in turns)]
        question, mark, _ = (
            await speak(self, messages, (unused or openers)[0], SMALL_TOKENS)
        ).partition("?")
        return question + mark
