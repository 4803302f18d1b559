"""A judge or an observer declared in the study file: a prompt, and the fields of its answer."""

from collections.abc import Sequence
from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, Field, create_model, model_validator

from siminter.agents.questions import ReaderOptions, is_small
from siminter.agents.role import Role
from siminter.agents.seats import Judge, Observer
from siminter.agents.transcript import transcript
from siminter.core.options import Options
from siminter.core.records import Note, Record, Turn
from siminter.llm.model import system, user

_TYPES = {"bool": bool, "int": int, "float": float, "str": str}


class Output(Options):
    """One field of the answer."""

    type: Literal["bool", "int", "float", "str"] = "str"
    description: str | None = None
    choices: tuple[str, ...] | None = Field(None, min_length=2)
    range: tuple[float, float] | None = None
    """The lowest and the highest value of a number."""
    aggregate: Literal["mean", "sum", "min", "max"] | None = None
    """How one user's values are combined; by default, their mean."""
    better: Literal["higher", "lower"] | None = None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.range and (self.type not in ("int", "float") or self.range[0] >= self.range[1]):
            raise ValueError("`range: [lowest, highest]` goes with `type: int` or `type: float`")
        if self.choices and self.type != "str":
            raise ValueError("`choices` are words, so leave `type` out")
        return self

    def field(self) -> Any:
        kind: Any = Literal[self.choices] if self.choices else _TYPES[self.type]
        low, high = map(kind, self.range) if self.range else (None, None)
        extra = self.model_dump(include={"aggregate", "better"}, exclude_none=True)
        return kind, Field(description=self.description, ge=low, le=high, json_schema_extra=extra)


def _long_form(field: object) -> object:
    if isinstance(field, list):
        return {"choices": field}
    return field if isinstance(field, dict) else {"type": getattr(field, "__name__", field)}


class DeclaredOptions(ReaderOptions):
    prompt: str = Field(min_length=1)
    """What to ask about the conversation. It is sent as written."""
    fields: dict[str, Annotated[Output, BeforeValidator(_long_form)]] = Field(min_length=1)
    """By name: bool, int, float, str, a list of choices, or the long form."""

    @model_validator(mode="after")
    def _plain_names(self) -> Self:
        for name in self.fields:
            if not name.isidentifier() or name.startswith("_") or hasattr(BaseModel, name):
                raise ValueError(f"'{name}' cannot name a field; use another word, without spaces")
        return self

    @cached_property
    def record(self) -> type[BaseModel]:
        return _record(self.fields)

    @cached_property
    def singles(self) -> list[type[BaseModel]]:
        return [_record({name: output}) for name, output in self.fields.items()]


def _record(fields: dict[str, Output]) -> type[BaseModel]:
    definitions = {name: output.field() for name, output in fields.items()}
    return create_model("Answer", __base__=Record, **definitions)


async def _answer(role: Role[Any], turns: Sequence[Turn]) -> dict[str, Any]:
    options: DeclaredOptions = role.options
    brief = system(role.prompts.render("system", prompt=options.prompt))
    values: dict[str, Any] = {}
    for record in options.singles if is_small(role) else [options.record]:
        fields = {name: options.fields[name] for name in record.model_fields}
        question = role.prompts.render("answer", fields=fields)
        answer = await role.llm.json(
            [brief, user(f"{transcript(turns)}\n{question}")],
            record,
            max_tokens=options.max_tokens,
            temperature=options.temperature,
        )
        values |= answer.model_dump()
    return values


class PromptJudge(Judge):
    """Answers a study's own question about each finished conversation."""

    Options = DeclaredOptions
    needs_model = True
    prompt_file = "declared"

    @classmethod
    def output(cls, options: DeclaredOptions) -> type[BaseModel]:
        return options.record

    async def respond(self, turns: Sequence[Turn]) -> BaseModel:
        return self.output(self.options)(**await _answer(self, turns))


class ObserverOptions(DeclaredOptions):
    end_when: str | None = None
    """A bool field that ends the conversation when it is true."""

    @model_validator(mode="after")
    def _ends_on_a_bool(self) -> Self:
        if self.end_when and getattr(self.fields.get(self.end_when), "type", None) != "bool":
            raise ValueError(f"`end_when` should name a bool field, and '{self.end_when}' is none")
        return self


class PromptObserver(Observer):
    """Answers a study's own question after each exchange."""

    Options = ObserverOptions
    needs_model = True
    prompt_file = "declared"

    @classmethod
    def can_end(cls, options: ObserverOptions) -> bool:
        return options.end_when is not None

    @classmethod
    def output(cls, options: ObserverOptions) -> type[BaseModel]:
        return options.record

    async def respond(self, turns: Sequence[Turn]) -> Note:
        values = await _answer(self, turns)
        return Note(values=values, end=values.get(self.options.end_when, False))
