"""One R-GCN layer with bases (Schlichtkrull et al., ESWC 2018), over a graph that never changes.

torch-geometric has one, but its 2.8 works with neither torch 2.16 nor Python 3.15.
"""

import math

import torch
from torch import Tensor, nn

from siminter.recommenders.graph import Graph


class RGCN(nn.Module):
    """An entity's own features, plus for each relation the mean of its neighbours', each mapped."""

    sources: Tensor  # for each edge, a row of relations x entities
    targets: Tensor
    shares: Tensor

    def __init__(self, graph: Graph, inputs: int, outputs: int, bases: int) -> None:
        super().__init__()
        self.size, relations = graph.size, 2 * len(graph.relations)  # each, and its inverse
        self.weight = _glorot(bases, inputs, outputs)
        self.comp = _glorot(relations, bases)
        self.root = _glorot(inputs, outputs)
        self.bias = nn.Parameter(torch.zeros(outputs))
        item, relation, fact = torch.from_numpy(graph.edges).T
        sources, targets = torch.cat([item, fact]), torch.cat([fact, item])
        starts = torch.cat([relation, relation + len(graph.relations)]) * self.size
        shares = 1 / torch.bincount(starts + targets)[starts + targets]
        self.register_buffer("sources", starts + sources, persistent=False)
        self.register_buffer("targets", targets, persistent=False)
        self.register_buffer("shares", shares[:, None], persistent=False)

    def forward(self, features: Tensor | None = None) -> Tensor:
        """Without features, each entity is its own one-hot input."""
        sent = torch.tensordot(self.comp, self.weight, 1)
        own: Tensor = self.root
        if features is not None:
            sent, own = features[: self.size] @ sent, features @ own
        messages = sent.flatten(0, 1).index_select(0, self.sources) * self.shares
        return (own + self.bias).index_add(0, self.targets, messages)


def _glorot(*shape: int) -> nn.Parameter:
    bound = math.sqrt(6 / sum(shape[-2:]))
    return nn.Parameter(torch.empty(shape).uniform_(-bound, bound))
