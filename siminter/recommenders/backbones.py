"""The two frozen models of UniCRS. They are loaded by name, and never stored in a checkpoint."""

from collections import OrderedDict
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from transformers import AutoModel, AutoModelForCausalLM, AutoTokenizer, DynamicCache
from transformers.utils import logging

from siminter.core.errors import InputError
from siminter.core.records import Turn
from siminter.recommenders.neural import padded
from siminter.recommenders.trainer import chunks

_TURN_TOKENS = 200
_CACHE_BYTES = 1_500_000_000  # holds all of ReDial at the width of MiniLM


def _load(kind: Any, name: str, setting: str, device: torch.device) -> tuple[Any, Any]:
    logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    logging.set_verbosity_error()  # type: ignore[no-untyped-call]
    try:
        model = kind.from_pretrained(name, dtype=torch.float32)
        return model.to(device).eval().requires_grad_(False), AutoTokenizer.from_pretrained(name)
    except (OSError, ValueError) as error:
        cause = str(error).splitlines()[0]
        raise InputError(
            f"Cannot load UniCRS's {setting} '{name}': {cause}\n"
            f"Set `{setting}` to a model on the Hugging Face Hub, or to a folder that holds one."
        ) from None


class TextEncoder:
    """Each turn is encoded on its own and once, since the encoder never changes."""

    def __init__(self, name: str, device: torch.device) -> None:
        self.model, self.tokenizer = _load(AutoModel, name, "text_encoder", device)
        self.size: int = self.model.config.hidden_size
        self.tokens, self.device = min(_TURN_TOKENS, self.tokenizer.model_max_length), device
        self._states: OrderedDict[str, Tensor] = OrderedDict()
        self._bytes = 0

    def __call__(self, dialogues: Sequence[Sequence[Turn]], tokens: int) -> tuple[Tensor, Tensor]:
        """The states of each dialogue's last tokens, and their mask."""
        texts = [[f"{turn.speaker}: {turn.text}" for turn in turns] or [":"] for turns in dialogues]
        self._encode({text for turns in texts for text in turns})
        rows = [torch.cat([self._states[text] for text in turns])[-tokens:] for turns in texts]
        while self._bytes > _CACHE_BYTES:
            self._bytes -= self._states.popitem(last=False)[1].nbytes
        _, mask = padded([range(len(row)) for row in rows], self.device)
        return torch.nn.utils.rnn.pad_sequence(rows, True).to(self.device).float(), mask

    @torch.no_grad()
    def _encode(self, texts: set[str]) -> None:
        if not (new := sorted(texts - self._states.keys())):
            return
        tokens = self.tokenizer(new, truncation=True, max_length=self.tokens).input_ids
        for batch in chunks(sorted(zip(new, tokens, strict=True), key=lambda p: len(p[1])), 16):
            states = self.model(*padded([ids for _, ids in batch], self.device)).last_hidden_state
            for (text, ids), row in zip(batch, states, strict=True):
                self._states[text] = row[: len(ids)].half().cpu()
                self._bytes += self._states[text].nbytes


class LanguageModel:
    def __init__(self, name: str, device: torch.device) -> None:
        self.model, self.tokenizer = _load(AutoModelForCausalLM, name, "language_model", device)
        self.end: int = self.tokenizer.eos_token_id
        self.head = self.model.get_output_embeddings()
        self.device = device

    def text(self, tokens: list[int]) -> str:
        return str(self.tokenizer.decode(tokens, skip_special_tokens=True)).strip()

    def tokens(self, text: str) -> list[int]:
        ids = self.tokenizer.encode(text, add_special_tokens=False, split_special_tokens=True)
        return [*ids, self.end]

    def context(self, turns: Sequence[Turn], tokens: int) -> list[int]:
        """The dialogue's last tokens, with each turn closed by the end token as in DialoGPT."""
        ids: list[int] = []
        for turn in reversed(turns):
            if len(ids) >= tokens:
                break
            ids = self.tokens(turn.text) + ids
        return [self.end, *ids][-tokens:]


class Reading:
    """A language model part-way through a batch of texts that follow their prefixes."""

    def __init__(self, language: LanguageModel, prefixes: Tensor, mask: Tensor) -> None:
        self.language, self.mask, self.start = language, mask, mask.shape[1]
        self.cache = DynamicCache()
        for layer, (keys, values) in enumerate(prefixes):
            self.cache.update(keys, values, layer)

    def read(self, rows: Sequence[Sequence[int]]) -> Any:
        """The hidden states of more tokens. Rows are aligned at their ends."""
        ids, mask = padded(rows, self.language.device, left=True)
        self.mask = torch.cat([self.mask, mask], 1)
        # From 1: GPT-2 turns position 0 into a sink for attention, which ignores the prefixes.
        positions = self.mask[:, self.start :].cumsum(1)[:, -ids.shape[1] :]
        return self.language.model.base_model(
            ids, attention_mask=self.mask, position_ids=positions, cache=self.cache
        ).last_hidden_state

    def keep(self, rows: list[int]) -> None:
        """Go on with these rows alone."""
        if len(rows) < len(self.mask):
            kept = torch.tensor(rows, dtype=torch.long, device=self.mask.device)
            self.mask = self.mask[kept]
            self.cache.batch_select_indices(kept)
