import asyncio
import socket
from datetime import UTC, datetime
from typing import Literal

import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer
from pydantic import BaseModel, Field, ValidationError

from siminter.core.errors import Halt, InputError, UnitError
from siminter.llm.budget import Budget, BudgetOptions
from siminter.llm.chat import TRIES, Chat
from siminter.llm.fake.options import FAULTS
from siminter.llm.model import Request, assistant, system, user
from siminter.llm.openai import OpenAIModel, OpenAIOptions
from siminter.llm.quirks import Quirks, adapted

PRICE = {"input": 1, "output": 4, "cached": 0.5}
HELLO = Request([user("Hello")], 50, 0.0, 0)


class Verdict(BaseModel):
    label: Literal["good", "bad"]
    reason: str = ""


@pytest.fixture
async def opened(monkeypatch):
    monkeypatch.setattr("siminter.net.endpoint.FIRST_BACKOFF", 0.001)
    parts = []
    yield parts
    for part in reversed(parts):
        await part.close()


@pytest.fixture
def model(opened):
    def build(url, budget=None, label="default", quirks=None, **options):
        options = OpenAIOptions(**{"name": "m", "base_url": url, "price": PRICE, **options})
        opened.append(OpenAIModel(label, options, budget or Budget(), quirks=quirks))
        return opened[-1]

    return build


@pytest.fixture
def provider(opened):
    """A server with no listing, whose `reply` maps a request's body to text or to a response."""

    async def start(reply):
        bodies = []

        async def handler(request):
            if request.path != "/v1/chat/completions":
                return web.Response(status=404)
            bodies.append(await request.json())
            said = reply(bodies[-1])
            return completion(said) if isinstance(said, str) else said

        opened.append(server := RawTestServer(handler))
        await server.start_server()
        return str(server.make_url("/v1")), bodies

    return start


def completion(text, finish="stop", usage=None):
    choice = {"message": {"content": text}, "finish_reason": finish}
    return web.json_response({"choices": [choice], "usage": usage})


def complaint(message, status=400):
    return web.json_response({"error": {"message": message}}, status=status)


async def talk(model, calls):
    chats = [Chat(model, "role", seed) for seed in range(calls)]
    texts = [chat.text("Hello") for chat in chats]
    return await asyncio.gather(*texts, *(chat.json("Well?", Verdict) for chat in chats))


@pytest.mark.parametrize("group", ["transport", "wrapping"])
async def test_faults_outside_the_text_leave_replies_unchanged(fake, model, group):
    clean = await talk(model(fake.url, rpm=1e6), 60)
    fake.configure(faults={group: 0.3}, seed=1)
    assert await talk(model(fake.url, rpm=1e6, timeout=1), 60) == clean
    assert all(fake.stats[fault] for fault in FAULTS[group])


@pytest.mark.parametrize(
    ("fault", "reason"),
    [(name, name) for name in FAULTS["reply"] if name != "spaces"] + [("spaces", "empty")],
)
async def test_an_unusable_reply_is_asked_again_differently_then_counted(
    fake, model, fault, reason
):
    fake.configure(faults={fault: 1})
    with pytest.raises(UnitError) as caught:
        await Chat(model(fake.url), "role", 0).json("Well?", Verdict)
    assert (caught.value.reason, len(fake.requests)) == (reason, TRIES)
    first, second = ((body["messages"], body["max_tokens"]) for body in fake.requests[:2])
    assert first != second


async def test_a_cut_off_reply_gets_more_room_and_the_same_prompt(provider, model):
    url, bodies = await provider(
        lambda body: completion("Hal", "length") if body["max_tokens"] < 20 else "Whole."
    )
    assert await Chat(model(url), "role", 0).text("Hello", max_tokens=10) == "Whole."
    assert bodies[0]["messages"] == bodies[1]["messages"]


async def test_a_model_that_reasons_is_given_room_for_it(provider, model):
    url, _ = await provider(
        lambda body: (
            "Hm.</think>Yes." if body["max_tokens"] > 999 else completion("<think>H", "length")
        )
    )
    assert await Chat(model(url), "role", 0).text("Hello", max_tokens=10) == "Yes."


async def test_an_overflow_fails_one_call_and_no_credit_halts_all(fake, model):
    client = model(fake.url)
    fake.configure(faults={"context": 1})
    with pytest.raises(UnitError, match="longer context"):
        await client.complete(HELLO)
    fake.configure(faults={"no_credit": 1})
    for _ in range(2):
        with pytest.raises(Halt, match="Add credit"):
            await client.complete(HELLO)
    assert fake.stats["requests"] == 2


async def test_requests_adapt_once_to_what_a_server_complains_of(provider, model):
    def reply(body):
        if "max_tokens" in body:
            return complaint("'max_tokens' is not supported. Use 'max_completion_tokens'.")
        if body["response_format"]["type"] == "json_schema":
            return complaint("This response_format type is unavailable")
        if [message["role"] for message in body["messages"]] != [
            "system",
            "user",
            "assistant",
            "user",
        ]:
            return complaint("Conversation roles must alternate", 500)
        assert '"enum":["good","bad"]' in body["messages"][0]["content"]
        return '{"label": "good"}'

    url, bodies = await provider(reply)
    chat, messages = (
        Chat(model(url), "role", 0),
        [system("S"), assistant("A"), user("B"), user("C")],
    )
    assert await chat.json(messages, Verdict) == await chat.json(messages, Verdict)
    assert len(bodies) == 4 + 1


async def test_an_adaptation_that_does_not_help_is_not_kept(provider, model):
    url, bodies = await provider(
        lambda body: complaint("Bad input: temperature") if "Bad" in str(body) else "Hi"
    )
    chat = Chat(model(url), "role", 0)
    with pytest.raises(UnitError):
        await chat.text("Bad")
    await chat.text("Fine", temperature=0.2)
    assert bodies[-1]["temperature"] == 0.2


async def test_a_setting_that_every_request_fails_on_halts(provider, model):
    url, bodies = await provider(lambda body: complaint("Unknown parameter: effort"))
    client = model(url, extra={"effort": "low", "seed": None}, concurrency=1)
    errors = await asyncio.gather(
        *(client.complete(HELLO) for _ in range(50)), return_exceptions=True
    )
    assert type(errors[-1]) is Halt
    assert len(bodies) == 10
    assert (bodies[0]["effort"], "seed" in bodies[0]) == ("low", False)


@pytest.mark.parametrize(
    ("can", "said", "text"), [(True, " X", "Try X"), (True, "Try X", "Try X"), (False, "X", "X")]
)
async def test_a_prefill_is_used_only_where_the_server_continues_it(
    provider, model, can, said, text
):
    url, bodies = await provider(lambda body: said)
    chat = Chat(model(url, quirks=Quirks(prefill=can)), "role", 0)
    assert await chat.text("Hello", prefill="Try") == text
    assert (bodies[0]["messages"][-1] == assistant("Try")) is can


async def test_cost_counts_cached_tokens_once_and_hidden_thinking(provider, model):
    usage = {"prompt_tokens": 1000, "completion_tokens": 10, "total_tokens": 1100}
    usage |= {"prompt_cache_hit_tokens": 400, "prompt_tokens_details": {"cached_tokens": 400}}
    url, _ = await provider(lambda body: completion("Hi", usage=usage))
    reply = await model(url).complete(HELLO)
    assert reply.usage == (1000, 400, 100, pytest.approx((600 + 200 + 400) / 1e6))


async def test_missing_usage_is_estimated(provider, model):
    url, _ = await provider(lambda body: "word " * 20)
    usage = (await model(url).complete(Request([user("word " * 800)], 50, 0.0, 0))).usage
    assert (usage.prompt_tokens, usage.completion_tokens) == (pytest.approx(1000, rel=0.1), 25)


async def test_a_prompt_that_the_server_cut_in_silence_is_a_failure(provider, model):
    url, _ = await provider(lambda body: completion("Hi", usage={"prompt_tokens": 4096}))
    client = model(url, quirks=Quirks(drops_turns=True))
    await client.complete(Request([user("word " * 3500)], 50, 0.0, 0))
    with pytest.raises(UnitError, match="only 4,096 tokens"):
        await client.complete(Request([user("word " * 8000)], 50, 0.0, 0))


async def test_prices_are_looked_up_and_a_money_budget_needs_one(fake, model):
    assert model(fake.url, name="gpt-4o-mini", price=None).price(2000, 1000, 1000) == pytest.approx(
        (0.15 + 0.075 + 0.6) / 1000
    )
    assert model(fake.url, price=None).price(1, 0, 1) is None
    with pytest.raises(InputError, match=r"models\.default\.price"):
        model(fake.url, Budget(BudgetOptions(usd=1)), price=None)


@pytest.mark.parametrize(("unit", "limit"), [("tokens", 20_000), ("usd", 0.03)])
async def test_a_thousand_calls_at_once_use_the_budget_and_do_not_pass_it(fake, model, unit, limit):
    budget = Budget(BudgetOptions(**{unit: limit}))
    client, request = model(fake.url, budget, rpm=1e6), Request([user("word " * 80)], 200, 0.0, 0)
    calls = (client.complete(request) for _ in range(1000))
    results = await asyncio.gather(*calls, return_exceptions=True)
    assert 0.96 * limit < getattr(budget, unit) <= limit
    assert budget.tokens == fake.stats["tokens"]
    assert f"Raise budget.{unit}" in str(results[-1])


async def test_entries_for_one_model_share_the_lower_limit(fake, model):
    budget = Budget()
    first, second = model(fake.url, budget, rpm=900), model(f"{fake.url}/", budget, "b", rpm=600)
    other = model(fake.url, budget, "c", name="another")
    await asyncio.gather(*(client.complete(HELLO) for client in (first, second, other)))
    assert (first.state().requests, first.state().rpm_limit, second.state()) == (2, 600, None)
    assert other.state().requests == 1


async def test_the_fake_is_recognised_with_no_chat_call(fake, model):
    client = model(fake.url)
    assert (await client.identify()).fake
    await client.start()
    assert fake.stats["requests"] == 0


async def test_a_server_with_no_listing_is_probed_once(provider, model):
    url, bodies = await provider(lambda body: "OK")
    client = model(f"{url}/chat/completions")
    assert not (await client.identify()).fake
    await client.start()
    assert len(bodies) == 1


async def test_the_probe_names_an_unknown_model(provider, model):
    url, _ = await provider(lambda body: complaint("The model `m` does not exist", 404))
    with pytest.raises(InputError, match="Check the model's `name`"):
        await model(url).start()


async def test_a_key_is_sent_only_when_named_and_is_never_repeated(fake, model, monkeypatch):
    fake.configure(key="right-key")
    monkeypatch.setenv("OPENAI_API_KEY", "right-key\r\n")
    monkeypatch.setenv("OTHER", "wrong-key")
    await model(fake.url, api_key_env="OPENAI_API_KEY").identify()
    with pytest.raises(InputError, match="None was sent"):
        await model(fake.url).identify()
    with pytest.raises(InputError, match=r"provided: \[hidden\]"):
        await model(fake.url, api_key_env="OTHER").identify()
    with pytest.raises(InputError, match="export UNSET_KEY="):
        model(fake.url, api_key_env="UNSET_KEY")


async def test_an_unreachable_endpoint_says_what_to_check(model):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="that the server is running"):
            await model(f"http://127.0.0.1:{closed.getsockname()[1]}/v1").identify()


@pytest.mark.parametrize(
    "setting",
    [
        {"base_url": "localhost:8000"},
        {"base_url": "http://me:pw@127.0.0.1/v1"},
        {"base_url": "http://127.0.0.1/v1?key=abc"},
        {"api_key_env": "sk-proj-abc"},
        {"extra": {"stream": True}},
    ],
)
def test_settings_that_would_leak_or_break_a_call_are_refused(setting):
    with pytest.raises(ValidationError):
        OpenAIOptions(**{"name": "m", "base_url": "http://127.0.0.1/v1", **setting})


def test_limits_addresses_and_prices_shape_no_result():
    plain = OpenAIOptions(name="m", base_url="http://127.0.0.1/v1")
    limits = {"rpm": 1, "tpm": 1, "concurrency": 1, "timeout": 1, "outage": 1, "price": PRICE}
    moved = OpenAIOptions(name="m", base_url="http://localhost/v1", api_key_env="K", **limits)
    assert plain.identity() == moved.identity()
    assert plain.identity() != plain.model_copy(update={"extra": {"top_p": 0.5}}).identity()


@pytest.mark.parametrize("finish", ["insufficient_system_resource", "abort", "error", "repetition"])
async def test_half_a_reply_from_a_server_that_gave_up_is_not_a_turn(provider, model, finish):
    replies = iter([completion("I would never", finish), "I would never miss it."])
    url, bodies = await provider(lambda body: next(replies))
    assert await Chat(model(url), "role", 0).text("Hello") == "I would never miss it."
    assert bodies[0]["messages"] == bodies[1]["messages"]


async def test_a_bound_never_grows_past_what_the_model_takes(provider, model):
    def reply(body):
        if body["max_tokens"] > 8192:
            return complaint("Invalid max_tokens value, the valid range of max_tokens is [1, 8192]")
        return "Brief." if len(body["messages"]) > 1 else completion("On and on", "length")

    url, bodies = await provider(reply)
    assert await Chat(model(url), "role", 0).text("Hello", max_tokens=3000) == "Brief."
    assert [body["max_tokens"] for body in bodies] == [3000, 6000, 12000, 6000]


async def test_one_schema_that_a_server_cannot_take_weakens_no_other(provider, model):
    class Link(BaseModel):
        label: str = Field(json_schema_extra={"format": "uri"})

    def reply(body):
        if "uri" in str(body["response_format"]):
            return complaint("Invalid schema for response_format 'reply': 'uri' is not a format.")
        return '{"label": "good"}'

    url, bodies = await provider(reply)
    chat = Chat(model(url), "role", 0)
    await chat.json("Where?", Link)
    await chat.json("Well?", Verdict)
    asked = [body["response_format"]["type"] for body in bodies]
    assert asked == ["json_schema", "json_object", "json_schema"]


async def test_a_bound_that_reasoning_used_up_is_widened_even_when_said_as_an_error(
    provider, model
):
    said = "Could not finish the message because max_tokens or model output limit was reached."
    url, _ = await provider(lambda body: "Yes." if body["max_tokens"] > 999 else complaint(said))
    client = model(url)
    await client.start()
    assert await Chat(client, "role", 0).text("Hello", max_tokens=10) == "Yes."


@pytest.mark.parametrize(
    "said",
    [
        "It does not support successive user or assistant messages. You should interleave them.",
        "The first message (except the system message) must be a user message.",
    ],
)
def test_a_complaint_about_the_order_of_roles_is_understood(said):
    assert adapted(Quirks(), said, has_schema=False) == Quirks(alternate=True)


async def test_a_providers_complaint_is_read_through_openrouter(provider, model):
    raw = '{"error": {"message": "This model does not support response_format json_schema"}}'
    error = {"message": "Provider returned error", "code": 400, "metadata": {"raw": raw}}

    def reply(body):
        if body["response_format"]["type"] == "json_schema":
            return web.json_response({"error": error}, status=400)
        return '{"label": "good"}'

    url, _ = await provider(reply)
    assert (await Chat(model(url), "role", 0).json("Well?", Verdict)).label == "good"


async def test_json_that_the_server_itself_found_malformed_is_asked_for_again(provider, model):
    error = {"message": "Failed to generate JSON.", "code": "json_validate_failed"}
    replies = iter([web.json_response({"error": error}, status=400), '{"label": "bad"}'])
    url, _ = await provider(lambda body: next(replies))
    assert (await Chat(model(url), "role", 0).json("Well?", Verdict)).label == "bad"


async def test_a_tool_call_that_was_cut_off_is_no_call(provider, model):
    call = {"id": "1", "function": {"name": "find", "arguments": '{"gen'}}
    choice = {"message": {"tool_calls": [call]}, "finish_reason": "length"}
    url, _ = await provider(lambda body: web.json_response({"choices": [choice]}))
    assert (await model(url).complete(HELLO)).finish == "length"


async def test_a_price_follows_the_hour_of_the_call(model, monkeypatch):
    deepseek = model("https://api.deepseek.com", name="deepseek-chat-v3-0324", price=None)
    prices = []
    for hour in (12, 20):
        moment = datetime(2025, 6, 2, hour, tzinfo=UTC).timestamp()
        monkeypatch.setattr("siminter.llm.prices.time.time", lambda moment=moment: moment)
        prices.append(deepseek.price(1_000_000, 0, 0))
    assert prices == pytest.approx([0.27, 0.135])
