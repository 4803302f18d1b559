import pytest

from siminter.agents.prompt import FOLDER, Prompts
from siminter.core.domain import Domain
from siminter.core.errors import InputError


def overridden(tmp_path, text, role="simulator"):
    path = tmp_path / "mine.yaml"
    path.write_text(text, encoding="utf-8")
    return Prompts.load(role, path, Domain())


def test_an_override_replaces_one_entry_for_every_model_and_changes_the_key(tmp_path):
    own = Prompts.load("simulator", None, Domain())
    prompts = overridden(tmp_path, "openings:\n  mood: Ask for {{ items }}.")
    assert prompts.render("openings.mood") == "Ask for movies."
    assert prompts.small.render("openings.mood") == "Ask for movies."
    assert prompts.render("openings.movie") == own.render("openings.movie")
    assert prompts.key != own.key


def test_an_override_may_change_the_small_wording_alone(tmp_path):
    prompts = overridden(tmp_path, "small:\n  openings:\n    mood: Well?")
    assert prompts.small.render("openings.mood") == "Well?"
    assert prompts.render("openings.mood") != "Well?"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sytem: Hello", "Did you mean 'system'"),
        ("system: Be {{ personna }}", "Did you mean 'persona'"),
        ("system: Be {{ persona", "line 1 of its text"),
        ("system: Be {{ persona | shout }}", "No filter named 'shout'"),
        ("system: {{ persona }}", "mine.yaml"),
        ("system: [a, b]", "should be text"),
        ("system:", "should be text"),
        ("openings:\n  mood: A {{ item.colour }}", "no attribute 'colour'"),
        ("include: nothing", "nothing"),
    ],
)
def test_a_mistake_in_an_override_is_found_at_load(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        overridden(tmp_path, text)


def test_the_words_that_a_metric_ignores_are_no_part_of_the_key():
    def key(**words):
        return Prompts.load("aspects", None, Domain(**words)).key

    assert key(generic_words=("plot",)) == key() != key(item="book")


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*.yaml")), ids=lambda path: path.stem)
def test_a_copy_of_a_built_in_file_is_a_valid_override(path):
    own = Prompts.load(path.stem, None, Domain())
    assert Prompts.load(path.stem, path, Domain()).key == own.key
