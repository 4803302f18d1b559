"""Whether words that spell a title mean that title.

They do if they are unusual enough as English, counting the evidence around them: quotes, capitals,
a verb such as "seen". The weights were set on ReDial's training dialogues.
"""

import re
from importlib.resources import files

from siminter.core.titles import words

ENOUGH = 4.0
SURE = 6.0  # what an unmarked title needs in a text that gives others a year or quotes
RARE, COMMON, CHAT, GRAMMAR = 4.0, 2.0, 1.0, 0.5  # what one word counts for
MARKS = "\"'*_`“”‘’«»"

_SECTIONS = files("siminter.core").joinpath("words.txt").read_text("utf-8").split("\n[")[1:]
_LISTS = {name: frozenset(words(text)) for name, text in (s.split("]") for s in _SECTIONS)}
_WEIGHTS = {
    word: weight
    for name, weight in (
        ("proper", COMMON),
        ("common", COMMON),
        ("chat", CHAT),
        ("grammar", GRAMMAR),
    )
    for word in _LISTS[name]
} | dict.fromkeys(map(str, range(1900, 2040)), COMMON)
_CUES = dict.fromkeys(_LISTS["opinion"], 1.5) | dict.fromkeys(_LISTS["offer"], 2.0)

_OPENS = re.compile(rf"(?:^|[\s(\[:])[{MARKS}]+$")
_CLOSES = re.compile(rf"[.,!?]*[{MARKS}]+(?!\w)")
_STARTS_ITEM = re.compile(r"(?:(?:^|\s)\d+[.)]|(?:^|\n) *[-*•]) +$")
_ENDS_ITEM = re.compile(r" *(?:$|\n|[-–—:(,]|\d+[.)])")
_STARTS_SENTENCE = re.compile(r"[.!?\n:)]")
_SEQUEL = re.compile(
    r":? (?i:(?:part|vol\.?|volume|chapter) (?:[2-9]|two|three|four|[iv]{2,})|ii+|iv|[2-9])\b"
    r"(?![.)] +[A-Z*\"]|[/.:]\d| (?:times|stars|years|days|weeks|months|hours|out)\b)"
)
_SUBTITLE = re.compile(
    r"(?::| and the| in the| of| vs\.?)(?: (?:of|the|and|in|to|a))* (?!I\b)[A-Z][\w'’-]*"
    rf"(?: (?:[A-Z][\w'’-]*|of|the|and|in|to|a))* ?(?:[{MARKS}(.,!?\n]|$| is | was )"
)


def weight_of(form: list[str]) -> float:
    return sum([_WEIGHTS.get(word) or (RARE if len(word) > 2 else CHAT) for word in form])


class Candidate:
    """Words `first` to `stop` of a text, `since` words after the last mention in it.

    `parts` is the text cut into gap, word, gap, ..., gap, and `folded` is its words alone.
    """

    def __init__(
        self,
        text: str,
        parts: list[str],
        folded: list[str],
        first: int,
        stop: int,
        since: int | None,
    ) -> None:
        self.text, self.parts, self.folded = text, parts, folded
        self.first, self.stop, self.since = first, stop, since
        self.before, self.after = parts[2 * first], parts[2 * stop]
        self.previous = folded[first - 1] if first else ""
        self.following = folded[stop] if stop < len(folded) else ""
        self.start = len("".join(parts[: 2 * first + 1]))
        self.end = self.start + len("".join(parts[2 * first + 1 : 2 * stop]))
        self.capitals = sum([word[0].isupper() for word in parts[2 * first + 1 : 2 * stop : 2]])
        self.marked = bool(
            _CLOSES.match(text, self.end)
            and _OPENS.search(text, max(0, self.start - 5), self.start)
        )
        self.listed = bool(
            _ENDS_ITEM.match(text, self.end)
            and _STARTS_ITEM.search(text, max(0, self.start - 8), self.start)
        )

    def evidence(self, weight: float) -> float:
        """The weight of the words, with what their surroundings add."""
        alone = self.stop == self.first + 1
        if self.marked or self.listed:
            # "**Family**:" is a heading, and "*really*" is emphasis.
            heading = alone and weight == CHAT and ":" in self.after
            return weight + (2.0 if heading or self.text[self.start].islower() else ENOUGH)
        capitals = self._chosen_capitals()
        if weight == GRAMMAR and not capitals:
            return 0.0
        if capitals:
            # In a chat, "It" often starts a sentence after no full stop, but not in "remake of It".
            doubtful = weight < COMMON and self.previous not in _LISTS["joiner"]
            weight += 3.5 if capitals > 1 else 1.5 if doubtful else 3.0
        elif self.parts[2 * self.stop - 1].islower() and not self.text.islower():
            # This writer does use capitals, so "bounty hunter" is no title unless it is famous.
            weight = weight - 1.5 if alone else min(weight - 1, self.stop - self.first)
        if len(self.folded) == self.stop - self.first and weight >= COMMON:
            weight += 2.0  # nothing else is said
        elif self.before == " " and self.previous in _CUES:
            weight += _CUES[self.previous]
            weight += 0.5 * (not alone and self.after != " ")  # "have you seen get out?"
        elif self._in_series():
            weight += 1.5
        elif self.before == " " and self.previous in _LISTS["determiner"] and not capitals:
            weight -= 1.5
        pronoun = self.folded[self.first] == "it" and alone
        return weight + (self.after == " " and self.following in _LISTS["verb"] and not pronoun)

    def inside_word(self) -> bool:
        joins = ("'", "’", "-")
        return (self.before in joins and self.first > 0) or (
            self.after in joins and self.following not in ("", "s")
        )

    def continues(self) -> bool:
        """The start of a longer title, as in "Toy Story 4" or "Alien: Romulus"."""
        text, end = self.text, self.end
        return bool(_SEQUEL.match(text, end) or (self.capitals and _SUBTITLE.match(text, end)))

    def among_capitals(self, weight: float, ignore_next: bool) -> bool:
        """Part of a longer name, as in "Tom Hanks" or "Dawn of the Nugget"."""
        if not self.capitals:
            return False
        if self.after == " " and not ignore_next and self._is_name(self.stop):
            return True
        if self.before != " " or self.since == 0 or (weight > RARE and self.previous != "of"):
            return False
        back = 3 if self.folded[self.first - 2 : self.first] == ["of", "the"] else 1
        back += self.previous == "of"
        return (self.since is None or self.since >= back) and self._is_name(self.first - back)

    def possible_names(self) -> list[str]:
        """The words, alone and with the word before or after them, in lower case."""
        first, stop = 2 * self.first + 1, 2 * self.stop
        cuts = ((first, stop), (max(0, first - 2), stop), (first, stop + 2))
        return ["".join(self.parts[start:end]).lower() for start, end in cuts]

    def _in_series(self) -> bool:
        if self.since == 1:
            return self.previous in ("and", "or")
        return self.since == 0 and "," in self.before and self.following not in _LISTS["verb"]

    def _is_name(self, word: int) -> bool:
        """Capitalised, and not as a sentence that starts without a full stop would be."""
        return (
            0 <= word < len(self.folded)
            and self.parts[2 * word + 1].istitle()
            and weight_of([self.folded[word]]) >= COMMON
        )

    def _chosen_capitals(self) -> int:
        """Those that English does not call for anyway."""
        if not self.capitals or self.text.isupper():
            return 0
        opens = not self.first or _STARTS_SENTENCE.search(self.before)
        chosen = 0
        for at in range(self.first, self.stop):
            word = self.parts[2 * at + 1]
            usual = word == "I" or self.folded[at] in _LISTS["proper"]
            usual |= bool(at == self.first and opens and word.istitle())
            chosen += word[0].isupper() and not usual
        return chosen
