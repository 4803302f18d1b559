"""How titles are written, and the keys under which two spellings of one title meet."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

WORD = re.compile(r"([^\W_]+(?:[\u0300-\u036f]+[^\W_]*)*|&)")  # an accent may follow its letter
ARTICLES = frozenset({"the", "a", "an"})

_YEAR = re.compile(r"\s*\((\d{4})(?:[-–]\d{0,4})?\)$")
_MOVED = re.compile(r"^(.+?), (The|A|An|Le|La|Les|El|Los|Las|Il|Der|Die|Das|L')(?=$|:| \()")
_SUBTITLE = re.compile(r": | [-–—] ")
_NUMBERS = {
    word: str(number)
    for words in (
        "two three four five six seven eight nine ten eleven twelve thirteen",
        "ii iii iv - vi vii viii ix",  # I, V and X are more often letters
    )
    for number, word in enumerate(words.split(), start=2)
}
_SPELLINGS = _NUMBERS | {"one": "1", "&": "and", "dr": "doctor", "volume": "vol", "versus": "vs"}
_INSTALMENTS = frozenset({"part", "vol", "chapter", "episode"})


@lru_cache(maxsize=1 << 17)
def fold(word: str) -> str:
    """One spelling for a word, whatever its case, its accents or its way to write a number."""
    word = word.casefold()
    if not word.isascii():
        word = "".join(filter(str.isalnum, unicodedata.normalize("NFKD", word)))
    return _SPELLINGS.get(word, word)


def words(text: str) -> list[str]:
    return list(map(fold, WORD.findall(text)))


def title_key(title: str) -> str:
    """The same for "The Spider-Man" and "spiderman"."""
    found = words(title)
    return "".join(found[1:] if len(found) > 1 and found[0] in ARTICLES else found)


def numbers(title: str) -> list[str]:
    """What tells a sequel from a misspelling of the original."""
    return [word for word in words(title) if word.isdigit()]


def parse_title(name: str) -> tuple[str, int | None]:
    """ "Matrix, The  (1999)" gives "The Matrix" and 1999."""
    title, year = " ".join(name.split()), None
    if (dated := _YEAR.search(title)) and dated.start():
        title, year = title[: dated.start()], int(dated[1])
    if moved := _MOVED.match(title):
        article = moved[2] if moved[2].endswith("'") else f"{moved[2]} "
        title = article + moved[1] + title[moved.end() :]
    return title, year


def short_forms(title: str, whole: list[str]) -> Iterator[list[str]]:
    """The words of each shorter name that people use for a title, whose words are `whole`."""
    forms = [whole]
    if len(parts := _SUBTITLE.split(title)) > 1:
        forms += [words(parts[0])]
        if len(subtitle := words(parts[-1])) > 1 and subtitle[0] not in _INSTALMENTS:
            forms += [subtitle] + [forms[1] + subtitle] * (len(parts) > 2)
    for form in forms:
        if not _INSTALMENTS.isdisjoint(form[1:-1]):
            forms += [[word for word in form if word not in _INSTALMENTS]]
        elif len(form) > 1 and form[0] in ARTICLES:
            forms += [form[1:]]
    return filter(None, forms[1:])
