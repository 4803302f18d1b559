"""What KBRD and UniCRS share: the graph, the ranking loss, validation and saved weights."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import torch
from pydantic import Field, PositiveInt
from safetensors.torch import load_file, save
from torch import Tensor, nn

from siminter.core.catalog import Catalog
from siminter.core.errors import InputError
from siminter.core.hashing import seed_from
from siminter.core.history import Dialogue
from siminter.core.records import Turn
from siminter.recommenders.base import Ranker, Scores
from siminter.recommenders.examples import Example, examples, recommends
from siminter.recommenders.graph import graph_of
from siminter.recommenders.recall import measure
from siminter.recommenders.trainer import Schedule, Stage, Trainer
from siminter.recommenders.training import Training

Dropout = Annotated[float, Field(ge=0, lt=1)]
Split = tuple[Sequence[Dialogue], Sequence[Dialogue]]  # to train on, and to validate on


@dataclass(frozen=True, slots=True)
class Context:
    turns: Sequence[Turn]
    entities: list[int]


@dataclass(frozen=True, slots=True)
class Case:
    context: Context
    example: Example


class Neural(Ranker):
    """A ranker that is too slow to fit at the start of a run, and is kept in a checkpoint."""

    class Options(Ranker.Options):
        seed: int = 0
        validation: Annotated[float, Field(gt=0, le=0.5)] = 0.08
        """The share of the training dialogues that is set aside to choose the best epoch."""
        max_entities: PositiveInt = 32

    network: Any  # all that is trained and saved; its `entities()` embeds the whole graph

    def __init__(self, options: Any, catalog: Catalog) -> None:
        super().__init__(options, catalog)
        self.graph = graph_of(catalog)
        self.device = torch.accelerator.current_accelerator(True) or torch.device("cpu")
        torch.manual_seed(options.seed)
        self.network = self.build().to(self.device)

    @abstractmethod
    def build(self) -> nn.Module: ...

    @abstractmethod
    def stages(self, split: Split) -> list[Callable[[], Stage]]: ...

    @abstractmethod
    def logits(self, contexts: Sequence[Context], table: Tensor) -> Tensor:
        """Item scores, given the embeddings of all entities."""

    def learn(self, training: Training) -> None:
        self.train(training)

    def train(
        self, training: Training, file: Path | None = None, recipe: str = ""
    ) -> dict[str, dict[str, float]]:
        """Each stage's validation figures. Progress on this `recipe` is kept in `file`."""
        seed = self.options.seed
        usable = list(filter(recommends, training.dialogues))
        if len(usable) < 2:
            raise InputError(
                "There is too little to train on: fewer than two training dialogues recommend "
                "anything. If users are held out, simulate fewer of them."
            )
        usable.sort(key=lambda dialogue: seed_from("validation", seed, dialogue.id))
        held = max(1, round(len(usable) * self.options.validation))
        trainer = Trainer(self.network, seed, file, recipe)
        figures = trainer.run(self.stages((usable[held:], usable[:held])))
        self.settle()
        return figures

    def save(self, file: Path) -> None:
        file.write_bytes(save(self.network.state_dict()))

    def load(self, file: Path) -> None:
        self.network.load_state_dict(load_file(file))
        self.settle()

    @torch.no_grad()
    def settle(self) -> None:
        """Stop training. The graph is embedded once here, and not for each batch."""
        self.network.eval()
        self.table: Tensor = self.network.entities()

    @torch.no_grad()
    def score(self, dialogues: Sequence[Sequence[Turn]]) -> Scores:
        return self.logits([self.read(turns) for turns in dialogues], self.table).cpu().numpy()

    def read(self, turns: Sequence[Turn]) -> Context:
        return Context(turns, self.graph.mentioned(turns, self.options.max_entities))

    def cases(self, dialogues: Sequence[Dialogue]) -> list[Case]:
        return [Case(self.read(e.context), e) for e in examples(dialogues, self.catalog)]

    def ranking(
        self, name: str, schedule: Schedule, module: nn.Module, cases: list[Case], split: Split
    ) -> Stage:
        """Cross-entropy over the items that are not yet mentioned, validated by recall."""

        def loss(batch: Sequence[Case]) -> Tensor:
            logits = self.logits([case.context for case in batch], self.network.entities())
            mentioned = _cells([self.positions(case.context.turns) for case in batch])
            logits[mentioned] = -torch.inf
            return -logits.log_softmax(1)[_cells([case.example.targets for case in batch])].mean()

        def validate() -> tuple[float, dict[str, float]]:
            self.settle()
            at = measure(self, split[1]).fresh.at
            return at[10] + at[50], {f"recall@{k}": value for k, value in at.items()}

        return Stage(name, schedule, module, cases, loss, validate)


def padded(rows: Sequence[Sequence[int]], device: Any, left: bool = False) -> tuple[Tensor, Tensor]:
    """Rows of numbers as one block, and where it holds a number."""
    width = max(1, *map(len, rows))
    gaps = [[-1] * (width - len(row)) for row in rows]
    filled = [[*g, *row] if left else [*row, *g] for row, g in zip(rows, gaps, strict=True)]
    block = torch.tensor(filled, device=device)
    return block.clamp(min=0), block >= 0


def attention(logits: Tensor, mask: Tensor) -> Tensor:
    """A softmax over the last axis where `mask` holds, and zeros if it holds nowhere."""
    return logits.masked_fill(~mask, torch.finfo(logits.dtype).min).softmax(-1) * mask


def _cells(columns: Sequence[Sequence[int]]) -> tuple[list[int], list[int]]:
    rows = [row for row, held in enumerate(columns) for _ in held]
    return rows, [column for held in columns for column in held]
