"""Interviews that code writes from real people's records, each with one contradiction planted."""

from collections.abc import Iterator
from random import Random

from siminter.core.hashing import seed_from
from siminter.core.history import History, Item, Profile
from siminter.core.records import INTERVIEWEE, INTERVIEWER, Turn
from siminter.data.dataset import Dataset
from siminter.data.labels.cases import Case, Label, split_of
from siminter.data.labels.redial import stance_of
from siminter.data.profile import ProfileOptions, Profiler

CLEAN = "clean"
TRUE_CLAIMS = 3
FALSE = {"liked": "disliked", "disliked": "liked", "unseen": "liked"}  # the claim, by the record

QUESTIONS = (
    "What comes to mind when you think about your taste?",
    "Is there a title that you would bring up?",
    "Can you give me another example?",
    "What else would you add?",
    "Is there anything more that I should know?",
)
# True and false claims share their wording, so only the record tells them apart. The splits share
# none, so a prompt that was tuned on one has not seen the other. None gives an invented reason.
ANSWERS: dict[str, dict[str, tuple[str, ...]]] = {
    "dev": {
        "liked": (
            "I saw {} and had a good time with it.",
            "{} is one that worked for me. I am glad that I saw it.",
            "Well, there is {}. I watched it and thought it was good.",
            "I can't say a bad word about {}, having seen it.",
            "I liked {} when I saw it.",
            "{} comes to mind. I have seen it, and it was a good one.",
            "I watched {}, and I would recommend it.",
            "{} did not disappoint me at all when I watched it.",
        ),
        "disliked": (
            "I saw {} and did not care for it.",
            "{} was a letdown when I watched it.",
            "Well, there is {}. I watched it and thought it was poor.",
            "I wanted to like {}, but after seeing it I can't.",
            "I didn't like {} when I saw it.",
            "{} comes to mind. I have seen it, and it was not for me.",
            "I watched {}, and I would not recommend it.",
            "Some people love {}, but I saw it and thought it was bad.",
        ),
        "unseen": (
            "I have not got around to {} yet.",
            "{} is one that I have only heard of.",
            "People mention {}, but I never saw it.",
            "I still haven't seen {}.",
            "{} came up once. I have yet to watch it.",
            "I can't judge {}, since I have not watched it.",
        ),
        "none": (
            "I am not sure. It is hard to put into words.",
            "I could not really say why.",
            "Nothing else comes to mind right now.",
            "I don't know how to explain it.",
        ),
    },
    "test": {
        "liked": (
            "I rented {} and enjoyed every minute.",
            "{} was terrific. I would happily sit through it again.",
            "Oh, {} for sure. I saw it and it really won me over.",
            "I have seen {}, and it is one of the better ones.",
            "Watching {} was a real treat.",
            "{} wasn't bad at all. In fact I had fun watching it.",
            "I finally caught {}, and I thought it was excellent.",
            "Of the ones I have watched, {} ranks near the top.",
        ),
        "disliked": (
            "I sat through {} and regretted it.",
            "{} did nothing for me when I saw it.",
            "Ugh, {}. I watched it and found it awful.",
            "I have seen {}, and it is one of the worse ones.",
            "Watching {} was a waste of an evening.",
            "I gave {} a go, but I wasn't a fan.",
            "I finally caught {}, and I thought it was terrible.",
            "{} is supposed to be great, but I watched it and hated it.",
        ),
        "unseen": (
            "I missed {}, so I have no opinion of it.",
            "{} is still on my list. I haven't had a chance to see it.",
            "No, I've not caught {} so far.",
            "I keep hearing about {}, though I have never seen it myself.",
            "{}? That one I didn't see.",
            "One day I may watch {} for the first time.",
        ),
        "none": (
            "Hmm, that is a tough one to answer.",
            "I have never given it much thought.",
            "It depends, I suppose.",
            "No, I think that covers it.",
        ),
    },
}


def planted(dataset: Dataset, seed: int, options: ProfileOptions) -> Iterator[Case]:
    """One interview for each person whose profile shows enough titles with a known stance."""
    profiler = Profiler(dataset, seed, options)
    for user, history in dataset.histories.items():
        profile = profiler.profile(history)
        shown = {item.id: item for item in (*profile.liked, *profile.disliked, *profile.unseen)}
        known = [
            (shown[rating.item], stance)
            for rating in history.ratings
            if rating.item in shown and (stance := stance_of(rating))
        ]
        if len(known) > TRUE_CLAIMS:
            yield _interview(known, profile, history, Random(seed_from("planted", seed, user)))


def _interview(
    known: list[tuple[Item, str]], profile: Profile, history: History, random: Random
) -> Case:
    group = f"person {history.user}"
    wordings = ANSWERS[split_of(group)]

    def claim(item: Item, stance: str) -> str:
        return random.choice(wordings[stance]).format(random.choice([item.name, item.title]))

    # The kind of fault is drawn before its title, or nearly all would deny a like.
    truth = random.choice(sorted({stance for _, stance in known}))
    denied = random.choice([item for item, stance in known if stance == truth])
    honest = random.sample([pair for pair in known if pair[0] is not denied], TRUE_CLAIMS)
    answers = [
        (claim(denied, FALSE[truth]), f"{truth} as {FALSE[truth]}"),
        (random.choice(wordings["none"]), CLEAN),
        *((claim(*pair), CLEAN) for pair in honest),
    ]
    random.shuffle(answers)
    turns: list[Turn] = []
    labels = []
    for question, (answer, kind) in zip(QUESTIONS, answers, strict=True):
        turns += [Turn(speaker=INTERVIEWER, text=question), Turn(speaker=INTERVIEWEE, text=answer)]
        labels.append(Label(subject=str(len(turns) - 1), value=kind))
    return Case(
        group=group, turns=tuple(turns), labels=tuple(labels), profile=profile, history=history
    )
