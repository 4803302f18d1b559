"""The trained part of UniCRS: it turns entities and words into prefixes for a frozen model."""

from typing import Any

import torch
from torch import Tensor, nn
from torch_geometric.nn import RGCNConv

from siminter.recommenders.graph import Graph
from siminter.recommenders.neural import attention, edges


class Bottleneck(nn.Module):
    """A narrow MLP with a residual."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.mlp = nn.Sequential(nn.Linear(size, size // 2), nn.ReLU(), nn.Linear(size // 2, size))

    def forward(self, states: Tensor) -> Any:
        return states + self.mlp(states)


class Entities(nn.Module):
    """Embeddings, one R-GCN layer with a residual, and a bottleneck."""

    index: Tensor
    types: Tensor

    def __init__(self, graph: Graph, size: int, bases: int) -> None:
        super().__init__()
        # The last entity stands for the dialogue itself: words reach the recommendation only by
        # way of entities, and an opening request may name none.
        self.embeddings = nn.Parameter(torch.randn(graph.size + 1, size) * 0.02)
        self.rgcn = RGCNConv(size, size, 2 * len(graph.relations), bases)
        self.bottleneck = Bottleneck(size)
        for name, tensor in zip(("index", "types"), edges(graph), strict=True):
            self.register_buffer(name, tensor, persistent=False)

    def forward(self) -> Any:
        return self.bottleneck(self.embeddings + self.rgcn(self.embeddings, self.index, self.types))


class Prompt(nn.Module):
    """Fuses words and entities, puts soft tokens first, and maps all to keys and values."""

    def __init__(self, options: Any, word_size: int, config: Any, soft_tokens: int) -> None:
        super().__init__()
        width, self.heads = config.hidden_size, config.num_attention_heads
        self.dropout = nn.Dropout(options.dropout)
        self.entity = nn.Linear(options.dimensions, width, bias=False)
        self.word = nn.Sequential(Bottleneck(word_size), nn.Linear(word_size, width))
        self.affinity = nn.Linear(width, width, bias=False)
        self.soft = nn.Parameter(torch.randn(soft_tokens, width) * 0.1)
        self.bottleneck = Bottleneck(width)
        self.prefix = nn.Linear(width, config.num_hidden_layers * 2 * width)

    def forward(
        self, entities: Tensor, has_entity: Tensor, words: Tensor, has_word: Tensor, speak: bool
    ) -> tuple[Tensor, Tensor]:
        """Prefixes as [layer, key or value, batch, head, token, feature], and their mask."""
        entities, words = self.entity(self.dropout(entities)), self.word(self.dropout(words))
        affinity = self.affinity(entities) @ words.mT / words.shape[-1] ** 0.5
        if speak:
            fused, mask = words + attention(affinity.mT, has_entity[:, None]) @ entities, has_word
        else:
            fused, mask = entities + attention(affinity, has_word[:, None]) @ words, has_entity
        soft = self.prefix(self.bottleneck(self.soft)).expand(len(fused), -1, -1)
        prefixes = torch.cat([soft, self.prefix(self.bottleneck(fused))], 1)
        prefixes = prefixes.unflatten(2, (-1, 2, self.heads, words.shape[-1] // self.heads))
        mask = nn.functional.pad(mask, (len(self.soft), 0), value=True)
        return prefixes.permute(2, 3, 0, 4, 1, 5), mask


class PromptEncoder(nn.Module):
    scale: Tensor

    def __init__(self, graph: Graph, options: Any, word_size: int, config: Any) -> None:
        super().__init__()
        self.entities = Entities(graph, options.dimensions, options.bases)
        self.recommender = Prompt(options, word_size, config, soft_tokens=10)
        self.speaker = Prompt(options, word_size, config, soft_tokens=20)
        # A few of GPT-2's hidden features are a hundred times the rest, and would drown them.
        self.register_buffer("scale", torch.ones(config.hidden_size))

    def item_scores(self, hidden: Tensor, items: Tensor) -> Tensor:
        """hidden . projected entity, without projecting the whole catalog."""
        return (
            self.recommender.dropout(hidden / self.scale) @ self.recommender.entity.weight @ items.T
        )
