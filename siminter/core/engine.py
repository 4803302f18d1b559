"""A study's `engine:`, which says where the work is done and shapes no result."""

import os
import re
from importlib.util import find_spec
from typing import Annotated, Literal, Self

from pydantic import (
    BeforeValidator,
    NonNegativeFloat,
    PositiveFloat,
    PositiveInt,
    field_validator,
    model_validator,
)

from siminter.core.options import Options, StudyPath
from siminter.core.registry import missing_extra
from siminter.core.studyfile import Names, long_form, suggest

TYPES = ("local", "ray")


class EngineOptions(Options):
    type: Literal["local", "ray"]
    """`local` needs nothing else, and ignores the other settings."""
    address: str | None = None
    """A running cluster, as `host:port` or `auto`. Without it, Ray is started on this machine."""
    workers: PositiveInt | None = None
    """By default, as many as fit."""
    cpus: PositiveFloat = 1
    """For each worker."""
    gpus: NonNegativeFloat = 0
    """For each worker. 0.5 puts two workers on a GPU."""
    files: tuple[StudyPath, ...] = ()
    """Files and folders that a plug-in opens by itself, to be sent to a cluster's workers."""
    env: Names = ()
    """Environment variables that a plug-in reads by itself, to be set in a cluster's workers."""

    @field_validator("type", mode="before")
    @classmethod
    def _can_run(cls, name: object) -> object:
        if name not in TYPES:
            raise ValueError(f"unknown engine '{name}'. {suggest(str(name), TYPES)}")
        if name == "ray" and not find_spec("ray"):
            raise ValueError(str(missing_extra("ray")))
        return name

    @field_validator("address")
    @classmethod
    def _is_a_head(cls, address: str | None) -> str | None:
        found = re.fullmatch(r"auto|(?:[\w.-]+|\[[\w:]+\]):(\d{1,5})", address or "auto")
        if not found or int(found[1] or 0) > 65535:
            raise ValueError(
                "should be `auto`, or the `host:port` that `ray start --head` prints, with no"
                " ray:// or http://"
            )
        return address

    @field_validator("cpus", "gpus")
    @classmethod
    def _can_be_allotted(cls, amount: float) -> float:
        if (amount > 1 and amount % 1) or 0 < amount < 0.01:
            raise ValueError("should be a whole number, or a fraction from 0.01 to 1")
        return amount

    @model_validator(mode="after")
    def _variables_are_set(self) -> Self:
        for number, name in enumerate(self.env, 1):
            if self.type == "ray" and name not in os.environ:
                # Not by its name, which may be a key that was pasted in the wrong place.
                raise ValueError(f"entry {number} of `env` names no variable that is set")
        return self


Engine = Annotated[
    EngineOptions,
    BeforeValidator(long_form, json_schema_input_type=Literal["local", "ray"] | EngineOptions),
]


def local() -> EngineOptions:
    return EngineOptions(type="local")
