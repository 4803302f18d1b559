"""A stock AutoGen agent, or a whole team, in one of our seats."""

import asyncio
from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from autogen_agentchat.base import ChatAgent, TaskResult, Team
from autogen_agentchat.messages import BaseChatMessage, TextMessage
from autogen_core import CancellationToken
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
        token = CancellationToken()
        run = asyncio.ensure_future(
            self._agent.run(task=task, cancellation_token=token, output_task_messages=False)
        )
        try:
            result = await asyncio.shield(run)
        except asyncio.CancelledError:
            token.cancel()  # a team whose task is merely cancelled goes on calling its model
            run.cancel()
            raise
        except RuntimeError as error:
            raise self._client.error or error from error.__cause__
        if self._client.error:
            raise self._client.error
        return self.answer(result)
