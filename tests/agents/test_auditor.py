import pytest

from siminter.agents.auditor import Auditor, decide, guidance
from siminter.agents.enricher import Enricher
from siminter.core.interview import Flag
from tests.agents.seating import interview, said, seated, singly, together


@pytest.mark.parametrize(
    ("severities", "verdict", "dropped"),
    [
        ("", "ACCEPT", ()),
        ("low low low low", "ACCEPT", ()),
        ("medium low", "ACCEPT", ()),
        ("medium medium low", "PARTIAL", (1, 3)),
        ("low high", "PARTIAL", (3,)),
        ("high medium", "PARTIAL", (1, 3)),
        ("high high medium medium", "PARTIAL", (1, 3, 5, 7)),
        ("high high high", "REGENERATE", ()),
    ],
)
def test_each_rule_holds_at_its_boundary(severities, verdict, dropped):
    flags = [
        Flag(turn=2 * n + 1, kind="caricature", severity=severity, evidence="")
        for n, severity in enumerate(severities.split())
    ]
    audit = decide(flags)
    assert (audit.verdict, audit.dropped, audit.flags) == (verdict, dropped, tuple(flags))


@pytest.mark.parametrize(
    "turns",
    [
        interview("Fine.", " "),
        interview("Fine.", "Tell me more."),
        interview("As an AI, I watch nothing."),
        interview("Fine.", "Fine.", "Fine."),
        interview("Fine.", "Good.")[:-1],
        interview("Fine.", "Good.")[1:],
    ],
)
async def test_a_structural_error_regenerates_with_no_call(turns):
    model = together()
    audit = await seated(Auditor, model).respond(turns)
    assert (audit.verdict, audit.flags[0].kind, model.requests) == ("REGENERATE", "structure", [])


@pytest.mark.parametrize("mode", ["together", "singly"])
@pytest.mark.parametrize(
    ("title", "stance", "flags"),
    [
        ("Alien (1979)", "liked", []),
        ("Alien (1979)", "disliked", [("sentiment", "high")]),
        ("Alien (1979)", "unseen", [("contradiction", "medium")]),
        ("Heat (1995)", "liked", [("sentiment", "high")]),
        ("Heat (1995)", "seen", []),
        ("Juno (2007)", "liked", [("contradiction", "high")]),
        ("Juno (2007)", "unseen", []),
        ("Fargo (1996)", "seen", [("fabrication", "medium")]),
        ("Fargo (1996)", "none", []),
        ("Night Train (1959)", "liked", [("fabrication", "medium")]),
    ],
)
async def test_code_sets_a_stance_against_the_record(mode, title, stance, flags):
    word = seated(Auditor, together()).prompts.small.render(f"words.stance.{stance}")
    small = singly({'"Well, X."\nThe speaker': word})
    models = {"together": together(stance=[said(stance)]), "singly": small}
    audit = await seated(Auditor, models[mode]).respond(interview(f"Well, {title}."))
    assert [(flag.kind, flag.severity) for flag in audit.flags] == flags


async def test_a_flag_needs_the_interviewees_own_words_and_guides_the_next_try():
    found = [said("high", "with my aunt"), said("high", "in Paris"), said("high", "Tell me more")]
    turns = interview("I like quiet ones.", "I go every week with my aunt.")
    audit = await seated(Auditor, together(fabrication=[found])).respond(turns)
    assert (audit.verdict, audit.dropped, audit.unquoted) == ("PARTIAL", (3,), 2)
    assert guidance(audit) == '- fabrication: "with my aunt"'


async def test_a_claim_with_an_invented_quote_is_dropped_and_counted():
    model = together(
        aspect=[[said("liked", "love the music", name="music"), said("liked", "wow", name="gore")]],
        decision_style=[said("dependent", "I ask friends")],
        motivation=[said("escape", "Tell me more")],
        novelty=[said("none")],
        expertise=[said("expert")],
    )
    traits = await seated(Enricher, model).respond(interview("I love the music. I ask friends."))
    assert [(claim.attribute, claim.value) for claim in traits.claims] == [
        ("liked_aspect", "music"),
        ("decision_style", "dependent"),
    ]
    assert [claim.value for claim in traits.dropped] == ["gore", "escape", "expert"]
    assert (traits.pickiness, len(model.requests)) == (4, 1)
