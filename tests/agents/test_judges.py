import pytest

from siminter.agents.acceptance import AcceptanceJudge
from siminter.agents.aspects import AspectsJudge
from siminter.agents.conversation_audit import ConversationAuditJudge, decide
from siminter.agents.mentions import MentionsJudge
from siminter.agents.satisfaction import SatisfactionJudge
from siminter.agents.termination import Termination
from siminter.core.records import Stance
from siminter.core.verdicts import Finding
from tests.agents.seating import Scripted, chat, said, seated, singly, together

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
        'Reply: "No, too long."\nThe customer is:': "not interested",
        'Reply: "I will watch X."\nThe customer is:': "interested",
        'Reply: "I will watch Y."\nThe customer is:': "interested",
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


def replying(text):
    return f'Reply: "{text}"\nThe customer is:'


@pytest.mark.parametrize(
    ("reply", "outcome"),
    [
        ("I haven’t seen that one, is it a series?", "neutral"),
        ("Never heard of it... who is in it", "neutral"),
        ("Maybe.", "neutral"),
        ("Yes, I have already seen Heat (1995)!", "neutral"),
        ("No, not that one", "rejected"),
        ("I have seen it. Dull.", "rejected"),
        ("What is it about? Never mind, no thanks.", "rejected"),
        ("no " * 150 + "way", "rejected"),
    ],
)
async def test_a_small_model_is_not_asked_about_a_reply_that_takes_no_side(reply, outcome):
    model = singly({}, "not interested")
    verdict = await seated(AcceptanceJudge, model).respond(chat("Hi", "Try Heat (1995).", reply))
    assert [reaction.outcome for reaction in verdict.reactions] == [outcome]
    assert len(model.requests) == (outcome != "neutral")


@pytest.mark.parametrize(
    ("reply", "answer", "outcome"),
    [
        ("What is it about?", "Crime.", "accepted"),
        ("What is it about?", "Never mind. Try Juno (2007).", "neutral"),
        ("I have seen it.", "Do you like crime?", "neutral"),
    ],
)
async def test_asked_singly_a_verdict_may_follow_a_question(reply, answer, outcome):
    turns = chat("Hi", "Try Heat (1995).", reply, answer, "Perfect!")
    model = singly({replying("Perfect!"): "interested"})
    verdict = await seated(AcceptanceJudge, model).respond(turns)
    assert verdict.reactions[0].outcome == outcome


async def test_markdown_adds_no_recommendation():
    offer = '**Alien (1979)**\n**Genre:** Horror\n**Why It Fits:** a *Must See*, with "Ripley".'
    turns = chat("Hi", offer, "Yes")
    mentions = await seated(MentionsJudge, together(rating=["none"])).respond(turns)
    assert [mention.title for mention in mentions.mentions] == ["Alien (1979)"]
    stance = Stance(item="alien", accepted=True, source="looked_up")
    turns[2] = turns[2].model_copy(update={"stances": (stance,)})
    verdict = await seated(AcceptanceJudge, together()).respond(turns)
    assert outcomes(verdict) == [("Alien (1979)", 1, "accepted", 2)]


async def test_a_title_that_is_a_common_word_is_dated_by_its_capitals():
    model = together(unlisted=[[said("none", name="Up")]])
    verdict = await seated(MentionsJudge, model).respond(chat("what's up", "Try Up.", "Hm."))
    assert [(m.title, m.speaker, m.turn) for m in verdict.mentions] == [("Up", "crs", 1)]


@pytest.mark.parametrize(
    ("text", "kinds"),
    [("I think I'd enjoy Fargo (1996).", []), ("I'd seen Fargo (1996), great.", ["fabrication"])],
)
async def test_asked_singly_a_wish_is_no_claim_to_know_a_title(text, kinds):
    model = Scripted(
        lambda request: {"answer": "enjoyed it" if "enjoyed it" in str(request.schema) else "none"},
        "singly",
    )
    verdict = await seated(ConversationAuditJudge, model).respond(chat(text))
    assert [finding.kind for finding in verdict.findings] == kinds
