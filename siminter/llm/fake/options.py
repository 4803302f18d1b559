"""How the fake endpoint behaves."""

from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from siminter.core.options import Options

FAULTS = {
    # The same request, sent again, gets the reply that it would have had.
    "transport": ("500", "502", "503", "429", "hang", "reset", "cut", "blank", "error_in_200"),
    # The model's output is unusable, so the request has to change.
    "reply": ("empty", "spaces", "refusal", "truncated", "malformed"),
    # The reply is the usual one, in an unusual wrapping.
    "wrapping": ("fence", "think", "think_close", "reasoning", "no_usage", "padded"),
    # Sending it again does not help.
    "fatal": ("context", "filtered", "no_credit"),
}
GROUPS = {**FAULTS, "mixed": FAULTS["transport"] + FAULTS["reply"] + FAULTS["wrapping"]}


class FakeOptions(Options):
    port: Annotated[int, Field(ge=0, le=65535)] = 0
    latency: NonNegativeFloat = 0
    rpm: PositiveFloat | None = None
    tpm: PositiveFloat | None = None
    limiter: Literal["bucket", "fixed", "sliding"] = "bucket"
    window: PositiveFloat = 1
    """Seconds over which a limit is counted; a bucket holds that many seconds' worth."""
    retry_after: Literal["none", "seconds", "ms"] = "seconds"
    headers: bool = False
    """Whether replies state the limits, as OpenAI's do."""
    slots: PositiveInt | None = None
    """How many requests are worked on at once. The others wait."""
    key: str | None = None
    faults: dict[str, Annotated[float, Field(ge=0, le=1)]] = {}
    """The share of tries with each fault, or with any one of a group."""
    seed: int = 0
    log: bool = False
    """Whether to keep every request."""

    @model_validator(mode="after")
    def _check_faults(self) -> Self:
        known = {*GROUPS, *(name for group in FAULTS.values() for name in group)}
        for name in self.faults.keys() - known:
            raise ValueError(f"there is no fault '{name}'. Choose from: {', '.join(sorted(known))}")
        if sum(self.faults.values()) > 1:
            raise ValueError("the shares of faults add up to more than 1")
        return self

    def fault(self, draw: float) -> str | None:
        """The fault for a number drawn uniformly below 1."""
        for name, share in self.faults.items():
            if draw < share:
                group = GROUPS.get(name, (name,))
                return group[int(draw / share * len(group))]
            draw -= share
        return None
