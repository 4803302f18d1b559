"""Stage 5: enrichment. Every claim about a person rests on a quote from the interview."""

from collections.abc import Iterable, Iterator, Sequence

from siminter.agents.describe import describe_statistics
from siminter.agents.questions import (
    NONE,
    Answer,
    Excerpt,
    Question,
    ReaderOptions,
    ask,
    contains,
    turns_of,
)
from siminter.agents.role import Role
from siminter.agents.titles import untitled
from siminter.core.interview import Attribute, Claim, Traits
from siminter.core.records import INTERVIEWEE, Turn

ASPECTS: dict[str, Attribute] = {"liked": "liked_aspect", "disliked": "disliked_aspect"}
CHOICES: dict[Attribute, tuple[str, ...]] = {
    "decision_style": ("rational", "intuitive", "dependent", "avoidant", "spontaneous"),
    "motivation": (
        *("arousal", "relaxation", "escape", "social"),
        *("learning", "reflection", "passing time"),
    ),
    "novelty": ("familiar", "balanced", "novel"),
    "expertise": ("novice", "intermediate", "expert"),
}


class Enricher(Role[Traits]):
    """Draws a person's implicit attributes from the turns that the audit retained."""

    Options = ReaderOptions
    needs_model = True
    prompt_file = "enricher"

    async def respond(self, turns: Sequence[Turn]) -> Traits:
        excerpts = self._cued("aspect", untitled(turns, INTERVIEWEE, self.catalog), turns)
        questions = [
            Question("aspect", "names", tuple(ASPECTS), excerpts, ignored=self.catalog.genres)
        ]
        questions += [
            Question(
                attribute,
                "quote",
                (*labels, NONE),
                self._cued(attribute, turns_of(turns, INTERVIEWEE), turns),
            )
            for attribute, labels in CHOICES.items()
        ]
        profile = describe_statistics(self.profile, self.prompts)
        evidence = self.prompts.render("evidence", profile=profile)
        aspects, *choices = await ask(self, questions, turns, INTERVIEWEE, evidence)

        read: list[tuple[Attribute, str, Answer]] = [
            (ASPECTS[found.label], found.name.casefold(), found)
            for found in aspects
            if found.label != NONE and found.name
        ]
        read += [
            (attribute, found.label, found)
            for attribute, (found,) in zip(CHOICES, choices, strict=True)
            if found.label != NONE
        ]
        claims: dict[tuple[Attribute, str], Claim] = {}
        dropped = []
        for attribute, value, found in read:
            claim = Claim(attribute=attribute, value=value, quote=found.quote)
            if found.turn is None:
                dropped.append(claim)
            else:
                claims.setdefault((attribute, value), claim)
        pickiness = self.profile.statistics.pickiness
        return Traits(claims=tuple(claims.values()), pickiness=pickiness, dropped=tuple(dropped))

    def _cued(
        self, name: str, excerpts: Iterable[Excerpt], turns: Sequence[Turn]
    ) -> Iterator[Excerpt]:
        """A small model finds a trait in any answer, so it reads only those on the subject."""
        cues = self.prompts.render(f"cues.{name}").split(", ")
        for excerpt in excerpts:
            exchange = turns[max(excerpt.turn - 1, 0) : excerpt.turn + 1]
            if any(contains(turn.text, cue) for turn in exchange for cue in cues):
                yield excerpt
