"""A small run folder written by hand, so that every value in it is known."""

from siminter.core.interview import Attempt, Audit, Claim, Flag, Interview, Traits
from siminter.core.records import Failure, Note, Turn
from siminter.core.verdicts import Aspect, Aspects, Satisfaction
from siminter.data.profile import ProfileOptions, Profiler
from siminter.store.manifest import DataInfo, Manifest, RoleInfo
from siminter.store.writer import Planned, Writer
from tests.crs_adapters.seating import sample

HOSTILE = '=HYPERLINK("x"), café\u2028\n"b"'
USERS = [str(number) for number in range(1, 13)]


def _interview(user):
    """Of five answers, the second is flagged but kept and the third is dropped."""
    turns = [
        Turn(speaker=speaker, text=f"={speaker} {n} of {user}")
        for n in range(5)
        for speaker in ("interviewer", "interviewee")
    ]
    flags = [Flag(turn=at, kind="caricature", severity="high", evidence="SECRET") for at in (3, 5)]
    audit = Audit(verdict="PARTIAL", flags=flags, dropped=(5,))
    return Interview(attempts=(Attempt(turns=turns, audit=audit),))


def _traits():
    values = [("liked_aspect", "pace"), ("liked_aspect", "wit"), ("motivation", "escape")]
    return Traits(claims=[Claim(attribute=a, value=v, quote="SECRET") for a, v in values])


def write_run(folder):
    """Users 1 to 10 complete a conversation, user 11's fails and user 12's is pending."""
    dataset, role = sample(), RoleInfo(type="x", key="x")
    judges = {
        label: RoleInfo(type=label, key=label, output=verdict.model_json_schema())
        for label, verdict in (("aspects", Aspects), ("satisfaction", Satisfaction))
    }
    manifest = Manifest(
        version="0",
        study={},
        seed=7,
        data=DataInfo(name="sample"),
        openings=("mood",),
        conditions={"full": role},
        crs={"mine": role},
        judges=judges,
        interview={"enricher": RoleInfo(type="enricher", key="enricher")},
    )
    units = [Planned(f"i{user}", "interview", user) for user in USERS] + [
        Planned(f"c{user}", "conversation", user, "full", "mine", "mood", 0, f"i{user}")
        for user in USERS
    ]
    profiler, item = Profiler(dataset, 7, ProfileOptions()), dataset.catalog.items[0]
    people = [
        (profiler.profile(dataset.histories[user]), dataset.histories[user]) for user in USERS
    ]
    with Writer(folder) as writer:
        writer.plan(manifest, units, dataset.catalog.items, people)
        for unit, user in enumerate(USERS, 1):
            writer.finish(unit, _interview(user))
            writer.verdict(unit, "enricher", _traits())
        for unit in reversed(range(13, 23)):
            writer.turn(unit, 0, Turn(speaker="user", text=HOSTILE, seconds=0.1))
            writer.turn(unit, 1, Turn(speaker="crs", text=item.name, items=(item.id,), seconds=0.2))
            writer.finish(unit, [Note(text="done", observer="termination", turn=1)], "termination")
            aspect = Aspect(aspect="pace", sentiment="positive", quote="q", turn=0)
            writer.verdict(unit, "aspects", Aspects(aspects=(aspect,) * (unit % 3)))
            writer.verdict(unit, "satisfaction", Satisfaction(satisfaction=2 + unit % 2))
        writer.finish(23, None, failure=Failure(owner="crs", reason="empty", message="No text."))
    return folder
