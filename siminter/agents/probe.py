"""The held-out probe's question: what does a simulated user make of one offer?"""

from pydantic import BaseModel, Field

from siminter.agents.seats import User
from siminter.agents.simulator import Simulator
from siminter.agents.verdicts import Decided
from siminter.core.errors import UnitError
from siminter.core.records import Stance, Turn
from siminter.llm.model import user as message


class Appraisal(BaseModel):
    score: int = Field(ge=1, le=10)
    accept: bool


async def appraise(user: User, offer: Turn, question: str) -> Stance:
    """Each offer is put alone, so that no answer sways another."""
    (item,) = offer.items
    if isinstance(user, Decided):
        return user.stance(item)
    if not isinstance(user, Simulator):
        problem = "The probe needs a Simulator's persona. Set `fidelity: {probe: false}`."
        raise UnitError("plugin", "no_persona", problem)
    messages = [user.briefing, message(f"{offer.text}\n[{question}]")]
    found = await user.llm.json(messages, Appraisal, max_tokens=60)
    return Stance(item=item, accepted=found.accept, source="model", score=found.score)
