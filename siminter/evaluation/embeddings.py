"""Sentence embeddings of the users' turns, computed once and kept in the run folder."""

from collections.abc import Sequence
from itertools import islice

import numpy as np
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from tokenizers import Tokenizer

from siminter.core.errors import Halt
from siminter.core.progress import counted
from siminter.evaluation.context import EMBEDDING
from siminter.evaluation.language import user_texts
from siminter.store.reader import Reader
from siminter.store.writer import Writer

MODEL = "Xenova/all-MiniLM-L6-v2"
DIMENSIONS = 384
MAX_TOKENS = 256  # as sentence-transformers has it
_BATCH = 32
_CONVERSATIONS = 200  # between two commits


class Encoder:
    def __init__(self) -> None:
        try:
            import onnxruntime
        except ModuleNotFoundError:
            raise Halt(
                "Embeddings need onnxruntime, which is not installed with SimInter on Python 3.15 "
                "or later. Install it or use Python 3.14, then run: "
                "siminter report RUN --embeddings"
            ) from None
        try:
            weights = hf_hub_download(MODEL, "onnx/model.onnx")
            vocabulary = hf_hub_download(MODEL, "tokenizer.json")
        except Exception as error:  # the hub's errors share no base with its HTTP library's
            raise Halt(
                f"Cannot download {MODEL} (90 MB): {error} Check the connection to Hugging Face, "
                "then run: siminter report RUN --embeddings"
            ) from None
        options = onnxruntime.SessionOptions()
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self.session = onnxruntime.InferenceSession(weights, options, ["CPUExecutionProvider"])
        self.tokenizer = Tokenizer.from_file(vocabulary)
        self.tokenizer.enable_truncation(MAX_TOKENS)
        self.tokenizer.no_padding()

    def encode(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """Unit vectors, by mean pooling. A batch holds texts of one length, so none is padded."""
        by_length: dict[int, list[int]] = {}
        tokens = [encoding.ids for encoding in self.tokenizer.encode_batch(list(texts))]
        for place, ids in enumerate(tokens):
            by_length.setdefault(len(ids), []).append(place)
        vectors = np.empty((len(texts), DIMENSIONS), np.float32)
        for places in by_length.values():
            for start in range(0, len(places), _BATCH):
                batch = places[start : start + _BATCH]
                ids_in = np.array([tokens[place] for place in batch], np.int64)
                inputs = {
                    "input_ids": ids_in,
                    "attention_mask": np.ones_like(ids_in),
                    "token_type_ids": np.zeros_like(ids_in),
                }
                vectors[batch] = self.session.run(None, inputs)[0].mean(axis=1)
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        return vectors


def embed_conversations(reader: Reader, writer: Writer) -> None:
    """Embed the completed conversations that lack it. An interrupted call loses little."""
    todo = [
        each.id
        for each in reader.conversations()
        if each.status == "completed" and reader.get(EMBEDDING.format(each.id)) is None
    ]
    if not todo:
        return
    encoder = Encoder()
    waiting = map(reader.conversation, counted(todo, "Conversations embedded", len(todo)))
    for _ in range(0, len(todo), _CONVERSATIONS):
        texts = {each.id: user_texts([each]) for each in islice(waiting, _CONVERSATIONS) if each}
        distinct = list(dict.fromkeys(text for turns in texts.values() for text in turns))
        vectors = dict(zip(distinct, encoder.encode(distinct), strict=True))
        for id_, turns in texts.items():
            total = sum((vectors[text] for text in turns), np.zeros(DIMENSIONS))
            writer.put(EMBEDDING.format(id_), np.asarray(total, "<f4").tobytes())
        writer.commit()
