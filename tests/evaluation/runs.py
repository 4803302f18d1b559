"""Run folders written straight through the store, for tests and the report's benchmark."""

import random
from dataclasses import dataclass, field
from itertools import product

from siminter.core import verdicts
from siminter.core.history import History, Item, Profile, Statistics
from siminter.core.records import Failure, Turn
from siminter.evaluation.analysis import analyse
from siminter.evaluation.collect import Collected
from siminter.evaluation.context import Context
from siminter.store.manifest import DataInfo, Manifest, RoleInfo
from siminter.store.reader import Reader
from siminter.store.writer import Planned, Writer

BUILT_IN = {
    "mentions": verdicts.Mentions,
    "acceptance": verdicts.Acceptance,
    "aspects": verdicts.Aspects,
    "conversation_audit": verdicts.ConversationAudit,
}
ITEMS = [Item(id=str(n), title=f"Film {n}", popularity=n) for n in range(1, 5)]
CRASH = Failure(owner="crs", reason="http_500", message="The server broke.", final=True)
MALFORMED = Failure(owner="model", reason="malformed", message="Not JSON.")


@dataclass
class Talk:
    user: str = "u"
    condition: str = "full"
    crs: str = "chat"
    opening: str = "mood"
    turns: tuple = (Turn(speaker="user", text="Hello there"), Turn(speaker="crs", text="Hi"))
    verdicts: dict = field(default_factory=dict)
    notes: tuple = ()
    failure: Failure | None = None
    pending: bool = False
    interview: str | None = None


def user(text, *items, stances=()):
    return Turn(speaker="user", text=text, items=items, stances=stances)


def crs(text, *items, seconds=None):
    return Turn(speaker="crs", text=text, items=items, seconds=seconds)


def aspects(*names, sentiments=()):
    pairs = zip(names, sentiments or ["positive"] * len(names), strict=True)
    return verdicts.Aspects(
        aspects=[verdicts.Aspect(aspect=a, sentiment=s, quote=a, turn=0) for a, s in pairs]
    )


def reactions(*outcomes):
    return verdicts.Acceptance(
        reactions=[
            verdicts.Reaction(title=f"Film {n}", item=str(n), turn=1, outcome=outcome, answered=0)
            for n, outcome in enumerate(outcomes, 1)
        ]
    )


def person(name, pickiness=3, ratings=()):
    blank = dict.fromkeys(Statistics.model_fields)
    known = {"suggestions": 0, "liked_genres": {}, "disliked_genres": {}, "pickiness": pickiness}
    profile = Profile(
        user=name, liked=(), disliked=(), seen=(), unseen=(), statistics=blank | known
    )
    return profile, History(user=name, ratings=ratings)


def judge(label, verdict, model="default"):
    return RoleInfo(type=label, key=label, model=model, output=verdict.model_json_schema())


def describe(judges, **fields):
    infos = {k: v if isinstance(v, RoleInfo) else judge(k, v) for k, v in judges.items()}
    base = {"version": "0", "study": {"seed": 7}, "seed": 7, "data": DataInfo(name="Test")}
    return Manifest(**(base | {"judges": infos} | fields))


def write_run(folder, talks, judges=None, items=ITEMS, users=(), interviews=(), **fields):
    """`talks` keep each user's together. `interviews` are (user, Interview, Traits)."""
    if judges is None:
        judges = {
            label: type(verdict)
            for talk in talks
            for label, verdict in talk.verdicts.items()
            if not isinstance(verdict, Failure)
        }
    manifest = describe(
        judges,
        openings=tuple(dict.fromkeys(talk.opening for talk in talks)),
        interview={"enricher": RoleInfo(type="enricher", key="enricher")},
        **fields,
    )
    units = [
        Planned(f"c{n}", "conversation", t.user, t.condition, t.crs, t.opening, 0, t.interview)
        for n, t in enumerate(talks)
    ]
    units += [Planned(f"i-{who}", "interview", who) for who, _, _ in interviews]
    with Writer(folder) as writer:
        writer.plan(manifest, units, items, users)
        for unit, talk in enumerate(talks, 1):
            store(writer, unit, talk)
        for unit, (_, interview, traits) in enumerate(interviews, len(talks) + 1):
            writer.finish(unit, interview)
            writer.verdict(unit, "enricher", traits)
    return folder


def store(writer, unit, talk):
    if not talk.pending:
        for position, turn in enumerate(talk.turns):
            writer.turn(unit, position, turn)
        writer.finish(unit, talk.notes, "max_turns", talk.failure)
        for label, verdict in talk.verdicts.items():
            writer.verdict(unit, label, verdict)


def results_of(folder):
    with Reader(folder) as reader:
        return analyse(Collected(Context(reader)))


def means(results, condition="full", crs="chat"):
    """Every figure of one cell by name, pooled ones included."""
    found = {c.metric: c.mean for c in results.cells if (c.condition, c.crs) == (condition, crs)}
    pooled = (p for p in results.pooled if (p.condition, p.crs) == (condition, crs))
    return found | {each.metric: each.value for each in pooled}


OPENINGS = ("aspect", "movie", "mood", "expertise")
ASPECTS = ("pacing", "acting", "humor", "visuals", "atmosphere", "plot", "music", "dialogue")
WORDS = [f"w{n}" for n in range(2000) for _ in range(1 + 200 // (n + 1))]


def random_talk(draw, who, condition, system, opening, skill=0.5, richness=2):
    """Eight CRS turns and four verdicts, as a real run stores them."""
    offered = [str(draw.randrange(1, 3000)) for _ in range(8)]
    turns = [user(" ".join(draw.choices(WORDS, k=15)), own := str(draw.randrange(1, 60)))]
    for item in offered:
        turns.append(crs(" ".join(draw.choices(WORDS, k=30)), item, seconds=draw.random()))
        turns.append(user(" ".join(draw.choices(WORDS, k=draw.randint(5, 25)))))
    talk = Talk(who, condition, system, opening, tuple(turns))
    if draw.random() < 0.01:
        talk.failure = CRASH
        return talk
    named = [
        {"title": f"Film {item}", "item": item, "turn": 2 * n + 1} for n, item in enumerate(offered)
    ]
    outcomes = draw.choices(["accepted", "rejected", "neutral"], [skill, 0.9 - skill, 0.1], k=8)
    mentions = [{**each, "speaker": "crs"} for each in named]
    mentions.append(
        {"title": own, "item": own, "turn": 0, "speaker": "user", "rating": draw.randint(1, 5)}
    )
    talk.verdicts = {
        "mentions": verdicts.Mentions(mentions=mentions),
        "acceptance": verdicts.Acceptance(
            reactions=[
                {**each, "outcome": outcome, "answered": each["turn"] + 1, "quote": "sounds good"}
                for each, outcome in zip(named, outcomes, strict=True)
            ]
        ),
        "aspects": aspects(*draw.choices(ASPECTS, k=draw.randint(0, richness))),
        "conversation_audit": verdicts.ConversationAudit(
            verdict=draw.choices(["ACCEPT", "PARTIAL", "REJECT"], [80, 15, 5])[0]
        ),
    }
    return talk


def random_run(folder, users, conditions, systems, openings=OPENINGS, seed=0):
    """Earlier conditions name more aspects, and earlier CRSs are accepted more often."""
    draw = random.Random(seed)
    plan = list(product(map(str, range(users)), openings, conditions, systems))
    units = (
        Planned(f"c{n}", "conversation", who, condition, system, opening)
        for n, (who, opening, condition, system) in enumerate(plan)
    )
    items = (Item(id=str(n), title=f"Film {n}", popularity=3000 // n) for n in range(1, 3000))
    people = (person(str(n), 1 + n % 5) for n in range(users))
    with Writer(folder) as writer:
        writer.plan(describe(BUILT_IN, openings=openings), units, items, people)
        for unit, (who, opening, condition, system) in enumerate(plan, 1):
            skill = 0.1 + 0.5 / (1 + systems.index(system) / 2)
            richness = 2 + 2 * (condition == conditions[0])
            store(writer, unit, random_talk(draw, who, condition, system, opening, skill, richness))
            if unit % 1000 == 0:
                writer.commit()
    return folder
