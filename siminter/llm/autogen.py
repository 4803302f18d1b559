"""Our client as AutoGen's, so that its agents get the run's limits, journal and cost."""

import asyncio
from collections.abc import AsyncGenerator, Iterator, Mapping, Sequence
from typing import Any, Literal

from autogen_core import CancellationToken, FunctionCall
from autogen_core.models import (
    AssistantMessage,
    ChatCompletionClient,
    CreateResult,
    LLMMessage,
    ModelCapabilities,
    ModelInfo,
    RequestUsage,
    SystemMessage,
    UserMessage,
)
from autogen_core.tools import Tool, ToolSchema
from pydantic import BaseModel, ValidationError

from siminter.core.errors import InputError, SimInterError
from siminter.core.json import loads
from siminter.llm.chat import Chat
from siminter.llm.model import Message, Request, assistant, system, user

CONTEXT_TOKENS = 128_000  # assumed: an endpoint does not say, and it reports an overflow itself


class _Function(BaseModel):
    name: str
    arguments: str


class _ToolCall(BaseModel):
    id: str
    function: _Function


class _Calling(BaseModel):
    tool_calls: list[_ToolCall]


class AutoGenClient(ChatCompletionClient):
    """The token counts that AutoGen sees are estimates, so a replayed run sees the same ones.

    The run's own accounts use what the endpoint reports.
    """

    def __init__(self, chat: Chat, max_tokens: int = 1000, temperature: float = 0.7) -> None:
        self._chat = chat
        self._settings = {"max_tokens": max_tokens, "temperature": temperature}
        self._usage = RequestUsage(0, 0)
        self._callers: dict[str, Message] = {}  # the model's own messages, by their tool calls
        # A team hides it inside a RuntimeError, and a tool turns it into text.
        self.error: SimInterError | None = None

    async def create(
        self,
        messages: Sequence[LLMMessage],
        *,
        tools: Sequence[Tool | ToolSchema] = (),
        tool_choice: Tool | Literal["auto", "required", "none"] = "auto",
        json_output: bool | type[BaseModel] | None = None,
        extra_create_args: Mapping[str, Any] = {},
        cancellation_token: CancellationToken | None = None,
    ) -> CreateResult:
        if unknown := extra_create_args.keys() - self._settings.keys():
            raise InputError(f"Set '{min(unknown)}' on the study's model, not on an AutoGen call.")
        offered = [tool_choice] if isinstance(tool_choice, Tool) else tools
        record = json_output if isinstance(json_output, type) else None
        schema = record.model_json_schema() if record else {"type": "object"}
        request = Request(
            list(self._converted(messages)),
            **{**self._settings, **extra_create_args},
            seed=0,
            schema=schema if json_output else None,
            tools=[] if tool_choice == "none" else list(map(_describe, offered)),
        )

        def parse(text: str) -> str | list[FunctionCall]:
            if request.tools and (calls := _tool_calls(text)):
                self._callers[repr(calls)] = loads(text)
                return calls
            if tool_choice not in ("auto", "none"):
                raise ValueError("Answer by calling a tool.")
            if record:
                record.model_validate_json(text)
            elif json_output:
                loads(text)
            return text

        call = asyncio.create_task(self._chat.call(request, parse))
        if cancellation_token:
            cancellation_token.link_future(call)
        try:
            content = await call
        except SimInterError as error:
            self.error = error
            raise
        usage = RequestUsage(self.count_tokens(messages, tools=tools), len(str(content)) // 4)
        self._usage.prompt_tokens += usage.prompt_tokens
        self._usage.completion_tokens += usage.completion_tokens
        finish: Any = "stop" if isinstance(content, str) else "function_calls"
        return CreateResult(finish_reason=finish, content=content, usage=usage, cached=False)

    def _converted(self, messages: Sequence[LLMMessage]) -> Iterator[Message]:
        # Several voices are named in the text, since some providers refuse a message's `name`.
        voices = {message.source for message in messages if isinstance(message, UserMessage)}
        # Once it has called a tool, DeepSeek wants this field in every message of its own.
        reasons = any("reasoning_content" in caller for caller in self._callers.values())
        blank = {"reasoning_content": ""} if reasons else {}
        for message in messages:
            if isinstance(message, SystemMessage):
                yield system(message.content)
            elif isinstance(message, UserMessage):
                parts = [message.content] if isinstance(message.content, str) else message.content
                text = "\n".join(part for part in parts if isinstance(part, str))
                yield user(f"{message.source}: {text}" if len(voices) > 1 else text)
            elif isinstance(message, AssistantMessage):
                yield {**blank, **_said(message), **self._callers.get(repr(message.content), {})}
            else:
                for result in message.content:
                    yield {
                        "role": "tool",
                        "tool_call_id": result.call_id,
                        "content": result.content,
                    }

    async def create_stream(
        self, messages: Sequence[LLMMessage], **settings: Any
    ) -> AsyncGenerator[str | CreateResult, None]:
        yield await self.create(messages, **settings)

    async def close(self) -> None:
        """The model belongs to the run."""

    def total_usage(self) -> RequestUsage:
        return self._usage

    actual_usage = total_usage

    def count_tokens(
        self, messages: Sequence[LLMMessage], *, tools: Sequence[Tool | ToolSchema] = ()
    ) -> int:
        texts = [*(message.content for message in messages), *map(_describe, tools)]
        return sum(len(str(text)) for text in texts) // 4

    def remaining_tokens(
        self, messages: Sequence[LLMMessage], *, tools: Sequence[Tool | ToolSchema] = ()
    ) -> int:
        return CONTEXT_TOKENS - self.count_tokens(messages, tools=tools)

    @property
    def model_info(self) -> ModelInfo:
        return ModelInfo(
            **self.capabilities,
            family="unknown",
            structured_output=True,
            multiple_system_messages=True,
        )

    @property
    def capabilities(self) -> ModelCapabilities:
        return {"vision": False, "function_calling": True, "json_output": True}


def _describe(tool: Tool | ToolSchema) -> Mapping[str, Any]:
    return {"type": "function", "function": tool.schema if isinstance(tool, Tool) else tool}


def _tool_calls(text: str) -> list[FunctionCall]:
    try:
        calls = _Calling.model_validate_json(text).tool_calls
    except ValidationError:
        return []
    return [FunctionCall(call.id, call.function.arguments, call.function.name) for call in calls]


def _said(message: AssistantMessage) -> Message:
    if isinstance(message.content, str):
        return assistant(message.content)
    calls = [
        {
            "id": call.id,
            "type": "function",
            "function": {"name": call.name, "arguments": call.arguments},
        }
        for call in message.content
    ]
    return {"role": "assistant", "content": message.thought, "tool_calls": calls}
