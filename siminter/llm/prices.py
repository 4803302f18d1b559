"""What tokens cost."""

import time
from datetime import UTC, datetime
from functools import lru_cache

from pydantic import NonNegativeFloat

from siminter.core.errors import InputError
from siminter.core.options import Options
from siminter.llm.budget import Budget

HALF_HOUR = 1800  # DeepSeek's prices double at some hours, and change on the hour or the half


class Price(Options):
    """US dollars for a million tokens."""

    input: NonNegativeFloat
    output: NonNegativeFloat
    cached: NonNegativeFloat | None = None
    """For prompt tokens that the provider had cached; by default, as `input`."""


class Tariff:
    """The study's own `price` for a model, or else the published one at the time of each call."""

    def __init__(
        self, where: str, name: str, base_url: str, price: Price | None, budget: Budget
    ) -> None:
        self._name, self._base_url, self._price = name, base_url, price
        if budget.limits.usd and self.cost(0, 0, 0) is None:
            raise InputError(
                f"budget.usd is set, but the price of '{name}' is not known. Set {where}.price:"
                " {input: 0.15, output: 0.6} to its US dollars for a million tokens (0 if it is"
                " free), or use budget.tokens."
            )

    def cost(self, prompt_tokens: int, cached_tokens: int, completion_tokens: int) -> float | None:
        """In US dollars, or None when the price is unknown."""
        moment = time.time() // HALF_HOUR * HALF_HOUR
        price = self._price or _list_price(self._name, self._base_url, moment)
        if price is None:
            return None
        cached = price.input if price.cached is None else price.cached
        prompt = (prompt_tokens - cached_tokens) * price.input + cached_tokens * cached
        return (prompt + completion_tokens * price.output) / 1e6


@lru_cache
def _list_price(name: str, base_url: str, moment: float) -> Price | None:
    """From genai-prices' bundled table: the price at this address, or else the model maker's."""
    from genai_prices import Usage, calc_price

    when = datetime.fromtimestamp(moment, UTC)

    def per_million(address: str | None, **tokens: int) -> float:
        usage = Usage(**tokens)
        found = calc_price(usage, name, provider_api_url=address, genai_request_timestamp=when)
        return float(found.total_price * 1000)

    for address in (base_url, None):
        try:
            return Price(
                input=per_million(address, input_tokens=1000),
                output=per_million(address, output_tokens=1000),
                cached=per_million(address, input_tokens=1000, cache_read_tokens=1000),
            )
        except LookupError:
            continue
    return None
