import datetime
from typing import Annotated, Literal

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel, Field

from siminter.agents.transcript import transcript
from siminter.core.json import loads
from siminter.core.records import Turn
from siminter.llm.fake.model import answer
from siminter.llm.model import Request, user
from siminter.llm.quirks import Quirks, quirks_for
from siminter.llm.schema import strict
from siminter.llm.wire import bare_json, encode


class Cat(BaseModel):
    kind: Literal["cat"]
    kittens: list["Cat"] = Field([], max_length=1)


class Dog(BaseModel):
    kind: Literal["dog"]
    born: datetime.date


class Everything(BaseModel):
    pet: Annotated[Cat | Dog, Field(discriminator="kind")]
    dog: Dog = Field(description="Beside a reference")
    default: int = Field(3, gt=2, lt=5, json_schema_extra={"better": "higher"})
    share: float | None = Field(None, gt=0, le=0.01)
    debt: int = Field(lt=-7, multiple_of=5)
    title: str = Field(min_length=30, max_length=31)
    marks: list[bool] = Field(min_length=6)


class Open(BaseModel):
    counts: dict[str, int]
    pair: tuple[int, str]


class Quoted(BaseModel):
    quote: str


def asked(request, quirks):
    return loads(encode(request, "m", quirks, {}))


def test_a_strict_schema_has_only_what_openai_accepts():
    tight = strict(Everything.model_json_schema())
    assert tight["required"] == list(Everything.model_fields)
    assert tight["$defs"]["Cat"]["additionalProperties"] is False
    properties = tight["properties"]
    assert properties["dog"] == {"$ref": "#/$defs/Dog"}
    assert list(properties["pet"]) == ["anyOf"]
    assert properties["default"] == {
        "type": "integer",
        "exclusiveMinimum": 2,
        "exclusiveMaximum": 5,
    }
    assert strict(Open.model_json_schema()) is None


@pytest.mark.parametrize("output", [Everything, Open])
@given(seed=st.integers(0, 2**31), structured=st.sampled_from(["schema", "object", "prompt"]))
def test_the_fake_fits_a_schema_however_it_is_asked_for(output, seed, structured):
    schema = output.model_json_schema()
    body = asked(Request([user("Go")], 999, 0, seed, schema), Quirks(structured=structured))
    reply = answer(body)
    text = reply["choices"][0]["message"]["content"]
    output.model_validate_json(text)
    jsonschema.Draft202012Validator(schema).validate(loads(text))
    assert answer(body) == reply


@given(said=st.text(min_size=1))
def test_the_fakes_quotes_are_the_users_words(said):
    turns = [Turn(speaker="crs", text="Not mine."), Turn(speaker="user", text=said)]
    request = Request([user(transcript(turns))], 9999, 0, 0, Quoted.model_json_schema())
    text = answer(asked(request, Quirks()))["choices"][0]["message"]["content"]
    assert Quoted.model_validate_json(text).quote in said


def test_the_fake_calls_an_offered_tool_then_answers():
    function = {"name": "find", "parameters": Dog.model_json_schema()}
    body = {"messages": [user("Go")], "tools": [{"type": "function", "function": function}]}
    (call,) = answer(body)["choices"][0]["message"]["tool_calls"]
    Dog.model_validate_json(call["function"]["arguments"])
    body["messages"].append({"role": "tool", "content": "Found"})
    assert answer(body)["choices"][0]["finish_reason"] == "stop"


@pytest.mark.parametrize(
    ("url", "name", "parameters", "in_prompt"),
    [
        ("https://api.openai.com/v1", "gpt-4o", "max_completion_tokens seed temperature", False),
        ("https://api.openai.com/v1", "o3-mini", "max_completion_tokens seed", False),
        ("https://api.anthropic.com/v1", "claude", "max_tokens temperature", True),
        ("http://127.0.0.1:8000/v1", "llama", "max_tokens seed temperature", True),
    ],
)
def test_a_body_holds_only_what_its_provider_takes(url, name, parameters, in_prompt):
    body = asked(Request([user("Go")], 9, 0, 0, Dog.model_json_schema()), quirks_for(url, name))
    assert body.keys() - {"model", "messages", "response_format"} == set(parameters.split())
    assert ("born" in str(body["messages"])) is in_prompt


@pytest.mark.parametrize("wrapping", ["%s", "```json\n%s\n```", "Sure: %s. Done!", "```\n%s```"])
@pytest.mark.parametrize("value", ['{"a": {"b": 1}}', '{"a": "```x```"}'])
def test_json_is_found_inside_its_wrapping(wrapping, value):
    assert bare_json(wrapping % value) == value
