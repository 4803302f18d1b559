import pytest

from siminter.core.catalog import Catalog
from siminter.core.domain import Domain
from siminter.core.history import Dialogue, History, Item, Rating
from siminter.core.records import Turn
from siminter.data.dataset import Dataset
from siminter.data.profile import ProfileOptions, Profiler

CATALOG = Catalog(
    [
        Item(id="a", title="Scary Comedy", genres=("comedy", "drama"), popularity=9),
        Item(id="b", title="B", genres=("comedy",), popularity=5, facts={"star": ("Meg Ryan",)}),
        Item(id="c", title="C", genres=("sci-fi",), popularity=5),
        Item(id="d", title="D", genres=("drama",), popularity=1),
        Item(id="e", title="E"),
    ]
)
RATINGS = (
    Rating(item="a", liked=True, seen=False, suggested=True),
    Rating(item="b", liked=True, seen=True, suggested=True),
    Rating(item="c", liked=False, seen=True, suggested=True),
    Rating(item="d", liked=True, seen=True),
    Rating(item="e", suggested=True),
)


def profiler(ratings=RATINGS, **options):
    data = Dataset("", "", "", CATALOG, Domain(), {"u": History(user="u", ratings=ratings)})
    return Profiler(data, 0, ProfileOptions(**options))


def talk(request, items=()):
    turns = (
        Turn(speaker="crs", text="Hello"),
        Turn(speaker="user", text=request, items=items),
        Turn(speaker="crs", text="Try B", items=("b",)),
        Turn(speaker="user", text="No drama"),
    )
    return Dialogue(id=request, seeker="u", recommender="r", turns=turns)


def test_the_statistics_are_those_computed_by_hand():
    history = History(user="u", ratings=RATINGS, dialogues=(talk("any good comedies here"),))
    assert profiler().statistics(history).model_dump() == {
        "suggestions": 3,
        "acceptance_rate": pytest.approx(2 / 3),
        "rejection_rate": pytest.approx(1 / 3),
        "pickiness": 4,
        "reference_style": "genre",
        "liked_genres": {"comedy": 0.5, "drama": 0.5},
        "disliked_genres": {"sci-fi": 1.0},
        "exploration_ratio": 0.5,
        "popularity_score": pytest.approx((0.9 + 0.6 + 0.3) / 3),
        "words_per_turn": 3.0,
    }


def test_with_nothing_to_count_a_statistic_is_missing():
    statistics = profiler().profile(History(user="u", ratings=())).statistics.model_dump()
    assert [value for value in statistics.values() if value is not None] == [0, {}, {}]


def test_with_ratings_alone_every_verdict_counts():
    ratings = tuple(rating.model_copy(update={"suggested": False}) for rating in RATINGS)
    found = profiler(ratings).statistics(History(user="u", ratings=ratings))
    assert (found.suggestions, found.rejection_rate, found.exploration_ratio) == (4, 0.25, None)


@pytest.mark.parametrize(
    ("rejected", "level"), [(4, 1), (5, 2), (11, 2), (12, 3), (24, 3), (25, 4), (39, 4), (40, 5)]
)
def test_each_pickiness_band_starts_at_its_rate(rejected, level):
    assert profiler(pickiness_prior=0).pickiness(rejected, 100) == level


def test_a_short_history_is_shrunk_toward_the_population():
    # The population rejects a third: (0 + 5/3) / (1 + 5) = .28, and (0 + 5/3) / (40 + 5) = .04
    assert [profiler().pickiness(0, suggestions) for suggestions in (1, 40)] == [4, 1]


@pytest.mark.parametrize(
    ("dialogues", "style"),
    [
        ([talk("like Scary Comedy", ("a",)), talk("some sci fi"), talk("SciFi?")], "genre"),
        ([talk("like Scary Comedy", ("a",)), talk("some sci fi")], "title"),
        ([talk("anything with meg ryan")], "person"),
        ([talk("I need to laugh")], "mood"),
        ([talk("anything")], None),
    ],
)
def test_reference_style_is_how_the_seeker_most_often_asks(dialogues, style):
    history = History(user="u", ratings=(), dialogues=dialogues)
    assert profiler().statistics(history).reference_style == style


def test_a_profile_is_a_bounded_and_seeded_part_of_the_history(sample):
    history, options = sample.histories["1"], ProfileOptions(liked=4, disliked=2, turns=2)
    first, again, other = (Profiler(sample, seed, options).profile(history) for seed in (1, 1, 2))
    assert first == again != other
    assert (len(first.liked), len(first.disliked), len(first.conversation)) == (4, 2, 2)
    assert {item.id for item in first.liked} <= {r.item for r in history.ratings if r.liked}
    assert first.conversation in [(d.turns[0].text, d.turns[2].text) for d in history.dialogues]


def test_a_shown_like_that_was_never_seen_is_always_marked_unseen():
    profile = profiler(unseen=0).profile(History(user="u", ratings=RATINGS))
    assert [item.id for item in profile.unseen] == ["a"]


def test_a_withheld_rating_reaches_no_part_of_the_profile():
    profile = profiler().profile(History(user="u", ratings=RATINGS[:2]))
    assert "sci-fi" not in profile.model_dump_json()
    assert profile.statistics.rejection_rate == 0
