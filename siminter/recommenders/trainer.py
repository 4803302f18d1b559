"""The training loop of the neural rankers: validation, early stopping and resuming."""

import math
import random
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import torch
from pydantic import BaseModel, Field, NonNegativeFloat, PositiveFloat, PositiveInt
from rich.console import Console
from rich.progress import Progress
from safetensors import safe_open
from safetensors.torch import save
from torch import Tensor, nn

from siminter.core.errors import InputError
from siminter.core.hashing import seed_from
from siminter.core.options import Options
from siminter.core.progress import log

SAVE_EVERY = 60  # seconds
_POOL = 16  # batches whose examples are sorted by length together


class Schedule(Options):
    epochs: PositiveInt = 5
    batch_size: PositiveInt = 64
    learning_rate: PositiveFloat = 5e-4
    weight_decay: NonNegativeFloat = 0.01
    decay: bool = True
    """Whether the learning rate warms up and then falls to zero."""
    patience: PositiveInt = 3
    """Stop after this many epochs with no better validation figure."""
    share: Annotated[float, Field(gt=0, le=1)] = 1
    """The share of the examples, drawn anew each time, that makes an epoch."""


@dataclass(frozen=True)
class Stage:
    name: str
    schedule: Schedule
    module: nn.Module  # the part that this stage trains
    examples: Sequence[Any]
    loss: Callable[[Sequence[Any]], Tensor]
    validate: Callable[[], tuple[float, dict[str, float]]]  # what to maximise, and what to show
    length: Callable[[Any], int] = lambda _: 0  # like lengths are batched together, to pad less


class Position(BaseModel):
    """How far training has come."""

    recipe: str
    stage: int = 0
    epoch: int = 0
    step: int = 0
    best: float | None = None
    stale: int = 0  # epochs since the best
    validation: dict[str, dict[str, float]] = {}  # by stage, at its best epoch


class Trainer:
    """Every step is seeded by its place, so a resumed run ends as an unbroken one would."""

    def __init__(self, network: nn.Module, seed: int, file: Path | None, recipe: str = "") -> None:
        self.network, self.seed, self.file = network, seed, file
        self.at = Position(recipe=recipe)
        self._best: dict[str, Tensor] = {}
        self._moments: dict[int, dict[str, Tensor]] = {}
        self._saved = time.monotonic()
        if file and file.exists():
            self._resume(file)

    def run(self, stages: Sequence[Callable[[], Stage]]) -> dict[str, dict[str, float]]:
        """Each stage is made when its turn comes, and leaves its best epoch's weights."""
        for make in stages[self.at.stage :]:
            self._train(make())
            at = self.at
            self.at = Position(recipe=at.recipe, stage=at.stage + 1, validation=at.validation)
            self._best, self._moments = {}, {}
            self._save()
        return self.at.validation

    def _train(self, stage: Stage) -> None:
        at, schedule = self.at, stage.schedule
        optimiser = torch.optim.AdamW(
            stage.module.parameters(), weight_decay=schedule.weight_decay, fused=True
        )
        optimiser.load_state_dict(optimiser.state_dict() | {"state": self._moments})
        while at.epoch < schedule.epochs and at.stale < schedule.patience:
            title = f"{stage.name}, epoch {at.epoch + 1} of at most {schedule.epochs}"
            batches = self._batches(stage)
            console = Console(stderr=True)
            with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
                for batch in bar.track(batches[at.step :], description=title):
                    self._step(stage, optimiser, batch, len(batches))
            self.network.eval()
            with torch.no_grad():
                figure, shown = stage.validate()
            log.info("%s: validation %s", title, describe(shown))
            at.epoch, at.step, at.stale = at.epoch + 1, 0, at.stale + 1
            if at.best is None or figure > at.best:
                at.best, at.stale, at.validation[stage.name] = figure, 0, shown
                self._best = {k: v.clone() for k, v in stage.module.state_dict().items()}
        stage.module.load_state_dict(self._best)

    def _step(self, stage: Stage, optimiser: torch.optim.AdamW, batch: Any, steps: int) -> None:
        at, schedule = self.at, stage.schedule
        done = (at.epoch * steps + at.step + 0.5) / (schedule.epochs * steps)
        factor = min(done / 0.05, (1 - done) / 0.95) if schedule.decay else 1
        optimiser.param_groups[0]["lr"] = schedule.learning_rate * factor
        torch.manual_seed(seed_from(self.seed, at.stage, at.epoch, at.step))
        stage.module.train()
        optimiser.zero_grad()
        stage.loss(batch).backward()  # type: ignore[no-untyped-call]
        if not nn.utils.clip_grad_norm_(stage.module.parameters(), 1.0).isfinite():
            raise InputError(f"The {stage.name} stage diverged. Lower its learning_rate.")
        optimiser.step()
        at.step += 1
        if time.monotonic() - self._saved >= SAVE_EVERY:
            self._moments = optimiser.state_dict()["state"]
            self._save()

    def _batches(self, stage: Stage) -> list[list[Any]]:
        draw = random.Random(seed_from(self.seed, self.at.stage, self.at.epoch))
        size = stage.schedule.batch_size
        drawn = draw.sample(stage.examples, math.ceil(len(stage.examples) * stage.schedule.share))
        pools = (sorted(pool, key=stage.length) for pool in chunks(drawn, size * _POOL))
        batches = [batch for pool in pools for batch in chunks(pool, size)]
        draw.shuffle(batches)
        return batches

    def _save(self) -> None:
        if self.file is None:
            return
        parts = [("now", self.network.state_dict()), ("best", self._best), *self._moments.items()]
        tensors = {f"{part}/{k}": v for part, held in parts for k, v in held.items()}
        partial = self.file.with_suffix(".partial")
        partial.write_bytes(save(tensors, {"position": self.at.model_dump_json()}))
        partial.replace(self.file)
        self._saved = time.monotonic()

    def _resume(self, file: Path) -> None:
        parts: dict[str, dict[str, Tensor]] = {}
        with safe_open(file, "pt") as saved:
            position = Position.model_validate_json(saved.metadata()["position"])
            if position.recipe != self.at.recipe:
                log.info("Starting afresh: the unfinished training had other settings or users.")
                return
            for key in saved.keys():  # noqa: SIM118 (it cannot be iterated)
                part, _, name = key.partition("/")
                parts.setdefault(part, {})[name] = saved.get_tensor(key).clone()
        log.info("Resuming in stage %d, epoch %d.", position.stage + 1, position.epoch + 1)
        self.at = position
        self.network.load_state_dict(parts.pop("now"))
        self._best = parts.pop("best", {})
        self._moments = {int(number): moments for number, moments in parts.items()}


def chunks(entries: Sequence[Any], size: int) -> list[list[Any]]:
    return [list(entries[start : start + size]) for start in range(0, len(entries), size)]


def describe(figures: dict[str, float]) -> str:
    return ", ".join(f"{name} {value:.3f}" for name, value in figures.items())
