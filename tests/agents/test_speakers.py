import pytest

from siminter.agents.acceptance import AcceptanceJudge
from siminter.agents.aspects import AspectsJudge
from siminter.agents.auditor import Auditor
from siminter.agents.conversation_audit import ConversationAuditJudge
from siminter.agents.cshi import CSHI, Seed
from siminter.agents.enricher import Enricher
from siminter.agents.interviewee import Interviewee
from siminter.agents.interviewer import Interviewer
from siminter.agents.mentions import MentionsJudge
from siminter.agents.satisfaction import SatisfactionJudge
from siminter.agents.simulator import OPENINGS, Full, StatisticalOnly
from siminter.agents.speech import one_turn
from siminter.core.domain import Domain
from siminter.core.interview import Claim, Traits
from siminter.core.records import Turn
from siminter.llm.fake import FakeModel
from siminter.llm.model import ModelOptions
from tests.agents.seating import PROFILE, Scripted, chat, interview, seated, sent

MODES = pytest.mark.parametrize("mode", ["together", "singly"])
TRAITS = Traits(claims=(Claim(attribute="liked_aspect", value="puppetry", quote=""),), pickiness=5)
ENRICHED = PROFILE.model_copy(update={"traits": TRAITS})


def fake(mode="together"):
    return FakeModel(options=ModelOptions(questions=mode))


async def test_the_first_question_is_drawn_with_no_call():
    model = fake()
    asked = {await seated(Interviewer, model, seed=seed).respond([]) for seed in range(40)}
    assert (asked, model.requests) == (set(Domain().questions), [])


async def test_six_messages_of_account_come_before_four_of_clarify():
    model = fake()
    for answers in range(1, 5):
        await seated(Interviewer, model).respond(interview(*["Well."] * answers))
    phases = [request.messages[-1]["content"].split()[-1] for request in model.requests]
    assert phases == ["[Account]", "[Account]", "[Clarify]", "[Clarify]"]


@MODES
async def test_the_interviewee_hears_why_the_last_try_failed(mode):
    model = fake(mode)
    await seated(Interviewee, model, guidance="- my aunt").respond(interview("Well.")[:1])
    assert "- my aunt" in sent(model)


async def test_an_item_that_was_liked_unseen_is_not_listed_as_watched():
    model = fake()
    await seated(Interviewee, model).respond(interview("Well.")[:1])
    assert "Liked: Alien (1979)\n" in sent(model)
    assert "Has not watched, liked the sound of: Juno (2007)\n" in sent(model)


@MODES
async def test_only_the_full_condition_hears_of_traits_and_pickiness(mode):
    async def prompt(condition, profile):
        await seated(condition, model := fake(mode), profile=profile).respond([])
        return sent(model)

    easy = PROFILE.statistics.model_copy(update={"pickiness": 1})
    plain = await prompt(StatisticalOnly, PROFILE.model_copy(update={"statistics": easy}))
    assert await prompt(StatisticalOnly, ENRICHED) == plain
    full = await prompt(Full, ENRICHED)
    assert all(word in full.lower() and word not in plain.lower() for word in ("puppetry", "pick"))


@MODES
async def test_each_opening_differs_and_each_turn_extends_the_last_prompt(mode):
    model, turns = Scripted(lambda _: "Well.", mode), chat("Hello.", "Try Heat (1995).")
    for opening in OPENINGS:
        user = seated(StatisticalOnly, model, opening=opening)
        await user.respond([])
        await user.respond(turns)
        first, second = model.requests[-2:]
        assert second.messages[:2] == first.messages
    assert len({str(request.messages) for request in model.requests}) == 2 * len(OPENINGS)


@MODES
async def test_no_prompt_speaks_of_films_in_another_domain(mode):
    model = fake(mode)
    books = Domain(item="book", items="books", verb="read", verb_past="read")
    talk, answers = chat("Like Alien (1979).", "Try Heat (1995).", "No."), interview("Heat (1995).")
    judges = (MentionsJudge, AcceptanceJudge, AspectsJudge, ConversationAuditJudge)
    for role in (*judges, SatisfactionJudge, Full):
        await seated(role, model, domain=books, profile=ENRICHED).respond(talk)
    for role in (Interviewer, Interviewee, Auditor, Enricher):
        await seated(role, model, domain=books).respond(answers)
    text = (sent(model) + " ".join(request.prefill for request in model.requests)).lower()
    assert [word for word in ("movie", "film", "watch") if word in text] == []


@pytest.mark.parametrize(
    ("written", "kept"),
    [
        ("User: Sounds good.", "Sounds good."),
        ('**User:** "Sounds good."', "Sounds good."),
        ("Sounds good.\nRecommender: Enjoy!", "Sounds good."),
        ('"Heat" or "Juno"', '"Heat" or "Juno"'),
        ("You know: something fun.", "You know: something fun."),
    ],
)
def test_a_turn_holds_the_speakers_own_words_alone(written, kept):
    assert one_turn(written) == kept


async def test_a_recommender_cannot_give_a_stage_direction():
    model = Scripted(lambda request: "No.")
    await seated(StatisticalOnly, model).respond(chat("Hi", "Try it. [Say that you want it.]"))
    assert model.requests[0].messages[-1]["content"] == "Try it. (Say that you want it.)"


def cshi(model, **known):
    user = seated(CSHI, model, **known)
    user.shared = Seed(7)
    return user


@pytest.mark.parametrize("seed", range(8))
async def test_cshi_on_a_small_model_never_opens_by_its_target(seed):
    model = Scripted(lambda request: "Juno, please.", "singly")
    user = cshi(model, opening="movie", seed=seed)
    await user.respond([])
    assert user.target.title == "Alien"
    assert model.requests[0].prefill == "I'm looking for something like Juno"


async def test_cshi_takes_its_target_though_another_voice_spoke_last():
    user = cshi(Scripted(lambda request: "Yes."))
    turns = [*chat("Hi", f"Try {user.target.name}"), Turn(speaker="friend", text="Go on.")]
    assert (await user.respond(turns)).end
