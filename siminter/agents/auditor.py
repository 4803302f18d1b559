"""Stage 4: the audit. A model reads the interviewee's turns; code decides what becomes of them."""

import re
from collections.abc import Iterator, Sequence
from typing import cast, get_args

from pydantic import NonNegativeInt

from siminter.agents.describe import describe_statistics
from siminter.agents.grounding import check, statements
from siminter.agents.questions import Question, ReaderOptions, ask
from siminter.agents.role import Role
from siminter.agents.transcript import quoted
from siminter.core.history import History, Rating
from siminter.core.interview import Audit, Flag, FlagKind, Severity
from siminter.core.records import INTERVIEWEE, INTERVIEWER, USER, Turn

HIGH_TO_REGENERATE = 3
MEDIUM_TO_DROP = 2
REAL_TURNS = 24  # of the person's real conversations, beside the one in the profile

READ: tuple[FlagKind, ...] = ("contradiction", "fabrication", "caricature")
_OUT_OF_ROLE = re.compile(r"\bas an AI\b|\b(?:I am|I'm|as) an? (?:AI )?language model", re.I)


class AuditorOptions(ReaderOptions):
    regenerations: NonNegativeInt = 2
    """New interviews to try after a REGENERATE verdict, before the user fails."""


class Auditor(Role[Audit]):
    """Checks an interview against the record of the real person."""

    Options = AuditorOptions
    needs_model = True
    prompt_file = "auditor"
    version = 2

    async def respond(self, turns: Sequence[Turn]) -> Audit:
        if broken := list(structure(turns)):
            return decide(broken)
        history = self.seat.history
        assert history is not None
        turns = [
            Turn(speaker=t.speaker, text=t.text, items=self.catalog.link(t.text)) for t in turns
        ]
        stated = statements(turns, INTERVIEWEE, self.catalog)
        questions = [Question(kind, "passages", get_args(Severity)) for kind in READ]
        questions += [statement.question for statement in stated]
        answers = await ask(self, questions, turns, INTERVIEWEE, self._evidence(history, turns))
        flags = [
            Flag(
                turn=found.turn,
                kind=kind,
                severity=cast(Severity, found.label),
                evidence=found.quote,
            )
            for kind, passages in zip(READ, answers, strict=False)
            for found in passages
            if found.turn is not None
        ]
        unquoted = sum(map(len, answers[: len(READ)])) - len(flags)
        record = _record(history)
        flags += [
            flag
            for statement, (answer,) in zip(stated, answers[len(READ) :], strict=True)
            if (flag := check(statement, answer, record))
        ]
        return decide(flags).model_copy(update={"unquoted": unquoted})

    def _evidence(self, history: History, turns: Sequence[Turn]) -> str:
        """The profile, and what the person really said when these titles came up."""
        named = {item for turn in turns for item in turn.items}
        said = [
            quoted(turn.text)
            for dialogue in history.dialogues
            for before, turn in zip((None, *dialogue.turns), dialogue.turns, strict=False)
            if turn.speaker == USER
            and not named.isdisjoint(turn.items or (before.items if before else ()))
        ]
        profile = describe_statistics(self.profile, self.prompts)
        return self.prompts.render("evidence", profile=profile, said=said[-REAL_TURNS:])


def structure(turns: Sequence[Turn]) -> Iterator[Flag]:
    """The errors that make an interview unusable, whatever it says."""
    answers: set[str] = set()
    for number, turn in enumerate(turns):
        text, problem = turn.text.strip(), ""
        if turn.speaker != (INTERVIEWER, INTERVIEWEE)[number % 2]:
            problem = "speaks out of turn"
        elif not text:
            problem = "is empty"
        elif turn.speaker == INTERVIEWER:
            problem = "is never answered" if number == len(turns) - 1 else ""
        elif text == turns[number - 1].text.strip():
            problem = "repeats the question"
        elif _OUT_OF_ROLE.search(text):
            problem = "speaks as a language model"
        else:
            answers.add(text)
        if problem:
            yield Flag(
                turn=number, kind="structure", severity="high", evidence=f"the turn {problem}"
            )
    if len(turns) > 2 and len(answers) == 1 and len({turn.text for turn in turns[1::2]}) == 1:
        yield Flag(turn=3, kind="structure", severity="high", evidence="every answer is the same")


def decide(flags: Sequence[Flag]) -> Audit:
    ordered = tuple(sorted(dict.fromkeys(flags), key=lambda flag: flag.turn))
    high = [flag for flag in ordered if flag.severity == "high"]
    medium = [flag for flag in ordered if flag.severity == "medium"]
    if len(high) >= HIGH_TO_REGENERATE or any(flag.kind == "structure" for flag in ordered):
        return Audit(verdict="REGENERATE", flags=ordered)
    if high or len(medium) >= MEDIUM_TO_DROP:
        dropped = tuple(sorted({flag.turn for flag in high + medium}))
        return Audit(verdict="PARTIAL", flags=ordered, dropped=dropped)
    return Audit(verdict="ACCEPT", flags=ordered)


def guidance(audit: Audit) -> str:
    """What went wrong, one fault a line, for the interviewee's prompt on the next try."""
    faults = (f"- {f.kind}: {quoted(f.evidence)}" for f in audit.flags if f.severity != "low")
    return "\n".join(dict.fromkeys(faults))


def _record(history: History) -> dict[str, Rating]:
    """The person's ratings, and the items that they named without rating them."""
    named = {
        item: Rating(item=item)
        for dialogue in history.dialogues
        for turn in dialogue.turns
        if turn.speaker == USER
        for item in turn.items
    }
    return named | {rating.item: rating for rating in history.ratings}
