"""A whole domain from the few words that a study gives, with nothing left over from films."""

from pydantic import Field

from siminter.core.domain import Domain
from siminter.core.options import Options


class DomainOptions(Options):
    item: str = "item"
    """What is recommended, such as "book"."""
    items: str | None = None
    """Its plural, if that is not made with an s."""
    verb: str = "try"
    verb_past: str = "tried"
    category: str = "category"
    example_aspects: tuple[str, ...] = ("quality", "style", "value")
    generic_words: tuple[str, ...] = ()
    """Words that name no aspect, besides the item's noun, "thing", "stuff" and "experience"."""
    questions: tuple[str, ...] | None = Field(None, min_length=1)
    """What an interview starts with. The default is the film questions, in this domain's words."""

    def build(self) -> Domain:
        item, items, films = self.item, self.items or f"{self.item}s", Domain()
        article = "an" if item.startswith(tuple("aeiou")) else "a"
        questions = tuple(
            question.replace(f"a {films.item}", f"{article} {films.item}")
            .replace(films.verb, self.verb)
            .replace(films.items, items)
            .replace(films.item, item)
            for question in films.questions
        )
        generic = (item, items, f"overall {item}", "thing", "things", "stuff", "experience")
        return Domain(
            item=item,
            items=items,
            verb=self.verb,
            verb_past=self.verb_past,
            category=self.category,
            example_aspects=self.example_aspects,
            generic_words=generic + self.generic_words,
            questions=self.questions or questions,
        )
