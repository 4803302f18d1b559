"""What `siminter calibrate` can score: which role reads which cases, and where they lie."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

from siminter.core.catalog import Catalog
from siminter.core.domain import Domain
from siminter.core.errors import InputError
from siminter.core.interview import Audit
from siminter.core.records import Record
from siminter.core.verdicts import Acceptance, Aspects, Mentions, Satisfaction
from siminter.data import restaurants
from siminter.data.dataset import Dataset
from siminter.data.domains import DomainOptions
from siminter.data.files import File, Folder
from siminter.data.labels import published, redial
from siminter.data.labels.cases import Case, Stances, draw, split_of
from siminter.data.labels.planted import planted
from siminter.data.profile import ProfileOptions
from siminter.data.redial import CREDIT, read_redial

# By the name of each set's folder.
FILES = {
    "redial": "test_data.jsonl",
    "iard": "*.json",
    "mams": "*.xml",
    "begin": "*.tsv",
    "ab-redial": "annotated_dialogues.*",
}
CREDITS = {
    "redial": CREDIT,
    "iard": "IARD (Cai and Chen, UMAP 2020; for research only)",
    "mams": "MAMS (Jiang et al., EMNLP 2019; Apache-2.0)",
    "begin": "BEGIN (Dziri et al., TACL 2022; CC BY 4.0)",
    "ab-redial": "AB-ReDial (Siro et al., TOIS 2023; MIT)",
}
VERDICTS: dict[str, type[Record]] = {
    "mentions": Mentions,
    "stance": Stances,
    "acceptance": Acceptance,
    "aspects": Aspects,
    "satisfaction": Satisfaction,
    "auditor": Audit,
}


@dataclass(frozen=True)
class Task:
    role: str
    sets: tuple[str, ...]  # its labels' set first, then the one that has its catalog
    read: Callable[["Library"], Iterable[Case]]
    # Balancing leaves a mean of recalls as it is, but would inflate F1 or a correlation.
    balanced: bool = False
    domain: Domain | None = None  # the words for a set that has no catalog

    @property
    def verdict(self) -> type[Record]:
        return VERDICTS[self.role]


class Library:
    """A folder that holds each label set in a folder of its name, directly or one level down."""

    def __init__(self, path: Path, seed: int, profile: ProfileOptions) -> None:
        if not path.is_dir():
            raise InputError(f"{path} is not a folder. Point --labels at the one with the sets.")
        self.path, self.seed, self.profile = path, seed, profile
        self._folders = [folder for depth in ("*/", "*/*/") for folder in sorted(path.glob(depth))]

    def files(self, name: str) -> list[Path]:
        named = (folder for folder in self._folders if folder.name.lower() == name)
        found = [files for folder in named if (files := sorted(folder.glob(FILES[name])))]
        if len(found) > 1:
            first, second = found[0][0].parent, found[1][0].parent
            raise InputError(f"Both {first} and {second} hold this label set. Keep one.")
        return found[0] if found else []

    def lacks(self, task: Task) -> str:
        """The files that a task needs and the folder does not have."""
        missing = (f"{name}/{FILES[name]}" for name in task.sets if not self.files(name))
        return " and no ".join(missing)

    def each(self, name: str, read: Callable[[File], Iterable[Case]]) -> Iterator[Case]:
        return (case for path in self.files(name) for case in read(File(path)))

    @cached_property
    def redial(self) -> Dataset:
        folder = Folder(self.files("redial")[0].parent)
        if not folder.get("train_data.jsonl"):
            raise InputError(f"{folder.path} has no train_data.jsonl. Unpack all of ReDial there.")
        return redial.unaware(read_redial(folder, folder.get("id2info.json")))

    def dataset(self, task: Task) -> Dataset:
        """The catalog and words with which the task's role is set up."""
        name = task.sets[0]
        if task.domain:
            return Dataset(name, CREDITS[name], "", Catalog(()), task.domain, {})
        return self.redial

    def cases(self, task: Task, split: str, sample: int) -> list[Case]:
        """With the titles that the linker finds, as in a sweep, and never the labelled ones."""
        own = {
            (case.turns, case.labels, case.group): case  # a file may be there twice
            for case in task.read(self)
            if split_of(case.group) == split
        }
        link = self.dataset(task).catalog.link

        def linked(case: Case) -> Case:
            turns = (turn.model_copy(update={"items": link(turn.text)}) for turn in case.turns)
            return case.model_copy(update={"turns": tuple(turns)})

        return list(map(linked, draw(own.values(), sample, self.seed, task.balanced)))


TASKS = {
    "mentions": Task("mentions", ("redial",), lambda sets: redial.mentions(sets.redial)),
    "plain_mentions": Task(
        "mentions", ("redial",), lambda sets: redial.plain_mentions(sets.redial)
    ),
    "ratings": Task(
        "mentions", ("redial",), lambda sets: redial.ratings(sets.redial), balanced=True
    ),
    "stance": Task("stance", ("redial",), lambda sets: redial.stances(sets.redial), balanced=True),
    "acceptance": Task(
        "acceptance",
        ("iard", "redial"),
        lambda sets: sets.each("iard", partial(published.read_iard, catalog=sets.redial.catalog)),
        balanced=True,
    ),
    "aspects": Task(
        "aspects",
        ("mams",),
        lambda sets: sets.each("mams", published.read_mams),
        domain=restaurants.DOMAIN.build(),
    ),
    "satisfaction": Task(
        "satisfaction",
        ("ab-redial", "redial"),
        lambda sets: sets.each("ab-redial", published.read_ab_redial),
    ),
    "unsupported": Task(
        "auditor",
        ("begin",),
        lambda sets: sets.each("begin", published.read_begin),
        balanced=True,
        domain=DomainOptions().build(),
    ),
    "auditor": Task(
        "auditor",
        ("redial",),
        lambda sets: planted(sets.redial, sets.seed, sets.profile),
        balanced=True,
    ),
}
