"""What the roles that talk have in common."""

import re
from collections.abc import Sequence
from typing import Any

from pydantic import NonNegativeFloat, PositiveInt

from siminter.agents.prompt import Prompts
from siminter.agents.role import Role, RoleOptions
from siminter.llm.model import Message

_SPEAKER = r"\W{0,2}(?:user|seeker|you|me|assistant|recommender|interviewe[er])\W{0,2}:\**"
_OWN_LABEL = re.compile(rf"\s*{_SPEAKER}", re.IGNORECASE)
_NEXT_SPEAKER = re.compile(rf"\n\s*{_SPEAKER}", re.IGNORECASE)


class SpeechOptions(RoleOptions):
    temperature: NonNegativeFloat = 0.8
    max_tokens: PositiveInt = 300


async def speak(
    role: Role[Any], messages: Sequence[Message], prefill: str = "", max_tokens: int | None = None
) -> str:
    options = role.options
    return await role.llm.text(
        messages,
        max_tokens=min(max_tokens or options.max_tokens, options.max_tokens),
        temperature=options.temperature,
        prefill=prefill,
        clean=one_turn,
    )


def one_turn(text: str) -> str:
    """The speaker's own words: no label before them, no quotes around them, no one else after."""
    if label := _OWN_LABEL.match(text):
        text = text[label.end() :]
    text = _NEXT_SPEAKER.split(text.strip(), maxsplit=1)[0].strip()
    if text.count('"') == 2 and text[0] == text[-1] == '"':
        text = text[1:-1].strip()
    if not text:
        raise ValueError("Write your next message, and nothing else.")
    return text


def starts(prompts: Prompts, name: str, **values: object) -> list[str]:
    """Opening words, one to a line, which hold a small model in its role. Others have none."""
    entry = f"starts.{name}"
    return prompts.render(entry, **values).splitlines() or [""] if entry in prompts else [""]
