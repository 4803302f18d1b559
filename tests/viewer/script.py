"""A run that a test writes step by step, through the real writer."""

import time
from itertools import product

from pydantic import BaseModel

from siminter.core.history import Dialogue, History, Item, Profile, Rating, Statistics
from siminter.core.interview import Attempt, Audit, Claim, Flag, Interview, Traits
from siminter.core.records import Failure, Note, Turn
from siminter.core.verdicts import (
    Acceptance,
    Aspect,
    Aspects,
    ConversationAudit,
    Finding,
    Reaction,
)
from siminter.store.journal import Journal, Usage
from siminter.store.manifest import DataInfo, Manifest, Pulse, RoleInfo
from siminter.store.writer import Planned, Writer

HEAT = Item(id="1", title="Heat", year=1995, genres=("Crime", "Thriller"))
UP = Item(id="2", title="Up", year=2009, genres=("Animation",))
STATISTICS = Statistics(
    suggestions=8,
    acceptance_rate=0.75,
    rejection_rate=0.25,
    pickiness=3,
    reference_style="genre",
    liked_genres={"Crime": 0.5, "Thriller": 0.5},
    disliked_genres={"Animation": 1.0},
    exploration_ratio=None,
    popularity_score=0.8,
    words_per_turn=9.5,
)
TIMEOUT = Failure(owner="crs", reason="timeout", message="No reply within 60 s.")


class Manners(BaseModel):
    polite: bool
    remarks: list[dict[str, str]] = []


JUDGES = {
    "acceptance": Acceptance,
    "aspects": Aspects,
    "audit": ConversationAudit,
    "manners": Manners,
}


def role(key, output=None):
    return RoleInfo(type=key, key=key, output=output and output.model_json_schema())


class Script(Writer):
    """Units are named like "ann/full/chat/mood", and a user's interview by the user alone."""

    def __init__(
        self,
        folder,
        users=("ann", "bob"),
        conditions=("full", "plain"),
        crs=("chat", "popular"),
        openings=("mood",),
        judges=tuple(JUDGES),
    ):
        super().__init__(folder)
        manifest = Manifest(
            version="0",
            study={},
            seed=0,
            data=DataInfo(name="script"),
            openings=openings,
            conditions={name: role(name) for name in conditions},
            crs={name: role(name) for name in crs},
            judges={label: role(label, JUDGES[label]) for label in judges},
            interview={"enricher": role("enricher")},
        )
        units = [Planned(user, "interview", user) for user in users]
        cells = product(users, conditions, crs, openings)
        units += [Planned("/".join(cell), "conversation", *cell) for cell in cells]
        self.plan(manifest, units, [HEAT, UP], map(person, users))
        self.number = dict(self.db.execute("SELECT key, id FROM units"))
        self.said, self.started = {}, time.time()
        self.pulse()

    def pulse(self, state="running", **fields):
        self.put(
            "pulse", Pulse(state=state, started=self.started, **{"time": time.time(), **fields})
        )
        self.commit()

    def say(self, unit, *texts):
        """Each text is a turn, the speakers alternating."""
        if unit not in self.said:
            self.start(self.number[unit], again=True)
        said = self.said.setdefault(unit, [])
        speakers = ("user", "crs") if "/" in unit else ("interviewer", "interviewee")
        for text in texts:
            items = tuple(item.id for item in (HEAT, UP) if item.title in text)
            said.append(Turn(speaker=speakers[len(said) % 2], text=text, items=items, seconds=0.4))
            self.turn(self.number[unit], len(said) - 1, said[-1])
        self.commit()

    def end(self, unit, result=None, failure=None, **verdicts):
        self.finish(self.number[unit], result, "termination", failure)
        for judge, verdict in verdicts.items():
            self.verdict(self.number[unit], judge, verdict)
        self.commit()

    def judged(self, unit, accepted=True, flagged=False):
        """A whole conversation, with a call, a note and every judge's verdict."""
        answer = "🎬 Perfect, I love slow pacing." if accepted else "No thanks, I hate slow pacing."
        self.say(unit, "Anything tense? My uncle is a detective.", "Try Heat (1995).", answer)
        prompt = [
            {"role": "system", "content": "You recommend films."},
            {"role": "user", "content": "Anything tense?"},
        ]
        Journal(self, self.number[unit]).record(
            1, "", "crs", "gpt", prompt, "Try Heat (1995).", Usage(120, 0, 8, 0.0021), 0.42
        )
        outcome, sentiment = ("accepted", "positive") if accepted else ("rejected", "negative")
        reaction = Reaction(title="Heat", item="1", turn=1, outcome=outcome, answered=2)
        aspect = Aspect(aspect="pacing", sentiment=sentiment, quote="slow pacing", turn=2)
        findings = [Finding(kind="fabrication", turn=0, quote="My uncle is a detective")] * flagged
        self.end(
            unit,
            [Note(text="Settled.", end=True, observer="termination", turn=2)],
            acceptance=Acceptance(reactions=[reaction]),
            aspects=Aspects(aspects=[aspect]),
            audit=ConversationAudit(verdict="PARTIAL" if flagged else "ACCEPT", findings=findings),
            manners=Manners(polite=accepted, remarks=[{"quote": "try", "tone": "curt"}]),
        )

    def interviewed(self, user):
        self.say(user, "What do you like?", "I saw it in Paris.", "Why?", "Long heists thrill me.")
        flag = Flag(turn=1, kind="fabrication", severity="high", evidence="in Paris")
        audit = Audit(verdict="PARTIAL", flags=[flag], dropped=[1])
        claim = Claim(attribute="liked_aspect", value="heists", quote="Long heists thrill me")
        self.end(
            user,
            Interview(attempts=[Attempt(turns=self.said[user], audit=audit)]),
            enricher=Traits(claims=[claim], pickiness=3),
        )


def person(user):
    profile = Profile(
        user=user, liked=[HEAT], disliked=[], seen=[], unseen=[], statistics=STATISTICS
    )
    turns = [Turn(speaker="user", text="I liked Heat a lot.", items=["1"])]
    history = History(
        user=user,
        ratings=[Rating(item="1", liked=True), Rating(item="2", liked=False)],
        dialogues=[Dialogue(id="7", seeker=user, recommender="x", turns=turns)],
    )
    return profile, history
