import asyncio
import threading
from dataclasses import replace

import numpy as np
import pytest

from siminter.core.catalog import Catalog
from siminter.core.domain import Domain
from siminter.core.errors import UnitError
from siminter.core.hashing import fold_of
from siminter.core.history import Item
from siminter.core.records import Turn
from siminter.crs_adapters.dislikes import DislikeReader
from siminter.recommenders.base import Ranker
from tests.crs_adapters.seating import SEED, sample, seated

RANKED = ["random", "popularity", "linear"]
CATALOG = Catalog(
    [
        Item(id="1", title="Paper Moon", year=1973, genres=("Comedy",)),
        Item(id="2", title="The Descent", year=2005, genres=("Horror", "Thriller")),
        Item(id="3", title="Dark City", year=1998, genres=("Sci-Fi",)),
    ]
)


class Spy(Ranker):
    fitted, batches, seen = [], [], []

    def learn(self, training):
        Spy.fitted.append({who for d in training.dialogues for who in (d.seeker, d.recommender)})

    def score(self, dialogues):
        assert threading.current_thread() is not threading.main_thread()
        if any(turns[-1].text == "break" for turns in dialogues):
            raise ValueError("cannot score this")
        Spy.batches.append(len(dialogues))
        Spy.seen += dialogues
        return np.zeros((len(dialogues), len(self.catalog)), dtype=np.float32)


@pytest.fixture
def spy():
    Spy.fitted, Spy.batches, Spy.seen = [], [], []
    return {"type": "ranked", "ranker": {"type": Spy}}


@pytest.mark.parametrize("kind", RANKED)
async def test_offers_each_item_once_and_then_ends(kind):
    catalog = sample().catalog
    async with seated({"type": kind, "suggestions": 20}) as talk:
        one, offered = talk(), []
        reply = await one.say(f"I loved {catalog.items[0].name}.")
        while not reply.end:
            assert all(catalog[item].name in reply.text for item in reply.items)
            offered += reply.items
            reply = await one.say("More, please.")
    assert sorted(offered) == sorted(item.id for item in catalog.items[1:])


@pytest.mark.parametrize("kind", RANKED)
async def test_keeps_away_from_a_disliked_genre(kind):
    async with seated({"type": kind, "suggestions": 20}) as talk:
        reply = await talk().say("Anything but comedies or drama.")
    genres = {genre.lower() for item in reply.items for genre in sample().catalog[item].genres}
    assert genres and not genres & {"comedy", "drama"}


@pytest.mark.parametrize("kind", RANKED)
async def test_a_reply_does_not_depend_on_its_batch(kind):
    asks = [
        (seed, f"I liked {item.name}.") for seed, item in enumerate(sample().catalog.items[:30])
    ]
    async with seated(kind, users=list(sample().histories)) as talk:
        alone = [(await talk(n, fold=n % 5).say(text)).text for n, text in asks]
        together = await asyncio.gather(*(talk(n, fold=n % 5).say(text) for n, text in asks))
    assert [reply.text for reply in together] == alone


async def test_fits_only_the_needed_fold_and_on_none_of_its_users(spy):
    async with seated(spy, users=["3"]) as talk:
        await talk(fold=fold_of(SEED, "3")).say("Hello")
    (fitted,) = Spy.fitted
    mates = {user for user in sample().histories if fold_of(SEED, user) == fold_of(SEED, "3")}
    assert fitted and not fitted & mates


async def test_scores_in_batches_and_a_bad_dialogue_fails_alone(spy):
    async with seated(spy) as talk:
        await asyncio.gather(*(talk().say("Hello") for _ in range(300)))
        assert max(Spy.batches) > 1
        asks = (talk().say(text) for text in ["Hello"] * 20 + ["break"])
        *good, bad = await asyncio.gather(*asks, return_exceptions=True)
    assert all(reply.items for reply in good)
    assert isinstance(bad, UnitError) and bad.owner == "plugin" and "cannot score" in bad.message


async def test_the_ranker_is_not_drawn_to_a_disliked_item(spy):
    first, second = sample().catalog.items[:2]
    async with seated(spy) as talk:
        await talk().say(f"I loved {first.name} but I hated {second.name}.")
    assert Spy.seen[0][0].items == (first.id,)


async def test_other_data_is_another_system():
    async with (
        seated("popularity") as one,
        seated("popularity", dataset=replace(sample(), key="x")) as two,
    ):
        assert one.shared.identity != two.shared.identity


async def test_speaks_in_the_words_of_the_domain():
    dataset = replace(sample(), domain=Domain(item="book", items="books", verb="read"))
    async with seated("random", dataset=dataset) as talk:
        said = " ".join([(await talk(seed).say("Hello")).text for seed in range(20)])
    assert "a book" in said and "Would you read" in said and "movie" not in said


@pytest.mark.parametrize(
    ("text", "items", "genres", "refused"),
    [
        ("I don’t like horror, I love comedy.", "", "horror", False),
        ("No horror, thrillers or sci fi please", "", "horror sci-fi thriller", False),
        ("I'm not a big fan of comedies.", "", "comedy", False),
        ("Horror movies aren't my thing.", "3", "horror", True),
        ("I didn't enjoy The Descent (2005).", "2", "", False),
        ("Dark City was too boring", "3", "", True),
        ("Hmm, that's not for me.", "3", "", True),
        ("I didn't like that one.", "3", "", True),
        ("No, comedy please.", "", "", False),
        ("No, I haven't seen it, but I will.", "", "", False),
        ("Not a silly comedy.", "", "", False),
        ("I don't want a comedy that drags.", "", "", False),
        ("I don't want horror movies with gore.", "", "", False),
        ("Nothing beats a thriller.", "", "", False),
        ("\x0099\x00 I hate \x007\x00", "", "", False),
    ],
)
def test_reads_stated_dislikes_and_invents_none(text, items, genres, refused):
    said = Turn(speaker="user", text=text, items=CATALOG.link(text))
    turns = [Turn(speaker="crs", text="Dark City?", items=("3",)), said]
    found = DislikeReader(CATALOG, Domain()).read(turns)
    assert found == (set(items), set(genres.split()), refused)


def test_asking_for_a_genre_takes_back_its_dislike():
    turns = [
        Turn(speaker="user", text=text) for text in ("No horror.", "Actually, horror is fine.")
    ]
    assert not DislikeReader(CATALOG, Domain()).read(turns).genres
