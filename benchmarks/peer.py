"""One peer making recorded calls. peers.py runs it in an environment that has the peers."""

import asyncio
import itertools
import json
import resource
import sys
import tempfile
from pathlib import Path

name, url, recording = sys.argv[1:4]
conversations, live, length = map(int, sys.argv[4:7])
calls = json.loads(Path(recording).read_text(encoding="utf-8"))


def script(number):
    return [calls[(number * length + step) % len(calls)] for step in range(length)]


async def hold_all(hold):
    numbers = iter(range(conversations))

    async def slot():
        for number in numbers:
            await hold(number)

    await asyncio.gather(*(slot() for _ in range(live)))


async def bare():
    import aiohttp

    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as session:

        async def hold(number):
            for call in script(number):
                async with session.post(f"{url}/chat/completions", json=call) as reply:
                    assert (await reply.json())["choices"]

        await hold_all(hold)


async def sdk():
    from openai import AsyncOpenAI, DefaultAioHttpClient

    async with AsyncOpenAI(base_url=url, api_key="x", http_client=DefaultAioHttpClient()) as client:

        async def hold(number):
            for call in script(number):
                assert (await client.chat.completions.create(**call)).choices

        await hold_all(hold)


async def autogen():
    """A team makes its own calls, so it gets the recorded system prompts and number of calls."""
    from autogen_agentchat.agents import AssistantAgent
    from autogen_agentchat.teams import RoundRobinGroupChat
    from autogen_ext.models.openai import OpenAIChatCompletionClient

    abilities = dict.fromkeys(("vision", "function_calling", "json_output", "structured_output"))
    client = OpenAIChatCompletionClient(
        model="fake", base_url=url, api_key="x", model_info={**abilities, "family": "unknown"}
    )
    spoken = (call["messages"][0]["content"] for call in calls if "response_format" not in call)
    briefs = itertools.cycle(list(spoken))

    async def hold(number):
        agents = [AssistantAgent(who, client, system_message=next(briefs)) for who in "ab"]
        await RoundRobinGroupChat(agents, max_turns=length).run(task="Hello.")

    await hold_all(hold)


async def inspect():
    from inspect_ai import Task, eval_async
    from inspect_ai.dataset import Sample
    from inspect_ai.model import ChatMessage, get_model
    from inspect_ai.solver import solver
    from pydantic import TypeAdapter

    messages = TypeAdapter(list[ChatMessage])

    @solver
    def replay():
        async def solve(state, generate):
            for call in script(state.sample_id - 1):
                await get_model().generate(messages.validate_python(call["messages"]))
            return state

        return solve

    task = Task([Sample("Hello.") for _ in range(conversations)], solver=replay())
    with tempfile.TemporaryDirectory() as logs:
        model = get_model("openai-api/fake/fake", base_url=url, api_key="x")
        (log,) = await eval_async(task, model, max_connections=live, log_dir=logs)
    assert log.status == "success"


_, most = resource.getrlimit(resource.RLIMIT_NOFILE)
resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, 65536), most))
asyncio.run({"aiohttp": bare, "openai": sdk, "autogen": autogen, "inspect": inspect}[name]())
