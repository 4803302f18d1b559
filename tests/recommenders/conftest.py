import pytest

from tests.recommenders.planted import spoken


@pytest.fixture(scope="session")
def backbones(tmp_path_factory):
    """UniCRS's settings for a real GPT-2 and BERT, one layer deep and never trained."""
    torch = pytest.importorskip("torch")
    import transformers
    from tokenizers import ByteLevelBPETokenizer

    torch.set_num_threads(1)
    torch.manual_seed(0)
    pieces = ByteLevelBPETokenizer()
    texts = [turn.text for dialogue in spoken().dialogues for turn in dialogue.turns]
    pieces.train_from_iterator(texts, 330, special_tokens=["<end>"], show_progress=False)
    folder = tmp_path_factory.mktemp("backbones")
    pieces.save(str(file := folder / "tokenizer.json"))
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_file=str(file), eos_token="<end>")
    size = {"vocab_size": 330, "hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    models = {
        "language_model": transformers.GPT2LMHeadModel(
            transformers.GPT2Config(
                **size, tie_word_embeddings=False, bos_token_id=0, eos_token_id=0
            )
        ),
        "text_encoder": transformers.BertModel(
            transformers.BertConfig(**size, intermediate_size=8)
        ),
    }
    models["language_model"].lm_head.weight.data.normal_()  # so that it can be sure of a word
    for name, model in models.items():
        model.save_pretrained(folder / name)
        tokenizer.save_pretrained(folder / name)
    return {name: str(folder / name) for name in models}
