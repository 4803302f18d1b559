"""The chat completions format: a request's body, and what a reply's body says."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from siminter.core.json import dumps, loads
from siminter.llm.model import Message, Request, assistant, system, user
from siminter.llm.quirks import Quirks
from siminter.llm.schema import forms_of
from siminter.net.endpoint import Response
from siminter.net.faults import Fault, Kind, classify

BYTES_PER_TOKEN = 4
_FENCED = re.compile(r"^```\w*\s(.*)```", re.S | re.M)
# Finish reasons that come with status 200 and part of a reply: vLLM's, DeepSeek's and Mistral's.
_BROKEN_OFF = {"abort", "aborted", "error", "insufficient_system_resource"}
_CUT_SHORT = {"model_length", "repetition"}
# A tool's result is refused unless the call comes back with its reasoning: DeepSeek's,
# OpenRouter's, or the signature that Gemini puts inside the call.
_SENT_BACK = ("tool_calls", "reasoning_content", "reasoning_details")


def encode(request: Request, name: str, quirks: Quirks, extra: Mapping[str, Any]) -> bytes:
    body: dict[str, Any] = {"model": name, quirks.length: request.max_tokens + quirks.thinking}
    messages = request.messages
    if quirks.temperature:
        body["temperature"] = min(request.temperature, quirks.max_temperature)
    if quirks.seed:
        body["seed"] = request.seed
    if request.tools:
        body["tools"] = request.tools
    if request.schema is not None:
        forms = forms_of(request.schema)
        if quirks.structured == "schema":
            body["response_format"] = forms.response_format
        elif quirks.structured == "object":
            body["response_format"] = {"type": "json_object"}
        if quirks.structured != "schema" or not quirks.obeys_schema:
            messages = _instructed(messages, forms.instruction)
    if quirks.alternate or not quirks.system:
        messages = _alternating(messages, quirks.system)
    if request.prefill and quirks.prefill:
        messages = [*messages, assistant(request.prefill)]
    body["messages"] = messages
    if extra:
        body = {name: value for name, value in (body | dict(extra)).items() if value is not None}
    return dumps(body)


def _instructed(messages: Sequence[Message], instruction: str) -> Sequence[Message]:
    """Added to the system prompt, where it is part of the prefix that providers cache."""
    first = messages[0]
    if first["role"] == "system" and isinstance(first["content"], str):
        return [system(f"{first['content']}\n\n{instruction}"), *messages[1:]]
    return [system(instruction), *messages]


def _alternating(messages: Sequence[Message], has_system: bool) -> list[Message]:
    turns: list[Message] = []
    for message in messages:
        if message["role"] == "system" and (turns or not has_system):
            message = user(message["content"])
        last = turns[-1] if turns else system("")
        if message["role"] == "assistant" and last["role"] == "system":
            turns += [user("Begin."), message]
        elif turns and last["role"] == message["role"] and _is_text(last) and _is_text(message):
            turns[-1] = {**last, "content": f"{last['content']}\n\n{message['content']}"}
        else:
            turns.append(message)
    return [*turns, user("Begin.")] if turns[-1]["role"] == "system" else turns


def _is_text(message: Message) -> bool:
    return len(message) == 2 and isinstance(message.get("content"), str)


class Answer(NamedTuple):
    text: str
    finish: str
    reasoned: bool
    prompt_tokens: int | None  # None where the server does not say
    cached_tokens: int
    completion_tokens: int
    seconds: float


def decode(response: Response) -> Answer:
    try:
        reply = loads(response.body)
        choice = reply["choices"][0] if reply.get("choices") else reply
        if error := choice.get("error"):  # OpenRouter sends these with status 200
            code = error.get("code") if isinstance(error, dict) else None
            status = code if isinstance(code, int) and code >= 400 else 502
            raise classify(status, response.headers, dumps({"error": error}))
        return _answer(choice, reply.get("usage") or {}, response.seconds)
    except (ValueError, LookupError, TypeError, AttributeError):
        start = response.body[:2000].decode(errors="replace").strip()
        problem = f"the reply is not a chat completion: {start or 'it is blank'}"
        raise Fault(Kind.LOST, "bad_reply", problem) from None


def _answer(choice: Mapping[str, Any], usage: Mapping[str, Any], seconds: float) -> Answer:
    message, finish = choice["message"], str(choice.get("finish_reason") or "stop")
    if finish in _BROKEN_OFF:
        raise Fault(Kind.LOST, "bad_reply", f"the server broke off its reply ({finish})")
    if finish in _CUT_SHORT:
        finish = "length"
    text = message.get("content") or ""
    if not isinstance(text, str):
        text = "".join(part["text"] for part in text if part["type"] == "text")
    reasoning = message.get("reasoning") or message.get("reasoning_content") or ""
    written = len(text) + len(reasoning)
    if "think>" in text:
        # A template may open the block itself, and the bound may cut it before it closes.
        reasoning, text = text, text.rpartition("</think>")[2].partition("<think>")[0].lstrip()
    if message.get("tool_calls") and finish != "length":
        kept = {name: message[name] for name in _SENT_BACK if message.get(name) is not None}
        text, finish = dumps(kept).decode(), "tool_calls"
    elif message.get("refusal") or finish == "content_filter":
        text, finish = str(message.get("refusal") or ""), "refusal"

    prompt, cached = usage.get("prompt_tokens"), 0
    if prompt:
        prompt = int(prompt)
        details = usage.get("prompt_tokens_details") or {}
        cached = min(
            prompt, details.get("cached_tokens") or usage.get("prompt_cache_hit_tokens") or 0
        )
        # Gemini counts thinking in the total alone.
        unsaid = (usage.get("total_tokens") or 0) - prompt
        completion = int(max(usage.get("completion_tokens") or 0, unsaid))
    else:
        prompt, completion = None, -(-max(written, len(text)) // BYTES_PER_TOKEN)
    hidden = (usage.get("completion_tokens_details") or {}).get("reasoning_tokens")
    return Answer(text, finish, bool(reasoning or hidden), prompt, cached, completion, seconds)


def bare_json(text: str) -> str:
    """The JSON in a reply that wraps it in a code fence or in prose."""
    text = text.strip()
    if text[:1] in ("{", "[") and text[-1:] in ("}", "]"):
        return text
    if fenced := _FENCED.search(text):
        return fenced[1].strip()
    start, end = text.find("{"), text.rfind("}")
    return text[start : end + 1] if 0 <= start < end else text
