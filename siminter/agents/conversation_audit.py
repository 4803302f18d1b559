"""The paper's second audit: did the simulated user stay the person whom it was told to be?"""

from collections.abc import Sequence
from typing import cast

from siminter.agents.describe import describe_statistics, describe_traits
from siminter.agents.grounding import check, statements
from siminter.agents.questions import Question, ReaderOptions, ask, is_asked
from siminter.agents.seats import Judge
from siminter.agents.titles import untitled
from siminter.core.history import Profile, Rating
from siminter.core.records import USER, Turn
from siminter.core.verdicts import ConversationAudit, Fault, Finding

FAULTY_TURNS_TO_REJECT = 3
# By question. The other two faults also show in what is claimed of titles, which code checks.
ONLY_BY_ASKING: dict[str, Fault] = {"role": "role_confusion", "fault": "caricature"}


class ConversationAuditJudge(Judge):
    """Its verdict changes which conversations an analysis includes, and regenerates nothing."""

    Options = ReaderOptions
    Verdict = ConversationAudit
    needs_model = True
    prompt_file = "conversation_audit"
    sees_profile = True
    version = 3

    async def respond(self, turns: Sequence[Turn]) -> ConversationAudit:
        profile, prompts = self.profile, self.prompts
        stated = statements(turns, USER, self.catalog)
        questions = [
            Question("role", "passages", ("recommender",), untitled(turns, USER, self.catalog)),
            Question("fault", "passages", ("fabrication", "caricature", "persona_drift")),
            *(statement.question for statement in stated),
        ]
        evidence = prompts.render(
            "evidence",
            profile=describe_statistics(profile, prompts),
            traits=describe_traits(profile.traits, prompts) if profile.traits else "",
        )
        swapped, faults, *stances = await ask(self, questions, turns, USER, evidence)

        read = [("role_confusion", found) for found in swapped]
        read += [(found.label, found) for found in faults]
        findings = [
            Finding(kind=cast(Fault, kind), turn=found.turn, quote=found.quote)
            for kind, found in read
            if found.turn is not None
        ]
        record = self._record(profile) if stated else {}
        for statement, (answer,) in zip(stated, stances, strict=True):
            if flag := check(statement, answer, record):
                kind: Fault = "fabrication" if flag.kind == "fabrication" else "persona_drift"
                quote = answer.quote if answer.turn == flag.turn else ""
                findings.append(Finding(kind=kind, turn=flag.turn, quote=quote))
        unchecked: tuple[Fault, ...] = tuple(
            fault for name, fault in ONLY_BY_ASKING.items() if not is_asked(self, name)
        )
        return decide(findings).model_copy(update={"unchecked": unchecked})

    def _record(self, profile: Profile) -> dict[str, Rating]:
        """The items that the simulator was told about."""
        liked = {i.id: True for i in profile.liked} | {i.id: False for i in profile.disliked}
        seen = {i.id: True for i in profile.seen} | {i.id: False for i in profile.unseen}
        named = self.catalog.link("\n".join(profile.conversation))
        return {
            item: Rating(item=item, liked=liked.get(item), seen=seen.get(item))
            for item in {*liked, *seen, *named}
        }


def decide(findings: Sequence[Finding]) -> ConversationAudit:
    ordered = tuple(sorted(dict.fromkeys(findings), key=lambda finding: finding.turn))
    swapped = any(finding.kind == "role_confusion" for finding in ordered)
    if swapped or len({finding.turn for finding in ordered}) >= FAULTY_TURNS_TO_REJECT:
        return ConversationAudit(verdict="REJECT", findings=ordered)
    return ConversationAudit(verdict="PARTIAL" if ordered else "ACCEPT", findings=ordered)
