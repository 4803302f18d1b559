"""The audits' stance question on its own, so that its answers can be scored."""

from collections.abc import Sequence

from siminter.agents.auditor import Auditor
from siminter.agents.grounding import statements
from siminter.agents.questions import ask
from siminter.agents.role import Role
from siminter.core.records import INTERVIEWEE, Turn
from siminter.data.labels.cases import Label, Stances


class StanceReader(Role[Stances]):
    """Asks as the auditor does, but is not shown the record, which holds the labels."""

    Options = Auditor.Options
    needs_model = True
    prompt_file = Auditor.prompt_file

    async def respond(self, turns: Sequence[Turn]) -> Stances:
        stated = statements(turns, INTERVIEWEE, self.catalog)
        answers = await ask(self, [one.question for one in stated], turns, INTERVIEWEE)
        claims = (
            Label(subject=one.title.item, value=answer.label)
            for one, (answer,) in zip(stated, answers, strict=True)
            if one.title.item
        )
        return Stances(claims=tuple(claims))
