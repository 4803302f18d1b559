"""A user's own tables of ratings, items and, if there are any, dialogues, in any domain."""

import re
from collections import defaultdict
from dataclasses import replace
from functools import partial
from itertools import groupby
from typing import Self

from pydantic import field_validator, model_validator

from siminter.core.errors import InputError
from siminter.core.history import Dialogue, History, Item
from siminter.core.options import Operational, Options, StudyPath
from siminter.core.records import CRS, USER, Turn
from siminter.core.titles import parse_title
from siminter.data.dataset import Dataset, Dialogues, Histories, Source
from siminter.data.domains import DomainOptions
from siminter.data.files import File, content_key
from siminter.data.grades import Columns, Scale, item_rows, read_grades
from siminter.data.table import Row, Table, column_key

SPEAKERS = {USER: USER, "seeker": USER, CRS: CRS, "recommender": CRS, "assistant": CRS}
# What else an optional column is called. To overlook one would change the profiles in silence.
ALSO_CALLED = {
    "time": ("timestamp", "date", "datetime", "rated at", "created at"),
    "year": ("release year",),
    "genres": ("genre", "category", "categories"),
}


class ColumnOptions(Options):
    """What the tables call their columns. One that the study names must be there."""

    user: str = "user"
    item: str = "item"
    rating: str = "rating"
    time: str | None = "time"
    """Null takes the order of the rows as the order in time."""
    id: str | None = None
    """The id in the table of items, if it is not named as in the ratings."""
    title: str = "title"
    year: str | None = "year"
    genres: str | None = "genres"
    description: str = "description"
    facts: tuple[str, ...] = ()
    """Further columns of the table of items, such as author."""
    dialogue: str = "dialogue"
    speaker: str = "speaker"
    text: str = "text"

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        if len({self.user, self.item, self.rating, self.time}) < 4:
            raise ValueError("user, item, rating and time should be four different columns")
        return self

    def named(self, *optional: str) -> list[str]:
        names = (getattr(self, name) for name in optional if name in self.model_fields_set)
        return list(filter(None, names))

    def found_in(self, table: Table, *optional: str) -> Self:
        """With each optional column that the study does not name under the name that it has."""
        taken = set(map(column_key, (self.user, self.item, self.rating, self.title, *self.facts)))
        names = {}
        for name in set(optional) - self.model_fields_set:
            usual = set(map(column_key, (name, *ALSO_CALLED[name]))) - taken
            found = [column for column in table.header if column_key(column) in usual]
            if found[1:]:
                raise InputError(
                    f"{table.file}: the {name} may be in {' or '.join(map(repr, found))}. "
                    f"Name one in data.columns.{name}."
                )
            names[name] = found[0] if found else None
        return self.model_copy(update=names)


class Tables(Source):
    class Options(Source.Options):
        ratings: Operational[StudyPath]
        items: Operational[StudyPath]
        dialogues: Operational[StudyPath | None] = None
        scale: tuple[float, float]
        """The lowest and the highest rating that a user could give."""
        liked: float | None = None
        """This rating and above is a like. The default is 75% of the way up the scale."""
        disliked: float | None = None
        """This rating and below is a dislike. The default is 45% of the way up."""
        columns: ColumnOptions = ColumnOptions()
        domain: DomainOptions = DomainOptions()
        encoding: Operational[str | None] = None
        """That of all the text files, such as cp1252, if it is not UTF-8 or UTF-16."""
        name: Operational[str] = "Own tables"
        credit: Operational[str] = "The study's own tables"

        @field_validator("encoding")
        @classmethod
        def _known(cls, encoding: str | None) -> str | None:
            try:
                "".encode(encoding or "utf-8")
            except LookupError:
                raise ValueError("is not an encoding. Excel's on Windows is cp1252") from None
            return encoding

        @model_validator(mode="after")
        def _ordered(self) -> Self:
            low, high, liked, disliked = self.grades()
            if not low <= disliked < liked <= high:
                raise ValueError(
                    f"the scale's lowest ({low:g}), disliked ({disliked:g}), liked ({liked:g}) "
                    f"and the scale's highest ({high:g}) should be in rising order"
                )
            return self

        def grades(self) -> Scale:
            low, high = self.scale
            liked = low + 0.75 * (high - low) if self.liked is None else self.liked
            disliked = low + 0.45 * (high - low) if self.disliked is None else self.disliked
            return Scale(low, high, liked, disliked)

    options: Options

    def load(self) -> Dataset:
        options, names = self.options, self.options.columns
        read = partial(Table, encoding=options.encoding)
        ratings = read(
            options.ratings, [names.user, names.item, names.rating, *names.named("time")]
        )
        id = names.id or names.item
        stated = names.named("year", "genres", "description")
        listed = read(options.items, [id, names.title, *stated, *names.facts])
        names = names.found_in(ratings, "time").found_in(listed, "year", "genres")
        items = [_item(id, row, names) for id, row in item_rows(listed, id)]
        spoken = File(options.dialogues) if options.dialogues else None
        settings = options.identity() | {"columns": names.identity()}
        key = content_key([ratings.file, listed.file, spoken], settings, options.encoding)
        columns = Columns(names.user, names.item, names.rating, names.time)
        catalog, histories = read_grades(ratings, columns, options.grades(), items, key)
        data = Dataset(
            options.name, options.credit, key, catalog, options.domain.build(), histories
        )
        if not spoken:
            return data
        talk = _Talk(
            data, read(spoken, [names.dialogue, names.user, names.speaker, names.text]), names
        )
        return replace(
            data, histories=Histories(data.ratings, talk.history), dialogues=talk.dialogues
        )


def _item(id: str, row: Row, names: ColumnOptions) -> Item:
    title, year = parse_title(row.required(names.title))
    if names.year and row.text(names.year):
        year = int(row.number(names.year))
        if year != row.number(names.year):
            raise row.error(f"{names.year} is {row.text(names.year)}. Write it like 1999.")
    return Item(
        id=id,
        title=title,
        year=year,
        genres=_values(row.text(names.genres).lower(), "[|;,]") if names.genres else (),
        facts={f.lower(): found for f in names.facts if (found := _values(row.text(f), "[|;]"))},
        description=row.text(names.description),
    )


def _values(cell: str, separators: str) -> tuple[str, ...]:
    return tuple({value.strip(): None for value in re.split(separators, cell) if value.strip()})


class _Talk:
    """A table with a message to a row, joined to the ratings."""

    def __init__(self, rated: Dataset, table: Table, names: ColumnOptions) -> None:
        self.rated = rated
        messages: dict[tuple[str, str], list[tuple[str, str]]] = defaultdict(list)
        for row in table:
            user, speaker = row.required(names.user), row.required(names.speaker)
            if user not in rated.histories:
                raise row.error(f"{names.user} {user!r} has no ratings. Ids must match exactly.")
            if speaker.lower() not in SPEAKERS:
                raise row.error(f"{names.speaker} is {speaker!r}. Write user or recommender.")
            if text := " ".join(row.text(names.text).split()):
                messages[user, row.required(names.dialogue)].append(
                    (SPEAKERS[speaker.lower()], text)
                )
        if not messages:
            raise InputError(
                f"{table.file} has no messages. Check it, or leave out data.dialogues."
            )
        self.messages = list(messages.items())
        self.positions: dict[str, list[int]] = defaultdict(list)
        for position, (user, _) in enumerate(messages):
            self.positions[user].append(position)
        self.dialogues = Dialogues(len(messages), self._dialogue)

    def history(self, user: str) -> History:
        own = tuple(self.dialogues[position] for position in self.positions.get(user, ()))
        return self.rated.histories[user].model_copy(update={"dialogues": own})

    def _dialogue(self, position: int) -> Dialogue:
        (user, id), messages = self.messages[position]
        turns = []
        for speaker, run in groupby(messages, key=lambda message: message[0]):
            text = " ".join(text for _, text in run)
            turns.append(Turn(speaker=speaker, text=text, items=self.rated.catalog.link(text)))
        introduced = {item: turn.speaker for turn in reversed(turns) for item in turn.items}
        form = tuple(
            rating.model_copy(update={"suggested": introduced[rating.item] == CRS})
            for rating in self.rated.histories[user].ratings
            if rating.item in introduced
        )
        return Dialogue(
            id=f"{user}/{id}", seeker=user, recommender="", turns=tuple(turns), ratings=form
        )
