"""The fake's answer to a request, and a model that gives it with no server."""

import zlib
from collections.abc import Mapping
from random import Random
from typing import Any

from siminter.core.json import dumps, loads
from siminter.llm.budget import Budget
from siminter.llm.fake.speech import speak
from siminter.llm.fake.values import Filler
from siminter.llm.model import Completion, Model, ModelOptions, Request
from siminter.llm.quirks import Quirks
from siminter.llm.schema import INSTRUCTION
from siminter.llm.wire import BYTES_PER_TOKEN, encode
from siminter.store.journal import Usage
from siminter.store.manifest import ModelInfo


def answer(body: Mapping[str, Any]) -> dict[str, Any]:
    """A chat completion that depends on nothing but the request."""
    messages = body["messages"]
    texts = [str(message.get("content") or "") for message in messages]
    seed = zlib.crc32(dumps([body.get("model"), body.get("seed"), texts]))
    random = Random(seed)
    message: dict[str, Any] = {"role": "assistant", "content": None}
    finish = "stop"
    if body.get("tools") and messages[-1]["role"] != "tool":
        tool = random.choice(body["tools"])["function"]
        text = _fill(tool.get("parameters") or {"type": "object"}, texts[-1], random)
        function = {"name": tool["name"], "arguments": text}
        message["tool_calls"] = [{"id": f"call_{seed}", "type": "function", "function": function}]
        finish = "tool_calls"
    else:
        if (schema := _schema(body, texts[0])) is not None:
            asked = next((text for text in reversed(texts) if "<transcript>" in text), "")
            text = _fill(schema, asked, random)
        else:
            opening = all(message["role"] != "assistant" for message in messages)
            text = speak(texts[0], texts[-1], opening, random)
        bound = body.get("max_tokens") or body.get("max_completion_tokens")
        if bound and len(text) > bound * BYTES_PER_TOKEN:
            text, finish = text[: bound * BYTES_PER_TOKEN], "length"
        message["content"] = text
    prompt = sum(map(len, texts)) // BYTES_PER_TOKEN + 1
    completion = len(text) // BYTES_PER_TOKEN + 1
    # As if all but the last message had been seen before, in blocks as providers cache them.
    cached = (prompt - len(texts[-1]) // BYTES_PER_TOKEN) // 64 * 64
    return {
        "id": f"fake-{seed}",
        "object": "chat.completion",
        "created": 0,
        "model": body.get("model"),
        "choices": [{"index": 0, "message": message, "finish_reason": finish}],
        "usage": {
            "prompt_tokens": prompt,
            "completion_tokens": completion,
            "total_tokens": prompt + completion,
            "prompt_tokens_details": {"cached_tokens": cached},
        },
    }


def _fill(schema: Mapping[str, Any], prompt: str, random: Random) -> str:
    return dumps(Filler(schema, prompt, random).value(schema)).decode()


def _schema(body: Mapping[str, Any], system: str) -> Any:
    wanted = body.get("response_format") or {}
    if "json_schema" in wanted:
        return wanted["json_schema"]["schema"]
    if INSTRUCTION in system:
        return loads(system.partition(INSTRUCTION)[2].partition("\n")[0])
    return {"type": "object"} if wanted.get("type") == "json_object" else None


class FakeModel(Model):
    """For tests of a role: `Chat(FakeModel(), "role", seed=0)`. It keeps what it was asked."""

    def __init__(
        self, label: str = "default", options: Any = None, budget: Budget | None = None
    ) -> None:
        super().__init__(label, options or ModelOptions(), budget or Budget())
        self.requests: list[Request] = []

    def describe(self) -> ModelInfo:
        return ModelInfo(name="fake", fake=True)

    async def complete(self, request: Request) -> Completion:
        self.budget.check()
        self.requests.append(request)
        reply = answer(loads(encode(request, "fake", Quirks(), {})))
        choice, usage = reply["choices"][0], reply["usage"]
        text = choice["message"]["content"] or dumps(choice["message"]).decode()
        cached = usage["prompt_tokens_details"]["cached_tokens"]
        used = Usage(usage["prompt_tokens"], cached, usage["completion_tokens"])
        return Completion(text, choice["finish_reason"], used, 0.0)
