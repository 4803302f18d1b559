"""A stock AutoGen agent, or a whole team, in one of our seats."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from autogen_agentchat.base import ChatAgent, TaskResult, Team
from autogen_agentchat.messages import BaseChatMessage, TextMessage
from autogen_core.models import ChatCompletionClient

from siminter.agents.role import Role
from siminter.core.records import Turn
from siminter.llm.autogen import AutoGenClient


class AutoGen(Role[Any]):
    """Put it before a seat, as in `class Mine(AutoGen, CRS)`, and write `build`."""

    _told = 0  # the agent keeps its own history, so it is sent only what is new

    @abstractmethod
    def build(self, client: ChatCompletionClient) -> ChatAgent | Team:
        """A fresh agent or team for one conversation. `client` is the role's model."""

    def answer(self, result: TaskResult) -> Any:
        """What the role says or notes: by default, the last message."""
        said = [message for message in result.messages if isinstance(message, BaseChatMessage)]
        return said[-1].to_model_text()

    @cached_property
    def _client(self) -> AutoGenClient:
        return AutoGenClient(self.llm)

    @cached_property
    def _agent(self) -> ChatAgent | Team:
        return self.build(self._client)

    async def respond(self, turns: Sequence[Turn]) -> Any:
        news, self._told = turns[self._told :], len(turns)
        task: list[BaseChatMessage] = [
            TextMessage(source=turn.speaker, content=turn.text)
            for turn in news
            if turn.speaker != self.speaker
        ] or [TextMessage(source="scene", content="Start the conversation.")]
        try:
            result = await self._agent.run(task=task, output_task_messages=False)
        except RuntimeError as error:
            raise self._client.error or error from error.__cause__
        return self.answer(result)
