"""KBRD and UniCRS in conversation, from a checkpoint that `siminter train` wrote."""

import shlex
import threading
import time
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, cast

from siminter.agents.role import Setting
from siminter.core.errors import InputError
from siminter.core.hashing import file_digest
from siminter.core.options import Operational
from siminter.core.progress import log
from siminter.core.records import Reply, Turn
from siminter.core.registry import Component, component
from siminter.core.studyfile import StudyFile
from siminter.crs_adapters.ranked import Ranked, RankedOptions
from siminter.crs_adapters.ranking import Query, Ranking, Ranks
from siminter.crs_adapters.threads import Batcher, in_thread
from siminter.recommenders.base import Ranker
from siminter.recommenders.checkpoint import Checkpoint, fingerprint

if TYPE_CHECKING:  # they need torch, which the registry asks for by name
    from siminter.recommenders import unicrs
    from siminter.recommenders.neural import Neural


class TrainedOptions(RankedOptions):
    checkpoint: Operational[Path]
    """The folder that `siminter train` writes. Its weights, not its path, identify results."""
    dislikes: bool = False
    """Whether to add our rules about dislikes, which the published models do not have."""

    def checkpoint_of(self, study: StudyFile) -> Checkpoint:
        return Checkpoint(study.folder / self.checkpoint.expanduser())


def train_command(study: StudyFile, label: str, *flags: str) -> str:
    overrides = [part for override in study.overrides for part in ("--set", override)]
    return shlex.join(["siminter", "train", *flags, study.name, "--crs", label, *overrides])


class Loaded(Ranks):
    """One checkpoint serves every fold, so it must have seen none of the study's users."""

    def __init__(self, setting: Setting, cls: type["Trained"]) -> None:
        self.setting = setting
        self.checkpoint = setting.options.checkpoint_of(setting.study)
        if (card := self.checkpoint.card()) is None:
            started = self.checkpoint.progress.exists()
            raise self._unfit("is not finished" if started else "is not trained yet", replace=False)
        self.card, recipe = card, card.recipe
        if recipe.ranker != cls.ranker:
            raise self._unfit(f"holds {recipe.ranker}, not {cls.ranker}")
        if recipe.data != fingerprint(setting.dataset):
            raise self._unfit("was trained on other data than this study's")
        if seen := set(recipe.users).intersection(setting.users):
            raise self._unfit(
                f"was trained on {len(seen)} of the study's {len(setting.users)} users, as seekers "
                "or as recommenders, which would flatter it"
            )
        found = cls.component(setting.study, setting.label, setting.options.ranker)
        if found.cls.version != recipe.version:
            raise self._unfit("was trained by another version of SimInter")
        now = found.options.model_dump(mode="json")
        if changed := [name for name, value in now.items() if value != recipe.settings.get(name)]:
            raise self._unfit(f"was trained with other settings ({', '.join(changed)})")
        super().__init__(setting, found)
        self.identity = [found.identity(), card.weights]

    def _unfit(self, problem: str, replace: bool = True) -> InputError:
        study, label = self.setting.study, self.setting.label
        flags = ["--holdout"] * bool(self.setting.users) + ["--replace"] * replace
        fix = "To keep it, set another `checkpoint`. To replace it, run" if replace else "Run"
        return study.error(
            f"crs.{label}",
            f"the checkpoint {self.checkpoint.folder} {problem}. {fix}:\n"
            f"  {train_command(study, label, *flags)}",
        )

    def ranker(self, fold: int | None) -> Ranker:
        return super().ranker(None)

    def fit(self, fold: int | None) -> Ranker:
        weights = self.checkpoint.weights
        if not weights.is_file() or file_digest(weights) != self.card.weights:
            raise self._unfit("has missing or damaged weights")
        found = cast("Component[Neural]", self.component)
        ranker = found.cls(found.options, self.setting.dataset.catalog)
        ranker.load(weights)
        return ranker

    async def start(self) -> None:
        log.info("Loading %s", self.setting.label)
        await in_thread(lambda: self.ranker(None))


class Trained(Ranked):
    Options = TrainedOptions

    @classmethod
    def component(
        cls, study: StudyFile, label: str, settings: dict[str, object]
    ) -> "Component[Neural]":
        spec = {**settings, "type": cls.ranker}
        return component(study, "ranker", Ranker, "", spec, f"crs.{label}.ranker")

    @classmethod
    def setup(cls, setting: Setting) -> Loaded:
        return Loaded(setting, cls)


class KBRD(Trained):
    """KBRD's recommender, with the same templated replies as the quick rankers."""

    ranker = "kbrd"


class Speaking(Loaded):
    """It also writes replies, in batches of their own."""

    def __init__(self, setting: Setting, cls: type[Trained]) -> None:
        super().__init__(setting, cls)
        self.write = Batcher(self._write)
        self._busy = threading.Lock()  # both jobs use one tokenizer and one cache of states

    def answer(self, queries: Sequence[Query]) -> list[Ranking]:
        with self._busy:
            return super().answer(queries)

    def _write(self, requests: Sequence[tuple[Sequence[Turn], int]]) -> list[tuple[str, float]]:
        with self._busy:
            started, ranker = time.perf_counter(), cast("unicrs.UniCRS", self.ranker(None))
            templates = ranker.templates(requests)
            seconds = (time.perf_counter() - started) / len(requests)
        return [(template, seconds) for template in templates]

    async def close(self) -> None:
        self.write.close()
        await super().close()


class UniCRS(Trained):
    """The language model writes a reply with a slot, and the recommendation fills it."""

    ranker = "unicrs"
    shared: Speaking

    @classmethod
    def setup(cls, setting: Setting) -> Speaking:
        return Speaking(setting, cls)

    async def respond(self, turns: Sequence[Turn]) -> Reply:
        from siminter.recommenders.unicrs import SLOT

        reply = await super().respond(turns)
        if not reply.items:
            return reply
        with self.waiting():
            template, seconds = await self.shared.write((turns, self.random.getrandbits(32)))
        text = template.replace(SLOT, " or ".join(self.catalog[item].name for item in reply.items))
        return Reply(text=text, items=reply.items, seconds=seconds + (reply.seconds or 0))
