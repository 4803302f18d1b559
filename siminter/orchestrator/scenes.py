"""The paper's protocols. Each seat gets only what it may know."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from typing import Any
from uuid import uuid4

from pydantic import BaseModel

from siminter.agents.auditor import guidance
from siminter.agents.probe import appraise
from siminter.agents.seats import Observer
from siminter.core.errors import UnitError
from siminter.core.hashing import fold_of
from siminter.core.history import History, Profile
from siminter.core.interview import Attempt, Audit, Interview, Traits
from siminter.core.records import CRS, INTERVIEWEE, INTERVIEWER, USER, Note, Notes, Turn
from siminter.orchestrator.actor import Actor
from siminter.orchestrator.cast import Cast, Member
from siminter.orchestrator.people import Person
from siminter.orchestrator.stage import Stage
from siminter.store.queue import Job


async def interview(stage: Stage, cast: Cast, profile: Profile, history: History) -> Interview:
    """Stages 3 and 4: interview, audit, and interview again while the audit says so."""
    roles, advice = cast.interview, ""
    attempts: list[Attempt] = []
    for attempt in range(1 + roles["auditor"].options.regenerations):
        stage.turns = []
        interviewer = stage.seat(roles["interviewer"], attempt)
        interviewee = stage.seat(roles["interviewee"], attempt, profile=profile, guidance=advice)
        while len(stage.turns) < roles["interviewer"].options.messages:
            await stage.hear(interviewer, INTERVIEWER)
            await stage.hear(interviewee, INTERVIEWEE)
        auditor = stage.seat(roles["auditor"], attempt, profile=profile, history=history)
        audit: Audit = await typed_answer(auditor, stage.turns, Audit)
        attempts.append(Attempt(turns=tuple(stage.turns), audit=audit))
        if audit.verdict != "REGENERATE":
            break
        advice = guidance(audit)
    return Interview(attempts=tuple(attempts))


async def enrich(stage: Stage, member: Member[Any], profile: Profile, held: Interview) -> Traits:
    """Stage 5, from the retained answers and their questions. `direct` has none."""
    last = held.attempts[-1] if held.attempts else Attempt(turns=(), audit=None)
    dropped = set(last.audit.dropped if last.audit else ())
    retained = [turn for at, turn in enumerate(last.turns) if not dropped & {at, at + 1}]
    enricher = stage.seat(member, part=member.key, profile=profile)
    traits: Traits = await typed_answer(enricher, retained, Traits)
    return traits


async def converse(
    stage: Stage, cast: Cast, job: Job, person: Person, offers: tuple[str, ...] = ()
) -> str:
    """Stage 6. The user speaks first and last. Returns who or what ended the conversation.

    With `offers`, the CRS is scripted and is heard to its end.
    """
    cap = len(offers) or cast.max_turns(job.condition)
    user = _user(stage, cast, job, person, cap)
    fold = fold_of(cast.study.seed, job.user)
    crs = stage.seat(
        cast.crs[job.crs], session=uuid4().hex, fold=fold, offers=offers, max_turns=cap
    )
    speakers = [stage.seat(member, max_turns=cap) for member in cast.speakers.values()]
    enders = () if offers else cast.attending(cast.enders, job.condition)
    observers = [stage.seat(member, max_turns=cap) for member in enders]
    voices = [(crs, CRS, False), *((one, one.label, True) for one in speakers), (user, USER, False)]
    async with _attending(crs):
        await stage.hear(user, USER)
        for _ in range(cap):
            ended = [name for one, name, quiet in voices if await stage.hear(one, name, quiet)]
            for observer in observers:
                if note := await _note(observer, stage.turns):
                    stage.notes.append(note)
                    ended += [observer.label] * note.end
            if ended:
                return ended[0]
        return "max_turns"


@asynccontextmanager
async def _attending(crs: Actor[Any]) -> AsyncIterator[None]:
    try:
        yield
    except BaseException:
        with suppress(UnitError):  # what ended the conversation is what counts
            await crs.leave()
        raise
    await crs.leave()


async def probe(stage: Stage, cast: Cast, job: Job, person: Person, offers: tuple[str, ...]) -> str:
    """The held-out probe: a graded score and a verdict on each hidden item."""
    user = _user(stage, cast, job, person, len(offers))
    crs = stage.seat(cast.crs[job.crs], offers=offers)
    question = crs.role.prompts.render("question")
    for _ in offers:
        await stage.hear(crs, CRS)
        stance = await user.perform(appraise(user.role, stage.turns[-1], question))
        text = f"{'Accepted' if stance.accepted else 'Rejected'}, with the score {stance.score:g}."
        stage.add(Turn(speaker=USER, text=text, stances=(stance,)))
    return CRS


def _user(stage: Stage, cast: Cast, job: Job, person: Person, max_turns: int) -> Any:
    return stage.seat(
        cast.conditions[job.condition],
        profile=person.profile,
        history=person.history,
        reserved=person.reserved,
        opening=job.opening,
        max_turns=max_turns,
    )


async def read(
    stage: Stage, member: Member[Any], profile: Profile | None, max_turns: int
) -> BaseModel:
    """A judge's verdict on the finished conversation, or a passive observer's notes."""
    turns = stage.turns
    if issubclass(member.cls, Observer):
        observer = stage.seat(member, part=member.key, max_turns=max_turns)
        exchanges = [at + 1 for at, turn in enumerate(turns) if at and turn.speaker == USER]
        notes = [await _note(observer, turns[:end]) for end in exchanges]
        return Notes(notes=tuple(filter(None, notes)))
    judge = stage.seat(
        member, part=member.key, profile=profile if member.cls.sees_profile else None
    )
    verdict: BaseModel = await typed_answer(judge, turns, member.cls.output(member.options))
    return verdict


async def typed_answer(actor: Actor[Any], turns: Sequence[Turn], record: type[BaseModel]) -> Any:
    return _checked(actor, await actor.ask(turns), record)


def _checked(actor: Actor[Any], answer: object, record: type[BaseModel]) -> BaseModel:
    try:
        checked = record.model_validate(answer)
        if actor.plugin:
            checked.model_dump_json()  # else the store would be the first to find that it cannot
    except Exception as error:  # a plug-in's record may have validators of its own
        raise actor.fault("bad_reply", f"should return a {record.__name__}: {error}") from None
    return checked


async def _note(observer: Actor[Any], turns: Sequence[Turn]) -> Note | None:
    answer = await observer.ask(turns)
    if answer is None:
        return None
    note = _checked(observer, {"text": answer} if isinstance(answer, str) else answer, Note)
    assert isinstance(note, Note)
    return note.model_copy(update={"observer": observer.label, "turn": len(turns) - 1})
