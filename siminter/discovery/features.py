"""How alike two items are, from their attributes alone."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from siminter.core.errors import InputError
from siminter.core.history import Item
from siminter.core.studyfile import suggest

FEW_VALUES = 30  # a fact with more, such as a director, is a name and not a category
MAX_KINDS = 8_000  # the table of similarities then takes 256 MB


class Features:
    """Items with the same attribute values are one kind, so tables are by kind and stay small."""

    def __init__(self, items: Sequence[Item], attributes: Sequence[str] | None = None) -> None:
        described = [_attributes(item) for item in items]
        values: dict[str, set[str]] = defaultdict(set)
        for entry in described:
            for name, some in entry.items():
                values[name].update(some)
        if attributes is None:
            few = [name for name, some in values.items() if len(some) <= FEW_VALUES]
            attributes = sorted({"genres", *few} - {"decade"})
        for name in attributes:
            if name not in values:
                raise InputError(f"attributes: the items have no '{name}'. {suggest(name, values)}")
        tagged = [
            tuple(sorted({(name, value) for name in attributes for value in entry.get(name, ())}))
            for entry in described
        ]
        kinds = {tags: kind for kind, tags in enumerate(dict.fromkeys(tagged))}
        if len(kinds) > MAX_KINDS:
            raise InputError(
                f"attributes: {', '.join(attributes)} combine in {len(kinds):,} ways, and the "
                f"limit is {MAX_KINDS:,}. Name fewer attributes."
            )
        self.tags = tuple(kinds)  # the (attribute, value) pairs of each kind
        self.kind = np.array([kinds[tags] for tags in tagged], np.intp)  # of each item

    @cached_property
    def similarity(self) -> NDArray[np.float32]:
        """The cosine between two kinds' sets of attribute values. An empty set is like none."""
        columns: dict[tuple[str, str], int] = {}
        places = [columns.setdefault(tag, len(columns)) for tags in self.tags for tag in tags]
        sizes = np.array([len(tags) for tags in self.tags])
        vectors = sparse.csr_array(
            (np.repeat(sizes, sizes).astype(np.float32) ** -0.5, places, [0, *sizes.cumsum()]),
            shape=(len(sizes), max(len(columns), 1)),
        )
        table: NDArray[np.float32] = (vectors @ vectors.T).toarray()
        table.flags.writeable = False
        return table


def _attributes(item: Item) -> dict[str, tuple[str, ...]]:
    decade = {"decade": (str(item.year // 10),)} if item.year else {}
    return {**decade, **item.facts, "genres": item.genres}
