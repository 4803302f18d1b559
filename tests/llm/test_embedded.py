"""With the real 135M model, which is downloaded and converted once."""

import socket

import aiohttp
import pytest
from pydantic import ValidationError
from yarl import URL

from siminter.agents.acceptance import AcceptanceJudge
from siminter.agents.simulator import StatisticalOnly
from siminter.core.errors import InputError
from siminter.core.verdicts import Satisfaction
from siminter.llm.budget import Budget
from siminter.llm.chat import Chat
from siminter.llm.embedded import EmbeddedModel, EmbeddedOptions, shortened
from siminter.llm.model import Request, user
from tests.agents.seating import chat, seated

TINY = "HuggingFaceTB/SmolLM2-135M-Instruct"


async def test_the_real_model_plays_a_user_and_a_judge_then_frees_its_port():
    model = EmbeddedModel("default", EmbeddedOptions(name=TINY, threads=1), Budget())
    await model.start()
    try:
        # A wrong conversion gives noise, so a known fact checks the weights and the tokenizer.
        fact = Request([user("What is the capital of France?")], 12, 0, 0)
        assert "Paris" in (await model.complete(fact)).text
        again = (await model.complete(fact)).usage
        assert again.cached_tokens >= again.prompt_tokens - 1

        opening = await seated(StatisticalOnly, model).respond([])
        assert opening.startswith("I'm in the mood for ")
        turns = chat(opening, "Try Fargo (1996).", "That sounds good.")
        verdict = await seated(AcceptanceJudge, model).respond(turns)
        assert [reaction.item for reaction in verdict.reactions] == ["fargo"]
        rating = await Chat(model, "judge", 0).json([user("Rate from 1 to 5.")], Satisfaction)
        assert 1 <= rating.satisfaction <= 5

        address = URL(model._server.listening_address)
        async with aiohttp.ClientSession() as session:
            refused = await session.post(address / "v1/chat/completions", json={"messages": []})
            assert (address.host, refused.status) == ("127.0.0.1", 401)
    finally:
        await model.close()
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection((address.host, address.port))


async def test_a_file_that_is_no_model_is_named(tmp_path):
    path = tmp_path / "notes.gguf"
    path.write_bytes(b"not a model")
    model = EmbeddedModel("default", EmbeddedOptions(path=path, threads=1), Budget())
    with pytest.raises(InputError, match=r"cannot load .*notes\.gguf"):
        await model.start()
    await model.close()


def test_a_repository_that_is_not_converted_needs_a_gguf_file():
    with pytest.raises(ValidationError, match="GGUF `file`"):
        EmbeddedOptions(name="someone/model")


@pytest.mark.parametrize(
    ("text", "whole"),
    [
        ("Hmm, I like it! Yes, and the", "Hmm, I like it!"),
        ("Hmm, I like action, drama, and a", "Hmm, I like action, drama."),
        ("Hmm, I like 10,000 of the", ""),
        ("Hmm, I missed it, but from what I've read, it", ""),
        (
            "Hmm, I missed it, but given that, I'm in, and",
            "Hmm, I missed it, but given that, I'm in.",
        ),
    ],
)
def test_a_turn_that_is_cut_off_ends_at_a_sentence_or_a_clause(text, whole):
    assert shortened(text, "Hmm, I") == whole
