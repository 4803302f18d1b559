"""A ranker at work in a run: cross-fitted, batched, and shared by all of its conversations."""

import math
import time
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property, partial
from typing import NamedTuple

from siminter.agents.role import Seat, Setting, Shared
from siminter.core.errors import UnitError
from siminter.core.hashing import fold_of, seed_from
from siminter.core.history import Item
from siminter.core.progress import counted, log
from siminter.core.records import Turn
from siminter.core.registry import Component, user_traceback
from siminter.crs_adapters.dislikes import DislikeReader, Dislikes
from siminter.crs_adapters.threads import Batcher, in_thread
from siminter.recommenders.base import Ranker, best


class Query(NamedTuple):
    turns: Sequence[Turn]
    size: int
    fold: int | None
    seed: int


class Ranking(NamedTuple):
    items: tuple[Item, ...]  # best first; none has been mentioned or is of a disliked genre
    dislikes: Dislikes
    seconds: float  # this query's share of its batch, without the wait for it


class Ranks(Shared):
    """A subclass that gets its ranker another way overrides `fit` and `start`."""

    def __init__(self, setting: Setting, component: Component[Ranker]) -> None:
        dataset = setting.dataset
        self.setting, self.component = setting, component
        self.identity = [component.identity(), dataset.key, setting.seed]
        self._reader = None
        if setting.options.dislikes:
            self._reader = DislikeReader(dataset.catalog, dataset.domain)
        self._rankers: dict[int | None, Ranker] = {}
        self._batcher = Batcher(self.answer)

    def fit(self, fold: int | None) -> Ranker:
        """A ranker that has seen no user of the fold. It blocks."""
        dataset = self.setting.dataset
        without = {user for user, own in self._folds.items() if own == fold}
        return self.component.cls(self.component.options, dataset.catalog).fit(dataset, without)

    @cached_property
    def _folds(self) -> dict[str, int]:
        return {user: fold_of(self.setting.seed, user) for user in self.setting.dataset.histories}

    def ranker(self, fold: int | None) -> Ranker:
        if fold not in self._rankers:
            self._rankers[fold] = self.fit(fold)
        return self._rankers[fold]

    async def start(self) -> None:
        setting = self.setting
        folds: list[int | None] = [*sorted({fold_of(setting.seed, user) for user in setting.users})]
        log.info(f"Fitting {setting.label}" + (f" on {len(folds)} folds" if folds[1:] else ""))
        for fold in counted(folds or [None], "Folds fitted", len(folds)):
            await in_thread(partial(self.ranker, fold))

    async def close(self) -> None:
        self._batcher.close()

    async def top(self, seat: Seat, turns: Sequence[Turn], count: int) -> Ranking:
        query = Query(turns, count, seat.fold, seed_from(seat.seed, len(turns)))
        try:
            return await self._batcher(query)
        except Exception as error:
            if not self.component.plugin:
                raise
            raise UnitError("plugin", "exception", user_traceback(error)) from error

    def answer(self, queries: Sequence[Query]) -> list[Ranking]:
        """One batch. It blocks."""
        started, reader = time.perf_counter(), self._reader
        dislikes = [reader.read(query.turns) if reader else Dislikes() for query in queries]
        by_fold: dict[int | None, list[int]] = defaultdict(list)
        for number, query in enumerate(queries):
            by_fold[query.fold].append(number)
        chosen: dict[int, tuple[Item, ...]] = {}
        for fold, numbers in by_fold.items():
            ranker = self.ranker(fold)
            scores = ranker.score([_without(queries[n].turns, dislikes[n].items) for n in numbers])
            for number, row in zip(numbers, scores, strict=True):
                query = queries[number]
                if reader and dislikes[number].genres:
                    row = row.copy()
                    for genre in dislikes[number].genres:
                        row[reader.columns[genre]] = -math.inf
                columns = best(row, query.size, ranker.positions(query.turns), query.seed)
                chosen[number] = tuple(
                    ranker.catalog.items[c] for c in columns if row[c] > -math.inf
                )
        seconds = (time.perf_counter() - started) / len(queries)
        return [Ranking(chosen[n], dislikes[n], seconds) for n in range(len(queries))]


def _without(turns: Sequence[Turn], disliked: frozenset[str]) -> list[Turn]:
    """A ranker looks for more of what is mentioned, so it is not shown what was disliked."""
    return [
        turn
        if disliked.isdisjoint(turn.items)
        else turn.model_copy(update={"items": tuple(i for i in turn.items if i not in disliked)})
        for turn in turns
    ]
