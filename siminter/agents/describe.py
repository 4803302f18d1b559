"""A profile in words, as every role that may see one reads it."""

from collections.abc import Iterable, Mapping

from siminter.agents.prompt import Prompts
from siminter.agents.transcript import quoted
from siminter.core.history import Item, Profile
from siminter.core.interview import Traits

GENRES = 5


def describe_statistics(profile: Profile, prompts: Prompts) -> str:
    """Stages 1 and 2. Pickiness is one of the traits, and stays out."""
    statistics = profile.statistics
    unseen = {item.id for item in profile.unseen}
    rated = {item.id for item in (*profile.liked, *profile.disliked)}
    return prompts.render(
        "statistics",
        liked=[item.name for item in profile.liked if item.id not in unseen],
        disliked=[item.name for item in profile.disliked if item.id not in unseen],
        wanted=[item.name for item in profile.liked if item.id in unseen],
        unwanted=[item.name for item in profile.disliked if item.id in unseen],
        seen=_unrated(profile.seen, rated),
        unseen=_unrated(profile.unseen, rated),
        liked_genres=list(statistics.liked_genres)[:GENRES],
        liked_shares=_shares(statistics.liked_genres),
        disliked_shares=_shares(statistics.disliked_genres),
        suggestions=statistics.suggestions,
        acceptance=_percent(statistics.acceptance_rate),
        rejection=_percent(statistics.rejection_rate),
        exploration=_percent(statistics.exploration_ratio),
        popularity=_percent(statistics.popularity_score),
        reference_style=statistics.reference_style,
        said=[quoted(line) for line in profile.conversation],
    )


def describe_traits(traits: Traits, prompts: Prompts) -> str:
    return prompts.render(
        "traits",
        liked_aspects=traits.values("liked_aspect"),
        disliked_aspects=traits.values("disliked_aspect"),
        decision_style=traits.values("decision_style"),
        motivation=traits.values("motivation"),
        novelty=traits.values("novelty"),
        expertise=traits.values("expertise"),
        pickiness=traits.pickiness and prompts.render(f"pickiness.{traits.pickiness}"),
    )


def _unrated(items: Iterable[Item], rated: set[str]) -> list[str]:
    return [item.name for item in items if item.id not in rated]


def _percent(share: float | None) -> str:
    return "" if share is None else f"{share:.0%}"


def _shares(shares: Mapping[str, float]) -> str:
    return ", ".join(f"{name} {share:.0%}" for name, share in list(shares.items())[:GENRES])
