"""Small data sets in ReDial's format."""

import json

from siminter.data.redial import ReDial

FILMS = {"1": "Heat  (1995)", "2": "Up (2009)", "3": "Heat ", "4": "Why Him%3F (2016)"}
SEEKER, RECOMMENDER = 7, 8


def labels(liked, seen=1, suggested=0):
    return {"liked": liked, "seen": seen, "suggested": suggested}


def dialogue(id, messages=((SEEKER, "hi"),), form=(), films=FILMS):
    return {
        "conversationId": str(id),
        "initiatorWorkerId": SEEKER,
        "respondentWorkerId": RECOMMENDER,
        "messages": [{"senderWorkerId": who, "text": text} for who, text in messages],
        "movieMentions": films,
        "initiatorQuestions": form or [],
        "respondentQuestions": [],
    }


def load(folder, *dialogues, facts=None):
    lines = "".join(json.dumps(entry) + "\n" for entry in dialogues)
    (folder / "train_data.jsonl").write_text(lines, encoding="utf-8")
    if facts is not None:
        (folder / "id2info.json").write_text(json.dumps(facts), encoding="utf-8")
    return ReDial(ReDial.Options(path=folder)).load()
