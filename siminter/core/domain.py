"""Domain is data: the words that prompts and metrics use for what is being recommended."""

from siminter.core.records import Record


class Domain(Record):
    """The defaults are the paper's, for films."""

    item: str = "movie"
    items: str = "movies"
    verb: str = "watch"
    verb_past: str = "watched"
    category: str = "genre"
    example_aspects: tuple[str, ...] = ("pacing", "acting", "humor", "visuals", "atmosphere")
    # T3 leaves these out, because they name no aspect.
    generic_words: tuple[str, ...] = (
        *("movie", "movies", "film", "films", "story", "stories", "thing", "things"),
        *("stuff", "experience", "overall movie", "overall film"),
    )
    # An interview starts with one of these, drawn uniformly.
    questions: tuple[str, ...] = (
        "Tell me about a movie that you really enjoyed. What made it work for you?",
        "What kinds of movies do you find yourself going back to?",
        "How do you usually decide which movie to watch?",
        "What separates a movie that you like from one that you don't?",
    )
