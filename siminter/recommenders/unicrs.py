"""UniCRS (Wang et al., KDD 2022): knowledge-enhanced prompts for a frozen language model."""

import random
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import torch
from pydantic import Field
from torch import Tensor, nn

from siminter.core.errors import InputError
from siminter.core.history import Dialogue
from siminter.core.records import CRS, Turn
from siminter.recommenders.backbones import LanguageModel, Reading, TextEncoder
from siminter.recommenders.graph import without_titles
from siminter.recommenders.neural import Context, Dropout, Neural, Split, padded
from siminter.recommenders.prompt_encoder import PromptEncoder
from siminter.recommenders.trainer import Schedule, Stage, chunks

SLOT = "@"  # where an item goes in a template; one token for GPT-2
_CHOICES, _TEMPERATURE = 10, 0.7  # of sampling, which keeps replies from repeating
_SHORTEST = 3  # tokens; people often sent a bare title
_BATCH = 32  # prefixes take megabytes for each dialogue
Tokens = Annotated[int, Field(ge=1, le=400)]


class Reach(Schedule):
    """A stage's schedule, and how many of the dialogue's last tokens each backbone reads."""

    context_tokens: Tokens = 200
    prompt_tokens: Tokens = 200


@dataclass(frozen=True, slots=True)
class Template:
    context: Context
    tokens: list[int]


def _length(template: Template) -> int:
    return len(template.tokens)


class UniCRS(Neural):
    class Options(Neural.Options):
        language_model: str = "microsoft/DialoGPT-small"
        text_encoder: str = "FacebookAI/roberta-base"
        dimensions: Annotated[int, Field(ge=2)] = 384
        """Of an entity, before it is projected to the language model's width."""
        bases: Annotated[int, Field(ge=1)] = 8
        dropout: Dropout = 0.2
        reply_tokens: Tokens = 32
        pretraining: Reach = Reach()
        recommendation: Reach = Reach()
        replies: Reach = Reach()
        _folder: Path = Path()

        def model_post_init(self, context: Any) -> None:
            self._folder = context["folder"] if context else Path()

        def locate(self, backbone: str) -> str:
            """A folder beside the study, or else a name on the Hub. Settings keep it as written."""
            folder = self._folder / Path(backbone).expanduser()
            return str(folder) if folder.is_dir() else backbone

    def build(self) -> nn.Module:
        options = self.options
        self.reach: Reach = options.recommendation
        self.language = LanguageModel(options.locate(options.language_model), self.device)
        self._slots = {id for t, id in self.language.tokenizer.get_vocab().items() if SLOT in t}
        self.encoder = TextEncoder(options.locate(options.text_encoder), self.device)
        return PromptEncoder(self.graph, options, self.encoder.size, self.language.model.config)

    def stages(self, split: Split) -> list[Callable[[], Stage]]:
        options, network, cases = self.options, self.network, self.cases(split[0])
        recommender = nn.ModuleList([network.entities, network.recommender, network.standard])

        def pretraining() -> Stage:
            self.reach = options.pretraining
            return self.ranking("pretraining", self.reach, recommender, cases, split)

        def recommendation() -> Stage:
            self.reach = options.recommendation
            suggested = [case for case in cases if case.example.turn.speaker == CRS]
            return self.ranking("recommendation", self.reach, recommender, suggested, split)

        return [pretraining, recommendation, lambda: self._replies(split)]

    def logits(self, contexts: Sequence[Context], table: Tensor) -> Any:
        hidden = []
        for batch in chunks(contexts, max(_BATCH, self.reach.batch_size)):
            reading, rows = self._begin(batch, table, speak=False)
            hidden.append(reading.read(rows)[:, -1])
        return self.network.item_scores(torch.cat(hidden), table[: len(self.catalog)])

    @torch.no_grad()
    def templates(self, requests: Sequence[tuple[Sequence[Turn], int]]) -> list[str]:
        """For each dialogue and seed, a reply with SLOT once, where the recommendation goes."""
        read = [(self.read(turns), random.Random(seed)) for turns, seed in requests]
        return [text for batch in chunks(read, _BATCH) for text in self._write(batch)]

    def _write(self, batch: Sequence[tuple[Context, random.Random]]) -> list[str]:
        reading, rows = self._begin([context for context, _ in batch], self.table, speak=True)
        replies: list[list[int]] = [[] for _ in batch]
        going = list(range(len(batch)))
        while going and len(replies[going[0]]) < self.options.reply_tokens:
            logits = self.language.head(reading.read(rows)[:, -1])
            if len(replies[going[0]]) < _SHORTEST:
                logits[:, self.language.end] = -torch.inf
            for at, row in enumerate(going):
                if not self._slots.isdisjoint(replies[row]):
                    logits[at, list(self._slots)] = -torch.inf
            top = logits.topk(_CHOICES)
            chances = (top.values / _TEMPERATURE).softmax(1).tolist()
            for row, tokens, weights in zip(going, top.indices.tolist(), chances, strict=True):
                replies[row] += batch[row][1].choices(tokens, weights)
            kept = [at for at, row in enumerate(going) if replies[row][-1] != self.language.end]
            going = [going[at] for at in kept]
            reading.keep(kept)
            rows = [replies[row][-1:] for row in going]
        return [_whole(self.language.text(r), r[-1] == self.language.end) for r in replies]

    def _begin(
        self, contexts: Sequence[Context], table: Tensor, speak: bool
    ) -> tuple[Reading, list[list[int]]]:
        """The language model primed with these dialogues' prompts, and the tokens to read next."""
        reach = self.options.replies if speak else self.reach
        prompt = self.network.speaker if speak else self.network.recommender
        ids, mask = padded([[self.graph.size, *c.entities] for c in contexts], self.device)
        words = self.encoder([context.turns for context in contexts], reach.prompt_tokens)
        prefixes = prompt(nn.functional.embedding(ids, table), mask, *words, speak)
        rows = [self.language.context(c.turns, reach.context_tokens) for c in contexts]
        return Reading(self.language, *prefixes), rows

    def _replies(self, split: Split) -> Stage:
        self.reach = self.options.recommendation
        self.settle()
        training, held = map(self._templates, split)
        if not (training and held):
            raise InputError("UniCRS found no reply within `reply_tokens` to learn from. Raise it.")

        def surprise(batch: Sequence[Template]) -> Tensor:
            reading, rows = self._begin([reply.context for reply in batch], self.table, speak=True)
            hidden = reading.read([row + t.tokens[:-1] for row, t in zip(rows, batch, strict=True)])
            tokens, mask = padded([reply.tokens for reply in batch], self.device, left=True)
            logits = self.language.head(hidden[:, -tokens.shape[1] :][mask])
            return nn.functional.cross_entropy(logits, tokens[mask], reduction="none")

        def loss(batch: Sequence[Template]) -> Tensor:
            return surprise(batch).mean()

        def validate() -> tuple[float, dict[str, float]]:
            batches = chunks(sorted(held, key=_length), _BATCH)
            perplexity = torch.cat([surprise(batch) for batch in batches]).mean().exp().item()
            return -perplexity, {"perplexity": perplexity}

        schedule, speaker = self.options.replies, self.network.speaker
        return Stage("replies", schedule, speaker, training, loss, validate, _length)

    def _templates(self, dialogues: Sequence[Dialogue]) -> list[Template]:
        """The recommender's turns that bring up one item, and that end within the limit."""
        found = []
        for case in self.cases(dialogues):
            turn = case.example.turn
            if turn.speaker == CRS and SLOT not in turn.text:
                text = " ".join(without_titles(turn, self.catalog, SLOT).split())
                tokens = self.language.tokens(text)
                if text.count(SLOT) == 1 and len(tokens) <= self.options.reply_tokens:
                    found.append(Template(case.context, tokens))
        return found


def _whole(text: str, ended: bool) -> str:
    """A reply with no broken-off sentence and exactly one slot."""
    text = re.sub(r" (?=[.,!?])", "", " ".join(text.split()))
    if not ended:
        text = re.sub(r"[^.!?]*$", "", text)
    before, slot, after = text.partition(SLOT)
    return before + slot + after.replace(SLOT, "") if slot else f"{text} How about {SLOT}?".lstrip()
