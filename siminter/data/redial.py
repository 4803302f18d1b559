"""ReDial (Li et al., NeurIPS 2018): people recommending films to each other."""

import html
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache, partial
from typing import Any, Literal, NamedTuple
from urllib.parse import unquote

from msgspec import Struct

from siminter.core.catalog import Catalog
from siminter.core.collector import patient_collector
from siminter.core.domain import Domain
from siminter.core.errors import InputError
from siminter.core.history import Dialogue, History, Item, Rating
from siminter.core.json import Raw, loads
from siminter.core.options import Operational, StudyPath
from siminter.core.records import CRS, USER, Turn
from siminter.core.titles import parse_title
from siminter.data.dataset import Dataset, Dialogues, Histories, Source
from siminter.data.duplicates import merged_catalog
from siminter.data.files import File, Folder, content_key, download
from siminter.data.ratings import Ratings
from siminter.data.table import Table

ARCHIVE = (
    "https://github.com/ReDialData/website/raw/data/redial_dataset.zip",
    "b48756681ec6f84e0af36979c5e9baa21ea8d9e7036b8764ea9b787bb0baf69b",
)
FACTS = (
    "https://raw.githubusercontent.com/RUCAIBox/iEvaLM-CRS/"
    "162e2f442fb0799550af587dce0285a2d5ca897f/data/redial/id2info.json",
    "7bdfe9a9c7f1b4d59aa9a5aeba0029071fd5a7232b61c8257212a335ffe424f7",
)
CREDIT = "ReDial (Li et al., NeurIPS 2018; CC BY 4.0)"
FACTS_CREDIT = ", with film facts from iEvaLM (Wang et al., EMNLP 2023; MIT)"

Split = Literal["train", "test"]
Labels = tuple[bool | None, bool | None, bool]  # liked, seen, suggested

MENTION = re.compile(r"@(\d+)")
_ANSWERS: dict[float, bool | None] = {0: False, 1: True, 2: None}  # 2 is "did not say"


class ReDial(Source):
    class Options(Source.Options):
        path: Operational[StudyPath | None] = None
        """ReDial's folder or zip. Without one, it is downloaded."""
        facts: Operational[StudyPath | None] = None
        """iEvaLM's id2info.json, with genres and people, if it is not among ReDial's files."""

    def load(self) -> Dataset:
        folder = Folder(self.options.path or download(*ARCHIVE))
        facts = self.options.facts or (None if self.options.path else download(*FACTS))
        return read_redial(folder, File(facts) if facts else folder.get("id2info.json"))


class _Message(Struct, rename="camel"):
    sender_worker_id: int | str
    text: str


class _Answers(Struct):
    liked: float
    seen: float
    suggested: float


class _Line(Struct, rename="camel"):
    """The fields that are used. An empty form or list of mentions is saved as []."""

    conversation_id: int | str
    initiator_worker_id: int | str
    respondent_worker_id: int | str
    messages: list[_Message]
    initiator_questions: dict[str, _Answers] | tuple[()] | None
    movie_mentions: dict[str, str | None] | tuple[()] | None


class _Raw(NamedTuple):
    """A checked dialogue. Writing out its turns is most of the work, and waits until needed."""

    id: str
    seeker: str
    recommender: str
    split: Split
    messages: list[tuple[bool, str]]  # whether the seeker wrote it, and its text
    form: dict[str, Labels]
    titles: dict[str, str | None]


@patient_collector(0)
def read_redial(folder: Folder, facts: File | None) -> Dataset:
    files: dict[Split, File | None] = {
        "train": folder["train_data.jsonl"],
        "test": folder.get("test_data.jsonl"),
    }
    films = folder.get("movies_with_mentions.csv")
    raws = _read_dialogues(files)
    catalog = _read_catalog(raws, films, facts)
    positions: dict[str, list[int]] = defaultdict(list)
    for position, raw in enumerate(raws):
        positions[raw.seeker].append(position)
    rated = {
        user: _ratings((raws[at].form for at in own), catalog) for user, own in positions.items()
    }
    dialogues = Dialogues(len(raws), partial(_dialogue, raws, catalog))
    build = partial(_history, rated, dict(positions), dialogues)
    return Dataset(
        name="ReDial",
        credit=CREDIT + (FACTS_CREDIT if facts else ""),
        key=content_key([*files.values(), films, facts]),
        catalog=catalog,
        domain=Domain(),
        histories=Histories(Ratings.of(rated, catalog), build),
        dialogues=dialogues,
    )


def _read_dialogues(files: dict[Split, File | None]) -> list[_Raw]:
    """In the order of their ids, which is the order in which they took place."""
    raws: dict[int, _Raw] = {}
    for split, file in files.items():
        for line, record in file.json_lines(Raw) if file else ():
            try:
                raw = _raw(loads(record, _Line), split)
                known = raws.setdefault(int(raw.id), raw)
            except (KeyError, ValueError) as error:
                raise InputError(
                    f"{file}, line {line}: not a ReDial dialogue ({error!r}). Compare it with a "
                    "line of the published file."
                ) from None
            if known is not raw:
                raise InputError(
                    f"{file}, line {line}: dialogue {raw.id} is there twice. Keep one."
                )
    if not raws:
        raise InputError(f"{files['train']} holds no dialogue. Get a fresh copy.")
    return [raws[id] for id in sorted(raws)]


def _raw(line: _Line, split: Split) -> _Raw:
    seeker, recommender = line.initiator_worker_id, line.respondent_worker_id
    is_seeker = {recommender: False, seeker: True}
    form, titles = line.initiator_questions or {}, line.movie_mentions or {}
    return _Raw(
        str(line.conversation_id),
        str(seeker),
        str(recommender),
        split,
        [(is_seeker[m.sender_worker_id], m.text.strip()) for m in line.messages],
        {
            id: (_ANSWERS[said.liked], _ANSWERS[said.seen], bool(_ANSWERS[said.suggested]))
            for id, said in form.items()
        },
        {id: title and title.strip() for id, title in titles.items()},
    )


def _read_catalog(raws: list[_Raw], films: File | None, facts: File | None) -> Catalog:
    rows = Table(films, ["movieId", "movieName"]) if films else ()
    names = {row.required("movieId"): row.required("movieName") for row in rows}
    for raw in raws:
        for id, title in raw.titles.items():
            if title:
                names.setdefault(id, title)
    mentions = Counter(id for raw in raws for id in raw.titles)
    known = facts.json() if facts else {}
    try:
        items = [_item(id, name, mentions[id], known.get(id, {})) for id, name in names.items()]
    except (ValueError, TypeError, AttributeError):
        raise InputError(
            f"{facts} should map each film's id to its genre, director, star and writer lists, "
            "as iEvaLM's id2info.json does."
        ) from None
    return merged_catalog(items)


def _item(id: str, name: str, mentions: int, facts: dict[str, Any]) -> Item:
    title, year = parse_title(unquote(html.unescape(name)))  # "Why Him%3F"
    return Item(
        id=id,
        title=title,
        year=year,
        genres=facts.get("genre", ()),
        facts={fact: facts[fact] for fact in ("director", "star", "writer") if facts.get(fact)},
        description=facts.get("plot", ""),
        popularity=mentions,
        imdb=facts.get("imdb_id") or None,
    )


def _ratings(forms: Iterable[dict[str, Labels]], catalog: Catalog) -> tuple[Rating, ...]:
    """One rating a film, oldest first. The latest answer wins, but silence erases no answer."""
    merged: dict[str, Labels] = {}
    for form in forms:
        for id, (liked, seen, suggested) in form.items():
            if (id := catalog.aliases.get(id, id)) in merged:
                was_liked, was_seen, was_suggested = merged.pop(id)
                liked = was_liked if liked is None else liked
                seen = was_seen if seen is None else seen
                suggested |= was_suggested
            merged[id] = liked, seen, suggested
    return tuple(_rating(id, labels) for id, labels in merged.items() if id in catalog.index)


@cache
def _rating(item: str, labels: Labels) -> Rating:
    return Rating(item=item, liked=labels[0], seen=labels[1], suggested=labels[2])


def _dialogue(raws: list[_Raw], catalog: Catalog, position: int) -> Dialogue:
    raw = raws[position]
    merged: list[tuple[bool, str]] = []
    for by_seeker, text in raw.messages:
        if text and merged and merged[-1][0] == by_seeker:
            merged[-1] = by_seeker, f"{merged[-1][1]} {text}"
        elif text:
            merged.append((by_seeker, text))
    return Dialogue(
        id=raw.id,
        seeker=raw.seeker,
        recommender=raw.recommender,
        turns=tuple(_turn(USER if seeker else CRS, text, catalog) for seeker, text in merged),
        ratings=_ratings([raw.form], catalog),
        split=raw.split,
    )


def _turn(speaker: str, text: str, catalog: Catalog) -> Turn:
    parts = MENTION.split(html.unescape(text))
    items = {}
    for at in range(1, len(parts), 2):
        if parts[at] in catalog:
            item = catalog[parts[at]]
            parts[at] = items[item.id] = item.name
        else:
            parts[at] = f"@{parts[at]}"
    return Turn(speaker=speaker, text=" ".join("".join(parts).split()), items=tuple(items))


def _history(
    rated: dict[str, tuple[Rating, ...]],
    positions: dict[str, list[int]],
    dialogues: Dialogues,
    user: str,
) -> History:
    own = tuple(dialogues[position] for position in positions[user])
    return History(user=user, ratings=rated[user], dialogues=own)
