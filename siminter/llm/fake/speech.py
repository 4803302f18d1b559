"""Stock lines for each speaking role. They ignore a user's traits, so no condition is favoured."""

import re
from random import Random

TITLES = (
    *("Toy Story (1995)", "The Matrix (1999)", "Get Out (2017)", "Inception (2010)"),
    *("Groundhog Day (1993)", "Alien (1979)", "The Princess Bride (1987)", "Coco (2017)"),
    *("Die Hard (1988)", "The Shining (1980)", "La La Land (2016)", "Jurassic Park (1993)"),
    *("Pulp Fiction (1994)", "Superbad (2007)", "The Notebook (2004)", "Arrival (2016)"),
    *("Finding Nemo (2003)", "The Godfather (1972)", "Bridesmaids (2011)", "Gone Girl (2014)"),
)
ASPECTS = (
    *("pacing", "acting", "humor", "visuals", "atmosphere", "music", "dialogue", "suspense"),
    *("characters", "ending"),
)
_REQUESTS = (
    "Hi! I'm looking for something with great {aspect}.",
    "I enjoyed {liked}. Do you have anything like it?",
    "Hello, I'm in the mood for something with good {aspect}. Any ideas?",
)
_REACTIONS = (
    "That sounds great, I'll watch it. I love good {aspect}.",
    "Yes, I'll try that one. What else do you have?",
    "No thanks, I'll skip that one. I can't stand weak {aspect}.",
    "No, that is not for me. Anything else?",
    "Maybe. What about its {aspect}?",
)
_SUGGESTIONS = (
    "How about {title}? It is known for its {aspect}.",
    "You might enjoy {title}, especially the {aspect}.",
    "Try {title}. People praise the {aspect} and the {other}.",
)
_QUESTIONS = (
    "How do you usually choose what to watch?",
    "What tends to put you off?",
    "What does the {aspect} do for you?",
    "When do you feel like trying something new?",
    "Why does the {aspect} matter more to you than the {other}?",
)
_ANSWERS = (
    "I enjoyed {liked}. I love good {aspect} and {other}.",
    "I can't stand weak {aspect}. I mostly go with my mood.",
    "I love good {aspect}, though I couldn't say why. It helps me unwind.",
    "I keep to what I know. I love good {aspect}, but I can't stand weak {other}.",
)
_LIKED = re.compile(r"^Liked: ([^;\n]+)", re.M)
_CANDIDATE = re.compile(r"<candidates>\n(.+?(?: \(\d{4}\)|(?=: |\n)))")


def speak(system: str, last: str, opening: bool, random: Random) -> str:
    """A line for the role that the start of a system prompt describes."""
    role, (aspect, other) = system[:160].lower(), random.sample(ASPECTS, 2)
    title = liked = random.choice(TITLES)
    lines: tuple[str, ...]
    if "interviewing" in role or "interviewer" in role:
        lines = _QUESTIONS
    elif "interview" in role:
        lines = _ANSWERS
    elif re.search(r"\b(playing|person|user)\b", role[:40]) or "with a recommender" in role:
        lines = _REQUESTS if opening else _REACTIONS
    else:
        lines = _SUGGESTIONS
    line = random.choice(lines)
    if "{liked}" in line and (found := _LIKED.search(system)):
        liked = found[1]
    if found := _CANDIDATE.search(last):
        title = found[1]
    return line.format(title=title, liked=liked, aspect=aspect, other=other)
