import pytest
from hypothesis import given
from hypothesis import strategies as st

from siminter.core.catalog import Catalog
from siminter.core.history import Item
from siminter.core.titles import parse_title

NAMES = """It (2017)|It (1990)|Up (2009)|Her (2013)|Heat (1995)|Get Out (2017)|The Matrix (1999)
Dune (2021)|Dune (1984)|Toy Story (1995)|Toy Story 2 (1999)|The Godfather Part II (1974)
The Godfather (1972)|Spider-Man (2002)|Amélie (2001)|Pride & Prejudice (2005)|1917 (2019)
Anchorman: The Legend of Ron Burgundy (2004)|Blade Runner (1982)|Blade Runner 2049 (2017)
Ocean's Eleven (2001)|Inception (2010)|Alien (1979)|Keanu (2016)|Together (2000)|W.E. (2011)
The Other Guys (2010)|It Follows (2014)|The Shawshank Redemption (1994)|Okja|Family (2018)
Chicago (2002)|Blade (1998)|Airplane! (1980)|Star Wars: Episode IV - A New Hope (1977)"""


def item(name):
    title, year = parse_title(name)
    facts = {"star": ("Keanu Reeves",)} if title == "The Matrix" else {}
    return Item(id=name, title=title, year=year, facts=facts)


CATALOG = Catalog(map(item, NAMES.replace("\n", "|").split("|")))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Try It (1990), or Up (2009).", ["It (1990)", "Up (2009)"]),
        ("try it (1990) or up 2009", ["It (1990)", "Up (2009)"]),
        ("The 1984 Dune was odd", ["Dune (1984)"]),
        ("I liked Dune from 1984", ["Dune (1984)"]),
        ("Heat (1996) is off by a year", ["Heat (1995)"]),
        ("Okja (2017) has no year in the catalog", ["Okja"]),
        ("Matrix, The (1999)", ["The Matrix (1999)"]),
        ("seen get out? or the matrix", ["Get Out (2017)", "The Matrix (1999)"]),
        ("I liked Toy Story 2 more than Toy Story", ["Toy Story 2 (1999)", "Toy Story (1995)"]),
        ("i loved godfather 2", ["The Godfather Part II (1974)"]),
        ("Blade Runner 2049 is long", ["Blade Runner 2049 (2017)"]),
        ("i saw spiderman and amelie", ["Spider-Man (2002)", "Amélie (2001)"]),
        ("Try Ame\u0301lie (2001).", ["Amélie (2001)"]),
        (
            "Pride and Prejudice or Ocean’s 11",
            ["Pride & Prejudice (2005)", "Ocean's Eleven (2001)"],
        ),
        ("Anchorman is silly", ["Anchorman: The Legend of Ron Burgundy (2004)"]),
        ("I saw Star Wars: A New Hope", ["Star Wars: Episode IV - A New Hope (1977)"]),
        ('Try "Her", **Up** or *It*.', ["Her (2013)", "Up (2009)", "It (2017)"]),
        ("**Dune** (1984) and “Airplane!” (1980)", ["Dune (1984)", "Airplane! (1980)"]),
        ("1. Up - balloons\n2. Her: love\n- Heat", ["Up (2009)", "Her (2013)", "Heat (1995)"]),
        (
            "1. Inception 2. Toy Story 3. Heat",
            ["Inception (2010)", "Toy Story (1995)", "Heat (1995)"],
        ),
        ("I liked the remake of It a lot", ["It (2017)"]),
        ("I like Inception's ending. Inception!", ["Inception (2010)"]),
        ("Try Inception: A thriller about dreams.", ["Inception (2010)"]),
        ("Try 1917 (2019)", ["1917 (2019)"]),
        ("Heat", ["Heat (1995)"]),
    ],
)
def test_titles_are_linked_as_people_write_them(text, expected):
    assert list(CATALOG.link(text)) == expected


@pytest.mark.parametrize(
    "text",
    [
        "It is up to her. Have you seen it? I liked it.",
        "I need to get out, the other guys are waiting in the heat.",
        "We want to get her something. It follows that we agree.",
        "Anything with Keanu Reeves? i like keanu reeves",
        "It is set in Chicago in 1917.",
        "- **Family**: none",
        "Dune (2000)",
        "Blade Runner (2031)",
        "Try Toy Story 4 or Toy Story III.",
        "Try Dune: Part Two, or Alien: Romulus (2024).",
        "Try Alien Covenant or Return of the Alien.",
        "",
    ],
)
def test_everyday_words_and_titles_outside_the_catalog_are_not_linked(text):
    assert CATALOG.link(text) == ()


def test_a_remake_without_its_year_is_the_better_known_one():
    old, new = item("Dune (1984)"), item("Dune (2021)").model_copy(update={"popularity": 9})
    assert Catalog([old, new]).link("I liked Dune") == (new.id,)


def test_a_span_covers_the_title_and_its_year():
    text = 'So, Up (2009) or "Heat"?'
    assert [text[span.start : span.end] for span in CATALOG.spans(text)] == ["Up (2009)", "Heat"]


@pytest.mark.parametrize(
    ("title", "expected"),
    [
        ("up", "Up (2009)"),
        ('"It" (1990)', "It (1990)"),
        ("Shawshank Redemtion", "The Shawshank Redemption (1994)"),
        ("Dune, 1984", "Dune (1984)"),
        ("Matrix, The", "The Matrix (1999)"),
        ("Toy Story 3", None),
        ("Dune (2000)", None),
        ("Citizen Kane", None),
        ("", None),
    ],
)
def test_one_title_resolves_despite_typos_but_never_to_its_sequel(title, expected):
    found = CATALOG.resolve(title)
    assert (found and found.id) == expected


@given(st.lists(st.sampled_from([i for i in CATALOG if i.year]), unique_by=lambda i: i.id))
def test_names_with_years_always_link_back_in_order(items):
    text = "Maybe " + ", then ".join(item.name for item in items)
    assert CATALOG.link(text) == tuple(item.id for item in items)


@given(
    st.lists(st.sampled_from(["It", "up", "Dune", "(1984)", "²", "İ", " ", "*", "'", "\n", "2"]))
)
def test_spans_are_in_order_and_never_overlap(pieces):
    text = "".join(pieces)
    edges = [edge for span in CATALOG.spans(text) for edge in span[:2]]
    assert edges == sorted(edges)
    assert all(0 <= edge <= len(text) for edge in edges)
