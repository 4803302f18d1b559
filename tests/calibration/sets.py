"""Tiny label sets in their published formats, and models that read them perfectly or not at all."""

import csv
import json
import re

from siminter.data.labels.planted import ANSWERS
from tests.data.redial_files import dialogue, labels

NAMES = [
    *("Blade Runner (1982)", "Jurassic Park (1993)", "Pulp Fiction (1994)"),
    *("Forrest Gump (1994)", "Ghostbusters (1984)", "It (2017)"),
]
FILMS = {str(id): name for id, name in enumerate(NAMES, start=1)}
MOODS = ("frustrated", "disappointed", "indifferent", "pleased", "delighted")
SENTIMENTS = {"superb": "positive", "dreadful": "negative", "served": "neutral"}
COUNT = 16


def write_sets(root):
    for name, write in (
        ("redial", write_redial),
        ("labels/iard", write_iard),
        ("labels/mams", write_mams),
        ("labels/begin", write_begin),
        ("labels/ab-redial", write_ab_redial),
    ):
        (root / name).mkdir(parents=True)
        write(root / name)
    return root


def write_redial(folder):
    form = {"1": labels(1), "2": labels(0), "3": labels(1, seen=0), "4": labels(1), "6": labels(1)}
    said = ("I loved @1", "I hated @2", "I am keen but never saw @3", "I loved @4", "I loved @6")
    for file, ids in (("train", [0]), ("test", range(1, COUNT))):
        lines = []
        for id in ids:
            messages = [pair for text in said for pair in ((8, f"Go on, {id}."), (100 + id, text))]
            record = dialogue(id, messages, form, FILMS) | {"initiatorWorkerId": 100 + id}
            # A bare "It" is beyond the linker, so it stays out of the planted interviews.
            record["initiatorQuestions"] = {key: form[key] for key in "1234"}
            lines.append(json.dumps(record))
        (folder / f"{file}_data.jsonl").write_text("\n".join(lines), encoding="utf-8")


def iard(*said):
    """Pairs of a text and its intents, the recommender's first."""
    info = {
        f"{'SR'[at % 2]}{at}": {
            "utterance_pos": at,
            "role": ("seeker", "recommender")[at % 2],
            "utterance_text": text,
            "sub-intent/action": intents.split(),
        }
        for at, (text, intents) in enumerate(said, start=1)
    }
    return {"accepted_recommendation": [], "dialogue_info": info}


def write_iard(folder):
    dialogues = {
        str(id): iard(
            (f"Option {id}: @1 <Blade Runner  (1982)> ?", "REC-S"),
            ("No thanks.", "REJ"),
            ("Then @2 <Jurassic Park (1993)>", "REC-S"),
            ("Yes please.", "ACC"),
            ("Or @3 <x>", "REC-S"),
            ("Is it long?", "INQ"),
        )
        for id in range(COUNT)
    }
    (folder / "iard.json").write_text(json.dumps(dialogues), encoding="utf-8")


def write_mams(folder):
    terms = "".join(
        f'<aspectTerm polarity="{polarity}" term="{term}"/>'
        for polarity, term in zip(
            SENTIMENTS.values(), ("fish soup", "waiters", "wine"), strict=True
        )
    )
    sentences = "".join(
        f"<sentence><text>Day {day}: superb soup, dreadful waiter, served wine.</text>"
        f"<aspectTerms>{terms}</aspectTerms></sentence>"
        for day in range(COUNT)
    )
    (folder / "val.xml").write_text(f"<sentences>{sentences}</sentences>", encoding="utf-8")


def write_begin(folder):
    rows = ["model_name\tdata_source\tknowledge\tmessage\tresponse\tbegin_label"] + [
        f"t5\twow\tthe tower has {floors} floors\thow tall?\t{response}\t{label}"
        for floors in range(COUNT)
        for response, label in (
            (f"{floors} floors", "Fully attributable"),
            ("my aunt built it", "Not fully attributable"),
            ("how nice", "Generic"),
        )
    ]
    (folder / "begin_dev_wow.tsv").write_text("\n".join(rows), encoding="utf-8")


def write_ab_redial(folder, rows=None):
    rows = rows or [
        [id, f"SYSTEM\tHello {id}", f"USER\tI am {MOODS[id % 5]}", "", id % 5 + 1]
        for id in range(COUNT)
    ]
    header = ["ConvId", "utterance0", "utterance1", "utterance2", "dialogue-overall"]
    with (folder / "annotated_dialogues.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, *rows])


def answering(answer):
    """A script that gives `answer(question, subject, the turns' texts)` to each question."""

    def script(request):
        asked = request.messages[-1]["content"]
        turns = [json.loads(text) for text in re.findall(r'^\d+ \w+: (".*")$', asked, re.M)]
        subjects = dict(re.findall(r'^(\w+_\d+): "(.*)"$', asked, re.M))
        keys = request.schema["properties"]
        return json.dumps({k: answer(k.rpartition("_")[0], subjects.get(k), turns) for k in keys})

    return script


def _stance(text):
    for wordings in ANSWERS.values():
        for stance, forms in wordings.items():
            if any(re.fullmatch(re.escape(form).replace(r"\{\}", ".+"), text) for form in forms):
                return stance
    return "liked" if "loved" in text else "disliked" if "hated" in text else "unseen"


@answering
def oracle(question, subject, turns):
    title = (subject or "").partition(" (")[0].lower()
    at = next(at for at, text in enumerate(turns) if title in text.lower())
    match question:
        case "rating":
            return "hated" if "hated" in turns[at] else "loved"
        case "stance":
            return {"quote": "", "label": _stance(turns[int(subject.rpartition(" ")[2])])}
        case "reaction":
            reply = turns[at + 1]
            label = {"Yes": "accepted", "No": "rejected", "Is": "neutral"}[reply.split()[0]]
            return {"quote": reply, "label": label}
        case "unlisted" if turns[-1] == "i loved it":
            return [{"quote": "", "name": "it", "label": "loved"}]
        case "aspect":
            found = re.findall(rf"({'|'.join(SENTIMENTS)}) (\w+)", turns[0])
            return [{"quote": n, "name": n, "label": SENTIMENTS[word]} for word, n in found]
        case "satisfaction":
            return turns[-1].split()[-1]
        case "fabrication" if "aunt" in turns[-1]:
            return [{"quote": "my aunt", "label": "medium"}]
    return []


@answering
def constant(question, subject, turns):
    return {
        "rating": "liked",
        "stance": {"quote": "", "label": "liked"},
        "reaction": {"quote": "", "label": "accepted"},
        "satisfaction": "pleased",
    }.get(question, [])
