"""A role in its seat, with a small catalog and a model whose answers a test writes."""

import json

from siminter.agents.prompt import Prompts
from siminter.agents.role import Casting, Seat
from siminter.core.catalog import Catalog
from siminter.core.domain import Domain
from siminter.core.history import History, Item, Profile, Rating, Statistics
from siminter.core.records import CRS, INTERVIEWEE, INTERVIEWER, USER, Turn
from siminter.llm.fake import FakeModel
from siminter.llm.model import Completion, ModelOptions
from siminter.store.journal import Usage

ALIEN, HEAT, JUNO, FARGO, SHREK = ITEMS = [
    Item(id=title.lower(), title=title, year=year)
    for title, year in [
        *(("Alien", 1979), ("Heat", 1995), ("Juno", 2007), ("Fargo", 1996), ("Shrek", 2001))
    ]
]
CATALOG = Catalog(ITEMS)
HISTORY = History(
    user="1",
    ratings=(
        Rating(item="alien", liked=True, seen=True),
        Rating(item="heat", liked=False, seen=True),
        Rating(item="juno", liked=True, seen=False),
    ),
)
PROFILE = Profile(
    user="1",
    liked=(ALIEN, JUNO),
    disliked=(HEAT,),
    seen=(ALIEN, HEAT),
    unseen=(JUNO,),
    conversation=("hi there", "got anything scary"),
    statistics=Statistics(
        suggestions=4,
        acceptance_rate=0.5,
        rejection_rate=0.5,
        pickiness=4,
        reference_style="genre",
        liked_genres={"Horror": 1.0},
        disliked_genres={},
        exploration_ratio=None,
        popularity_score=0.7,
        words_per_turn=7.4,
    ),
)


class Scripted(FakeModel):
    """Replies with `script(request)`: text as it is, and anything else as JSON."""

    def __init__(self, script, questions="together"):
        super().__init__(options=ModelOptions(questions=questions))
        self.script = script

    async def complete(self, request):
        self.requests.append(request)
        reply = self.script(request)
        return Completion(
            reply if isinstance(reply, str) else json.dumps(reply), "stop", Usage(), 0
        )


def together(**answers):
    """Gives each question the next answer under its name. A list question gets none by default."""

    def script(request):
        left = {name: iter(given) for name, given in answers.items()}
        return {
            key: next(left.get(key.rpartition("_")[0], iter([[]])))
            for key in request.schema["properties"]
        }

    return Scripted(script)


def singly(answers, otherwise="none"):
    """Looks each excerpt up in `answers`."""

    def script(request):
        return {"answer": answers.get(request.messages[-1]["content"], otherwise)}

    return Scripted(script, "singly")


def said(label, quote="", **name):
    return {"quote": quote, "label": label, **name}


def seated(cls, model, options=None, domain=None, **known):
    domain = domain or Domain()
    options = cls.Options(**options or {})
    prompts = Prompts.load(cls.prompt_file, options.prompts, domain)
    casting = Casting("role", options, None, prompts, model, CATALOG, domain)
    known = {"seed": 0, "profile": PROFILE, "history": HISTORY, "opening": "mood"} | known
    return cls(Seat(casting, **known))


def chat(*texts, speakers=(USER, CRS)):
    return [
        Turn(speaker=speakers[number % 2], text=text, items=CATALOG.link(text))
        for number, text in enumerate(texts)
    ]


def interview(*answers):
    texts = [text for answer in answers for text in ("Tell me more.", answer)]
    return chat(*texts, speakers=(INTERVIEWER, INTERVIEWEE))


def sent(model):
    return "\n".join(m["content"] for request in model.requests for m in request.messages)
