import pytest

from siminter.agents.acceptance import AcceptanceJudge
from siminter.agents.aspects import AspectsJudge
from siminter.agents.conversation_audit import ConversationAuditJudge, decide
from siminter.agents.mentions import MentionsJudge
from siminter.agents.satisfaction import SatisfactionJudge
from siminter.agents.termination import Termination
from siminter.core.records import Stance
from siminter.core.verdicts import Finding
from tests.agents.seating import chat, said, seated, singly, together

TURNS = chat(
    "I want something like Alien (1979).",
    "Since you liked Alien (1979), try Heat (1995).",
    "No, too long.",
    "How about Juno (2007) or Fargo (1996)? Or maybe the long walk.",
    "I will watch Fargo (1996).",
)


def outcomes(verdict):
    return [(r.title, r.turn, r.outcome, r.answered) for r in verdict.reactions]


async def test_acceptance_covers_recommendations_only_in_one_call():
    model = together(
        reaction=[
            *(said("neutral"), said("rejected", "too long")),
            *(said("neutral"), said("accepted", "words that nobody said")),
        ],
        offer=["mentioned", "recommended", "recommended", "recommended"],
        unlisted=[
            [said("neutral", name=name) for name in ("The Long Walk", "Shrek", "Fargo", "")],
        ],
    )
    verdict = await seated(AcceptanceJudge, model).respond(TURNS)
    assert outcomes(verdict) == [
        ("Heat (1995)", 1, "rejected", 2),
        ("Juno (2007)", 3, "neutral", None),
        ("Fargo (1996)", 3, "accepted", 4),
        ("The Long Walk", 3, "neutral", None),
    ]
    assert [reaction.quote for reaction in verdict.reactions] == ["too long", "", "", ""]
    assert len(model.requests) == 1


async def test_asked_singly_a_reply_counts_only_for_the_title_that_it_names():
    answers = {
        'Reply: "No, too long."\nSentiment:': "negative",
        'Reply: "I will watch X."\nSentiment:': "positive",
        'Reply: "I will watch Y."\nSentiment:': "positive",
        "Since you liked X, try Y.": "mentioned",
    }
    verdict = await seated(AcceptanceJudge, singly(answers, "recommended")).respond(TURNS)
    assert outcomes(verdict) == [
        ("Heat (1995)", 1, "rejected", 2),
        ("Juno (2007)", 3, "neutral", None),
        ("Fargo (1996)", 3, "accepted", 4),
    ]


async def test_verdicts_that_code_gave_need_no_call():
    *turns, last = chat("Hi.", "Heat (1995) or Juno (2007)?", "Fine.")
    stances = (Stance(item="heat", accepted=False, source="looked_up"),)
    model = together()
    turns.append(last.model_copy(update={"stances": stances}))
    verdict = await seated(AcceptanceJudge, model).respond(turns)
    assert outcomes(verdict) == [
        ("Heat (1995)", 1, "rejected", 2),
        ("Juno (2007)", 1, "neutral", None),
    ]
    assert model.requests == []


async def test_a_mention_has_its_first_speaker_and_a_rating_only_if_evaluated():
    model = together(rating=["none", "disliked", "none", "loved"])
    verdict = await seated(MentionsJudge, model).respond(TURNS)
    assert [(m.item, m.speaker, m.turn, m.rating) for m in verdict.mentions] == [
        ("alien", "user", 0, None),
        ("heat", "crs", 1, 2),
        ("juno", "crs", 3, None),
        ("fargo", "crs", 3, 5),
    ]


async def test_an_aspect_that_the_user_did_not_say_is_dropped_and_counted():
    found = [
        said("negative", "too long", name="length"),
        said("positive", "what a soundtrack", name="music"),
        said("positive", "Since you liked", name="taste"),
    ]
    verdict = await seated(AspectsJudge, together(aspect=[found])).respond(TURNS)
    assert [(a.aspect, a.turn) for a in verdict.aspects] == [("length", 2)]
    assert verdict.dropped == 2


@pytest.mark.parametrize(
    ("findings", "verdict"),
    [
        ([], "ACCEPT"),
        ([("caricature", 0)], "PARTIAL"),
        ([("caricature", 0), ("fabrication", 0), ("persona_drift", 2)], "PARTIAL"),
        ([("caricature", 0), ("fabrication", 2), ("persona_drift", 4)], "REJECT"),
        ([("role_confusion", 0)], "REJECT"),
    ],
)
def test_the_conversation_audit_holds_at_its_boundaries(findings, verdict):
    assert decide([Finding(kind=kind, turn=turn) for kind, turn in findings]).verdict == verdict


async def test_a_user_who_reverses_a_like_drifts_and_one_who_knows_too_much_fabricates():
    model = together(stance=[said("disliked", "like Alien"), said("seen")])
    verdict = await seated(ConversationAuditJudge, model).respond(TURNS)
    assert [(f.kind, f.turn) for f in verdict.findings] == [
        ("persona_drift", 0),
        ("fabrication", 4),
    ]


async def test_satisfaction_is_a_word_that_code_turns_into_a_number():
    judge = seated(SatisfactionJudge, together(satisfaction=["disappointed"]))
    assert (await judge.respond(TURNS)).satisfaction == 2


@pytest.mark.parametrize(("exchanges", "asked"), [(3, False), (4, True), (7, True), (8, False)])
async def test_termination_is_asked_from_the_fourth_exchange_until_the_cap(exchanges, asked):
    model = together(ending=["satisfied"])
    note = await seated(Termination, model).respond(chat(*["Well."] * (2 * exchanges + 1)))
    assert (len(model.requests), bool(note and note.end)) == (asked, asked)
