"""Convert a SmolLM2 checkpoint to GGUF, with no torch: its publisher ships safetensors alone."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray

from siminter.core.json import loads

FILES = ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors")
ROWS_AT_ONCE = 256  # keeps the working copy inside the processor's cache

Kind = gguf.GGMLQuantizationType


def convert(folder: Path, target: Path, quantization: str) -> None:
    config, tokenizer, settings = (loads((folder / n).read_bytes()) for n in FILES[:3])
    layers, heads = config["num_hidden_layers"], config["num_attention_heads"]
    writer = gguf.GGUFWriter(target, "llama")
    writer.add_block_count(layers)
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads)
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_dimension_count(config["hidden_size"] // heads)
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_file_type(gguf.LlamaFileType[f"MOSTLY_{quantization}"])
    _add_tokenizer(writer, tokenizer, config)
    writer.add_chat_template(settings["chat_template"])

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, layers)
    for name, weights in _tensors(folder / FILES[3]):
        known = names.get_name(name, try_suffixes=(".weight",))
        assert known, name
        if weights.ndim == 1:
            writer.add_tensor(known, _floats(weights))
            continue
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            weights = _interleaved(weights, config["hidden_size"] // heads)
        # The embedding is the output layer too, and suffers most from four bits.
        kind = Kind.Q8_0 if known.startswith("token_embd") else getattr(Kind, quantization)
        blocks = np.array_split(weights, max(1, len(weights) // ROWS_AT_ONCE))
        packed = np.concatenate([gguf.quantize(_floats(block), kind) for block in blocks])
        writer.add_tensor(known, packed, raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _add_tokenizer(writer: gguf.GGUFWriter, tokenizer: Any, config: Any) -> None:
    vocabulary = tokenizer["model"]["vocab"]
    tokens = sorted(vocabulary, key=vocabulary.get)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    kinds = [gguf.TokenType.CONTROL if t in special else gguf.TokenType.NORMAL for t in tokens]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(kinds)
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)


def _tensors(path: Path) -> Iterator[tuple[str, NDArray[np.uint16]]]:
    """The raw bfloat16 words, since numpy has no such type for safetensors to load them as."""
    content = np.asarray(np.memmap(path, mode="r"))
    data = 8 + int.from_bytes(content[:8].tobytes(), "little")
    for name, entry in loads(content[8:data].tobytes()).items():
        if name != "__metadata__":
            assert entry["dtype"] == "BF16", entry
            start, end = entry["data_offsets"]
            yield name, content[data + start : data + end].view("<u2").reshape(entry["shape"])


def _floats(bfloat16: NDArray[np.uint16]) -> NDArray[np.float32]:
    return (bfloat16.astype(np.uint32) << 16).view(np.float32)


def _interleaved(weights: NDArray[np.uint16], head_size: int) -> NDArray[np.uint16]:
    """llama.cpp rotates neighbouring rows of a head, where transformers pairs its two halves."""
    halves = weights.reshape(-1, 2, head_size // 2, weights.shape[1])
    return halves.swapaxes(1, 2).reshape(weights.shape)
