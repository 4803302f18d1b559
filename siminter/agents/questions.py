"""A judge states its questions once; its model's settings say how they are asked.

Together: one call holds the whole transcript and every question. Singly: one call for each short
excerpt, after a few examples, with one word for an answer. Either way code checks the quotes.
"""

import re
from collections.abc import Container, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BaseModel, Field, NonNegativeFloat, PositiveInt, create_model

from siminter.agents.prompt import Prompts
from siminter.agents.role import Role, RoleOptions
from siminter.agents.transcript import quoted, transcript
from siminter.core.records import Turn
from siminter.llm.model import Message, assistant, system, user

# What an answer holds: a label; a label with its quote; every passage that earns a label; or
# every such passage with the name of what it speaks of.
Form = Literal["label", "quote", "passages", "names"]

NONE = "none"
TOKENS_AN_ANSWER = 60
EXCERPT_CHARACTERS = 600

_LISTED = re.compile(r",|\b(?:and|or)\b")
_WORD = re.compile(r"\w+")
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\b[A-Z]\.)(?<!\b[DM]r\.)\s+(?=[^a-z(])|\n+")


class ReaderOptions(RoleOptions):
    temperature: NonNegativeFloat = 0
    max_tokens: PositiveInt = 1500
    """For a reply to all questions at once, on top of a fixed allowance for each."""


class Excerpt(NamedTuple):
    turn: int
    quote: str
    shown: str = ""  # what the model reads, where that is not the quote itself


class Question(NamedTuple):
    name: str  # its entry under `questions` and `examples` in the role's prompts
    form: Form
    labels: tuple[str, ...]  # for one label, the last is the answer where nothing is said
    excerpts: Iterable[Excerpt] = ()  # read only when asked singly, so best left lazy
    subject: str = ""  # what it is about, such as a title
    since: int = 0  # the first turn that may be quoted
    ignored: Container[str] = ()  # names, in lower case, that are no answer


class Answer(NamedTuple):
    label: str
    quote: str = ""
    turn: int | None = None  # None when the quote is in no turn that may be quoted
    name: str = ""


def is_small(role: Role[Any]) -> bool:
    return bool(role.llm.model.options.questions == "singly")


def is_asked(role: Role[Any], name: str) -> bool:
    """A small model is asked only the questions for which there are examples."""
    return not is_small(role) or f"examples.{name}" in role.prompts


def wording(role: Role[Any]) -> Prompts:
    """The role's prompts in the wording that suits its model."""
    return role.prompts.small if is_small(role) else role.prompts


async def ask(
    role: Role[Any],
    questions: Sequence[Question],
    turns: Sequence[Turn],
    speaker: str,
    evidence: str = "",
) -> list[list[Answer]]:
    """The answers to each question, of which "label" and "quote" have exactly one.

    Quotes must be `speaker`'s. `evidence` is read with the whole transcript, never with an
    excerpt, so a question that needs it has no examples and is not asked singly.
    """
    if is_small(role):
        return [await _singly(role, question) for question in questions]
    if not questions:
        return []
    keys = [f"{question.name}_{number}" for number, question in enumerate(questions, 1)]
    asked = [
        f"{key}: {quoted(question.subject)}" if question.subject else key
        for key, question in zip(keys, questions, strict=True)
    ]
    preface = _preface(role.prompts)
    reply = await role.llm.json(
        [
            system(f"{preface}\n\n{evidence}" if evidence else preface),
            user("\n".join([transcript(turns), role.prompts.render("answer"), *asked])),
        ],
        _sheet(tuple((key, q.form, q.labels) for key, q in zip(keys, questions, strict=True))),
        max_tokens=role.options.max_tokens + TOKENS_AN_ANSWER * len(questions),
        temperature=role.options.temperature,
    )
    return [
        _checked(question, getattr(reply, key), turns, speaker)
        for key, question in zip(keys, questions, strict=True)
    ]


def sentences(text: str) -> list[str]:
    return [sentence for part in _SENTENCE_END.split(text) if (sentence := part.strip())]


def turns_of(turns: Sequence[Turn], speaker: str) -> Iterator[Excerpt]:
    return (Excerpt(n, turn.text) for n, turn in enumerate(turns) if turn.speaker == speaker)


def contains(text: str, quote: str) -> bool:
    """Whether these words stand in the text, in a row, whatever their case and punctuation."""
    words = _words(quote)
    # Some scripts put no spaces between words.
    return bool(words) and (words in _words(text) or (not quote.isascii() and quote in text))


@lru_cache(maxsize=256)
def _words(text: str) -> str:
    words = _WORD.findall(text.casefold())
    return f" {' '.join(words)} " if words else ""


@lru_cache(maxsize=256)
def _preface(prompts: Prompts) -> str:
    """Every question that the role may ask, so that all of its calls begin alike."""
    names = prompts.section("questions")
    meanings = [f"## {name}\n{prompts.render(f'questions.{name}')}" for name in names]
    return "\n\n".join([prompts.render("system"), prompts.render("reading"), *meanings])


@lru_cache(maxsize=1024)
def _sheet(shape: tuple[tuple[str, Form, tuple[str, ...]], ...]) -> type[BaseModel]:
    fields: dict[str, Any] = {key: (_field(form, labels), ...) for key, form, labels in shape}
    return create_model("Answers", **fields)


@lru_cache(maxsize=256)
def _field(form: Form, labels: tuple[str, ...]) -> Any:
    label: Any = Literal[labels]
    if form == "label":
        return label
    # The quote comes first, so that the model finds its evidence before it decides.
    name: dict[str, Any] = {"name": (str, ...)} if form == "names" else {}
    title = "".join(word.title() for word in (form, *labels))
    entry: Any = create_model(title, quote=(str, ...), **name, label=(label, ...))
    return entry if form == "quote" else list[entry]


def _checked(question: Question, given: Any, turns: Sequence[Turn], speaker: str) -> list[Answer]:
    if question.form == "label":
        return [Answer(given)]
    answers = []
    for entry in [given] if question.form == "quote" else given:
        places = (
            number
            for number in range(question.since, len(turns) if entry.quote else 0)
            if turns[number].speaker == speaker and contains(turns[number].text, entry.quote)
        )
        name = entry.name.strip() if question.form == "names" else ""
        if name.casefold() not in question.ignored:
            answers.append(Answer(entry.label, entry.quote, next(places, None), name))
    return list(dict.fromkeys(answers))


async def _singly(role: Role[Any], question: Question) -> list[Answer]:
    name, form, labels = question[:3]
    taught = is_asked(role, name)
    if form in ("label", "quote"):
        for turn, quote, shown in question.excerpts if taught else ():
            if (label := await _one(role, name, shown or quote, labels)) != labels[-1]:
                return [Answer(label, quote, turn)]
        return [Answer(labels[-1])]
    if not taught:
        return []
    if form == "passages":
        labels += (NONE,)
        return [
            Answer(label, quote, turn)
            for turn, quote, shown in question.excerpts
            if (label := await _one(role, name, shown or quote, labels)) != NONE
        ]
    # All names first and all labels after, so that one cached prefix serves each round.
    found = [
        (excerpt, thing.strip())
        for excerpt in question.excerpts
        for thing in _LISTED.split(
            await _one(role, f"{name}_names", excerpt.shown or excerpt.quote)
        )
        if thing.strip(" .").casefold() not in (NONE, "")
        and thing.strip().casefold() not in question.ignored
    ]
    answers = []
    for (turn, quote, shown), thing in dict.fromkeys(found):
        if contains(quote, thing):
            # Its own sentence alone, since the next may have the opposite sentiment.
            own = (part for part in sentences(shown or quote) if contains(part, thing))
            label = await _one(role, name, f"{next(own, quote)} [{thing}]", labels)
            answers.append(Answer(label, quote, turn, thing))
        else:
            answers.append(Answer(NONE, thing, None, thing))
    return answers


async def _one(role: Role[Any], name: str, text: str, labels: tuple[str, ...] = ()) -> str:
    """One of the labels or, where there are none, a few words."""
    prompts = role.prompts.small
    words = tuple(_word_for(prompts, name, label) for label in labels)
    text = " ".join(text.split())[:EXCERPT_CHARACTERS]
    if _is_silent(prompts, name, text):
        return labels[-1] if labels else NONE
    reply: Any = await role.llm.json(
        [*_lesson(prompts, name), _case(prompts, name, text)],
        _word(words),
        max_tokens=80,
        temperature=role.options.temperature,
    )
    return labels[words.index(reply.answer)] if labels else str(reply.answer)


def _is_silent(prompts: Prompts, name: str, text: str) -> bool:
    """A small model finds an answer in any excerpt, so it is spared those that can hold none."""
    entry, flags = f"silent.{name}", re.IGNORECASE | re.VERBOSE
    return entry in prompts and bool(
        re.search(prompts.render(entry), text.replace("’", "'"), flags)
    )


def _word_for(prompts: Prompts, name: str, label: str) -> str:
    """A small model knows "negative" far better than "rejected"."""
    entry = f"words.{name}.{label}"
    return prompts.render(entry) if entry in prompts else label


def _case(prompts: Prompts, name: str, excerpt: str) -> Message:
    entry = f"cases.{name}"
    return user(prompts.render(entry, excerpt=excerpt) if entry in prompts else excerpt)


@lru_cache(maxsize=256)
def _lesson(prompts: Prompts, name: str) -> tuple[Message, ...]:
    """The question and its examples, which are written `excerpt => answer`, one to a line."""
    messages = [system(prompts.render(f"questions.{name}"))]
    for line in filter(None, prompts.render(f"examples.{name}").splitlines()):
        excerpt, _, answer = (part.strip() for part in line.rpartition("=>"))
        messages += [_case(prompts, name, excerpt), assistant(_word_for(prompts, name, answer))]
    return tuple(messages)


@lru_cache(maxsize=256)
def _word(labels: tuple[str, ...]) -> type[BaseModel]:
    answer: Any = Literal[labels] if labels else Annotated[str, Field(max_length=60)]
    return create_model("Word", answer=(answer, ...))
