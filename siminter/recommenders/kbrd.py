"""KBRD's recommender (Chen et al., EMNLP 2019), on the graph of the catalog's own facts."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt
from torch import Tensor, nn

from siminter.recommenders.graph import Graph
from siminter.recommenders.neural import Context, Dropout, Neural, Split, attention, padded
from siminter.recommenders.rgcn import RGCN
from siminter.recommenders.trainer import Schedule, Stage


class Network(nn.Module):
    def __init__(self, graph: Graph, options: Any) -> None:
        super().__init__()
        size = options.dimensions
        self.rgcn = RGCN(graph, graph.size, size, options.bases)
        self.dropout = nn.Dropout(options.dropout)
        self.salience = nn.Sequential(nn.Linear(size, size, False), nn.Tanh(), nn.Linear(size, 1))
        self.bias = nn.Parameter(torch.zeros(len(graph.catalog)))

    def entities(self) -> Any:
        return self.rgcn()

    def forward(self, mentioned: Tensor, mask: Tensor, table: Tensor) -> Tensor:
        entities = self.dropout(nn.functional.embedding(mentioned, table))
        weights = attention(self.salience(entities).squeeze(-1), mask)
        user = torch.einsum("be,bed->bd", weights, entities)
        return user @ table[: len(self.bias)].T + self.bias


class KBRD(Neural):
    """The user is the entities mentioned so far, pooled by attention."""

    class Options(Neural.Options, Schedule):
        dimensions: PositiveInt = 128
        bases: PositiveInt = 8
        dropout: Dropout = 0.3
        epochs: PositiveInt = 30
        batch_size: PositiveInt = 512
        learning_rate: PositiveFloat = 3e-3
        weight_decay: NonNegativeFloat = 0
        decay: bool = False

    def build(self) -> nn.Module:
        return Network(self.graph, self.options)

    def stages(self, split: Split) -> list[Callable[[], Stage]]:
        cases = self.cases(split[0])
        return [lambda: self.ranking("recommendation", self.options, self.network, cases, split)]

    def logits(self, contexts: Sequence[Context], table: Tensor) -> Any:
        return self.network(*padded([context.entities for context in contexts], self.device), table)
