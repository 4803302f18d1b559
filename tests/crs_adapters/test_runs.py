"""A CRS behind a server, through whole runs."""

import pytest

from siminter.core.errors import InputError
from siminter.testing import small_study
from tests.runs import calls, sweep

PRICE = {"input": 1, "output": 1}


def study(fake, budget=None, **options):
    crs = {"type": "openai", "base_url": fake.url, **options}
    return small_study(crs={"mine": crs}, judges=[], budget=budget or {})


@pytest.mark.parametrize(("unit", "scale"), [("tokens", 1), ("usd", 1e-6)])
def test_its_tokens_count_against_the_budget_over_launches(tmp_path, fake, unit, scale):
    costly = {"system": "Recommend well. " * 1000, "price": PRICE}
    for limit in (20_000, 30_000):
        progress = sweep(study(fake, {unit: limit * scale}, **costly), tmp_path).progress
        assert "budget is spent" in progress["reasons"][0]
        assert limit / 2 < fake.stats["tokens"] <= limit
        assert progress["usd"] == pytest.approx(fake.stats["tokens"] / 1e6)
    assert sweep(study(fake, **costly), tmp_path).complete
    assert fake.stats["requests"] == 4 * 3


def test_a_money_budget_needs_its_price(tmp_path, fake):
    with pytest.raises(InputError, match=r"crs\.mine\.price"):
        sweep(study(fake, {"usd": 1}), tmp_path)


def test_a_reply_that_cannot_be_used_is_paid_for(tmp_path, fake):
    fake.configure(faults={"empty": 0.3})
    progress = sweep(study(fake, price=PRICE), tmp_path).progress
    assert progress["conversations"]["failed"]
    paid = [call for call in calls(tmp_path) if call.role == "mine" and call.usage.cost]
    assert len(paid) == fake.stats["requests"]


def test_a_run_that_met_an_outage_is_completed_by_the_next(tmp_path, fake):
    fake.configure(faults={"500": 1})
    progress = sweep(study(fake, outage=0.05), tmp_path).progress
    assert (progress["state"], progress["failures"]) == ("stopped", [])
    fake.configure(faults={})
    assert sweep(study(fake), tmp_path).complete
