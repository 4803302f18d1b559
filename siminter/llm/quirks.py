"""How providers depart from one another, as data."""

import re
from dataclasses import dataclass, replace
from typing import Any, Literal
from urllib.parse import urlsplit

Structured = Literal["schema", "object", "prompt"]
THINKING_TOKENS = 4096


@dataclass(frozen=True, slots=True)
class Quirks:
    """The defaults suit a server of which nothing is known."""

    length: str = "max_tokens"  # the parameter that bounds a reply
    seed: bool = True
    temperature: bool = True
    max_temperature: float = 2.0
    structured: Structured = "schema"
    obeys_schema: bool = False  # else the schema goes in the prompt too
    thinking: int = 0  # room for reasoning, which counts against the bound
    prefill: bool = False  # continues a last message of the assistant
    alternate: bool = False  # turns must alternate, the user's first
    system: bool = True  # has a system role
    counts_bound: bool = False  # the bound counts against the token limit, used or not
    drops_turns: bool = False  # cuts a long prompt without saying so


_OPENAI = {"length": "max_completion_tokens", "obeys_schema": True, "counts_bound": True}
# Patterns for the address's host and port, and for the model's name. Every match applies.
KNOWN: list[tuple[str, str, dict[str, Any]]] = [
    (r"^api\.openai\.com|\.openai\.azure\.com", "", _OPENAI),
    (r"^api\.deepseek\.com", "", {"structured": "object"}),
    (r"^api\.anthropic\.com", "", {"seed": False, "max_temperature": 1.0, "alternate": True}),
    (r"^generativelanguage\.googleapis\.com", "", {"seed": False, "thinking": THINKING_TOKENS}),
    (r":11434$", "", {"drops_turns": True}),
    (
        "",
        r"^(o\d|gpt-5(?!.*chat))",
        {"length": "max_completion_tokens", "temperature": False, "thinking": THINKING_TOKENS},
    ),
]


def quirks_for(base_url: str, name: str) -> Quirks:
    quirks, host = Quirks(), urlsplit(base_url).netloc
    for hosts, names, changes in KNOWN:
        if re.search(hosts, host) and re.search(names, name):
            quirks = replace(quirks, **changes)
    return quirks


def adapted(quirks: Quirks, complaint: str, has_schema: bool) -> Quirks:
    """The quirks without what a server has complained of. Each change is one-way."""
    lessons: list[tuple[str, dict[str, Any]]] = [
        (r"max_tokens.*max_completion_tokens", {"length": "max_completion_tokens"}),
        (r"\bseed\b", {"seed": False}),
        (r"\btemperature\b", {"temperature": False}),
        (r"alternat|interleave|first message\b.* must", {"alternate": True}),
        (r"system (role|message|prompt)s? (is |are )?not|developer instruction", {"system": False}),
    ]
    if has_schema:
        weaker = "object" if quirks.structured == "schema" else "prompt"
        lessons.append((r"response.format|json.(schema|object|mode)", {"structured": weaker}))
    for sign, changes in lessons:
        if re.search(sign, complaint, re.I):
            quirks = replace(quirks, **changes)
    return quirks
