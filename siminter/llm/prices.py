"""What tokens cost."""

from pydantic import NonNegativeFloat

from siminter.core.options import Options


class Price(Options):
    """US dollars for a million tokens."""

    input: NonNegativeFloat
    output: NonNegativeFloat
    cached: NonNegativeFloat | None = None
    """For prompt tokens that the provider had cached; by default, as `input`."""

    def of(self, prompt_tokens: int, cached_tokens: int, completion_tokens: int) -> float:
        cached = self.input if self.cached is None else self.cached
        prompt = (prompt_tokens - cached_tokens) * self.input + cached_tokens * cached
        return (prompt + completion_tokens * self.output) / 1e6


def list_price(name: str, base_url: str) -> Price | None:
    """From genai-prices' bundled table: the price at this address, or else the model maker's."""
    from genai_prices import Usage, calc_price

    def per_million(address: str | None, **tokens: int) -> float:
        found = calc_price(Usage(**tokens), name, provider_api_url=address)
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
