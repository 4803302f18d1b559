"""The records of a calibration, the fixed split of cases, and a seeded sample of them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import zip_longest
from typing import Self

from siminter.core.catalog import Catalog
from siminter.core.hashing import seed_from
from siminter.core.history import History, Profile
from siminter.core.records import Record, Turn

SPLITS = ("dev", "test")
STORED = "calibration"  # the name under which a run keeps its Calibration


class Label(Record):
    subject: str = ""  # an item's id, an aspect or a turn's number; empty for the whole case
    value: str


class Case(Record):
    """What a judge reads at once, and the labels that it never sees."""

    group: str  # cases from one dialogue or person are not independent, and share a split
    turns: tuple[Turn, ...]
    labels: tuple[Label, ...]
    profile: Profile | None = None  # this and `history` are the auditor's evidence
    history: History | None = None


class Stances(Record):
    """What a speaker claims of each item, in the order of their turns."""

    claims: tuple[Label, ...]


class Trial(Record):
    """One task as it was set, with all that scoring it needs."""

    credit: str
    cases: tuple[Case, ...]
    names: dict[str, str]  # of the items that the linker found
    units: dict[str, tuple[str, ...]]  # by model, the key of each case's unit

    @classmethod
    def of(
        cls, credit: str, cases: Sequence[Case], catalog: Catalog, units: dict[str, tuple[str, ...]]
    ) -> Self:
        linked = (id for case in cases for turn in case.turns for id in turn.items)
        bare = tuple(case.model_copy(update={"profile": None, "history": None}) for case in cases)
        names = {id: catalog[id].name for id in linked}
        return cls(credit=credit, cases=bare, names=names, units=units)


class Calibration(Record):
    split: str
    sample: int
    trials: dict[str, Trial]


def split_of(group: str) -> str:
    """The same half whatever the seed, so that nothing tuned on `dev` has seen `test`."""
    return SPLITS[seed_from("calibration", group) % 2]


def draw(cases: Iterable[Case], count: int, seed: int, balanced: bool) -> list[Case]:
    """A sample that is a prefix of any larger one.

    A balanced one takes from each class in turn, and a case counts for its rarest label.
    """
    ordered = sorted(cases, key=lambda case: seed_from(seed, [turn.text for turn in case.turns]))
    if not balanced:
        return ordered[:count]
    sizes = Counter(label.value for case in ordered for label in case.labels)
    classes = defaultdict(list)
    for case in ordered:
        classes[min((sizes[label.value], label.value) for label in case.labels)].append(case)
    rounds = zip_longest(*(classes[name] for name in sorted(classes)))
    return [case for cases in rounds for case in cases if case][:count]
