"""AutoGen's own agents and teams on our client, against a loopback provider."""

import asyncio
from contextlib import asynccontextmanager

import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer
from autogen_agentchat.agents import AssistantAgent
from autogen_agentchat.teams import RoundRobinGroupChat
from autogen_agentchat.tools import AgentTool

import siminter
from siminter.core.errors import UnitError
from siminter.llm.budget import Budget
from siminter.llm.openai import OpenAIModel, OpenAIOptions
from tests.crs_adapters.seating import seated


@asynccontextmanager
async def talking(build, reply):
    """Yields a conversation with what `build` makes, and the requests that `reply` answers."""
    bodies = []

    async def handler(request):
        bodies.append(await request.json())
        said = reply(bodies[-1])
        is_error = isinstance(said, web.Response)
        return said if is_error else web.json_response({"choices": [{"message": said}]})

    class Mine(siminter.AutoGen, siminter.CRS):
        def build(self, client):
            return build(client)

    async with RawTestServer(handler) as server:
        options = OpenAIOptions(name="m", base_url=str(server.make_url("/v1")))
        model = OpenAIModel("default", options, Budget())
        try:
            async with seated({"type": Mine}, model=model) as talk:
                yield talk(), bodies
        finally:
            await model.close()


def calling(name, arguments, **more):
    return {
        "id": "1",
        "type": "function",
        "function": {"name": name, "arguments": arguments},
    } | more


async def test_a_tool_call_goes_back_with_its_signature_and_reasoning():
    call = calling("find", "{}", extra_content={"google": {"thought_signature": "c2ln"}})
    message = {"content": None, "tool_calls": [call], "reasoning_content": "Look it up."}

    async def find() -> str:
        return "Heat"

    def build(client):
        return AssistantAgent("bot", client, tools=[find], reflect_on_tool_use=True)

    def reply(body):
        return message if len(body["messages"]) == 2 else {"content": "Try Heat."}

    async with talking(build, reply) as (talk, bodies):
        assert (await talk.say("Hello")).text == "Try Heat."
        await talk.say("Another?")
    assert [one for one in bodies[-1]["messages"] if one["role"] == "assistant"] == [
        {"role": "assistant", **message},
        {"role": "assistant", "content": "Try Heat.", "reasoning_content": ""},
    ]


async def test_a_models_failure_inside_a_tool_is_not_spoken_as_a_turn():
    def build(client):
        return AssistantAgent("bot", client, tools=[AgentTool(AssistantAgent("expert", client))])

    def reply(body):
        if "tools" in body:
            return {"tool_calls": [calling("expert", '{"task": "Choose."}')]}
        return web.Response(status=400, text="The maximum context length is 9.")

    async with talking(build, reply) as (talk, _):
        with pytest.raises(UnitError) as caught:
            await talk.say("Hello")
    assert (caught.value.owner, caught.value.reason) == ("model", "context")


def team(client, turns):
    agents = [AssistantAgent(name, client) for name in ("drafter", "editor")]
    return RoundRobinGroupChat(agents, max_turns=turns)


async def test_the_voices_of_a_team_are_told_apart():
    async with talking(lambda c: team(c, 2), lambda _: {"content": "Heat."}) as (talk, bodies):
        await talk.say("Hello")
    heard = [[one["content"] for one in body["messages"][1:]] for body in bodies]
    assert heard == [["Hello"], ["user: Hello", "drafter: Heat."]]


async def test_a_dismissed_team_makes_no_more_calls():
    def reply(body):
        saying.cancel()
        return {"content": "Heat."}

    async with talking(lambda client: team(client, 20), reply) as (talk, bodies):
        saying = asyncio.create_task(talk.say("Hello"))
        await asyncio.wait([saying])
        await asyncio.sleep(0.2)
    assert len(bodies) == 1
