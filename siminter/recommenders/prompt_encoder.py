"""The trained part of UniCRS: it turns entities and words into prefixes for a frozen model."""

from typing import Any

import torch
from torch import Tensor, nn

from siminter.recommenders.graph import Graph
from siminter.recommenders.neural import attention
from siminter.recommenders.rgcn import RGCN


class Bottleneck(nn.Module):
    """A narrow MLP with a residual."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.mlp = nn.Sequential(nn.Linear(size, size // 2), nn.ReLU(), nn.Linear(size // 2, size))

    def forward(self, states: Tensor) -> Any:
        return states + self.mlp(states)


class Entities(nn.Module):
    """Embeddings, one R-GCN layer with a residual, and a bottleneck."""

    def __init__(self, graph: Graph, size: int, bases: int) -> None:
        super().__init__()
        # The last entity stands for the dialogue itself: words reach the recommendation only by
        # way of entities, and an opening request may name none.
        self.embeddings = nn.Parameter(torch.randn(graph.size + 1, size) * 0.02)
        self.rgcn = RGCN(graph, size, size, bases)
        self.bottleneck = Bottleneck(size)

    def forward(self) -> Any:
        return self.bottleneck(self.embeddings + self.rgcn(self.embeddings))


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
        # Embeddings start small. At that size the model would not notice them among the words.
        entities = nn.functional.rms_norm(entities, entities.shape[-1:])
        entities, words = self.entity(self.dropout(entities)), self.word(self.dropout(words))
        affinity = self.affinity(entities) @ words.mT / words.shape[-1] ** 0.5
        if speak:
            fused, mask = words + attention(affinity.mT, has_entity[:, None]) @ entities, has_word
        else:
            fused, mask = entities + attention(affinity, has_word[:, None]) @ words, has_entity
        prefixes = fused.new_zeros(
            len(fused), len(self.soft) + mask.shape[1], self.prefix.out_features
        )
        prefixes[:, : len(self.soft)] = self.prefix(self.bottleneck(self.soft))
        prefixes[:, len(self.soft) :][mask] = self.prefix(self.bottleneck(fused[mask]))
        prefixes = prefixes.unflatten(2, (-1, 2, self.heads, words.shape[-1] // self.heads))
        mask = nn.functional.pad(mask, (len(self.soft), 0), value=True)
        return prefixes.permute(2, 3, 0, 4, 1, 5), mask


class PromptEncoder(nn.Module):
    def __init__(self, graph: Graph, options: Any, word_size: int, config: Any) -> None:
        super().__init__()
        self.entities = Entities(graph, options.dimensions, options.bases)
        self.recommender = Prompt(options, word_size, config, soft_tokens=10)
        self.speaker = Prompt(options, word_size, config, soft_tokens=20)
        # What tells dialogues apart is a small part of a frozen model's hidden state, and is learnt
        # very slowly unless standardised. Once trained, this is a fixed linear map.
        self.standard = nn.BatchNorm1d(config.hidden_size)

    def item_scores(self, hidden: Tensor, items: Tensor) -> Any:
        """hidden . projected entity, without projecting the whole catalog."""
        self.standard.train(self.recommender.training and len(hidden) > 1)
        query = self.recommender.dropout(self.standard(hidden)) @ self.recommender.entity.weight
        return query @ items.T
