"""The judge of what became of each recommendation."""

from collections.abc import Iterator, Sequence
from typing import cast

from siminter.agents.questions import Answer, Excerpt, Question, ReaderOptions, ask
from siminter.agents.seats import Judge
from siminter.agents.titles import Title, first_named, naming, overlooked, remarks, same
from siminter.core.records import CRS, USER, Turn
from siminter.core.verdicts import Acceptance, Outcome, Reaction

OUTCOMES = ("accepted", "rejected", "neutral")
OFFERS = ("mentioned", "recommended")


class AcceptanceJudge(Judge):
    """Accepted needs a clear intent, rejected an explicit decline; anything else is neutral."""

    Options = ReaderOptions
    Verdict = Acceptance
    needs_model = True
    prompt_file = "acceptance"
    version = 2

    async def respond(self, turns: Sequence[Turn]) -> Acceptance:
        named = first_named(turns, self.catalog, CRS)
        if any(turn.stances for turn in turns):
            reactions = list(self._decided(named, turns))
        else:
            reactions = await self._read(named, turns)
        return Acceptance(reactions=tuple(sorted(reactions, key=lambda reaction: reaction.turn)))

    def _decided(self, named: dict[Title, int], turns: Sequence[Turn]) -> Iterator[Reaction]:
        """Code gave this user's verdicts, so there is nothing for a model to read."""
        verdicts: dict[str | None, Answer] = {}
        for number, turn in enumerate(turns):
            for stance in turn.stances:
                outcome = "accepted" if stance.accepted else "rejected"
                verdicts.setdefault(stance.item, Answer(outcome, "", number))
        theirs = first_named(turns, self.catalog, USER)
        for title, offered in named.items():
            if theirs.get(title, offered) >= offered:  # else it echoes the user
                yield _reaction(title, offered, verdicts.get(title.item, Answer("neutral")), turns)

    async def _read(self, named: dict[Title, int], turns: Sequence[Turn]) -> list[Reaction]:
        catalog = self.catalog
        # A title that the recommender brings up alone is an offer. Others may be comparisons.
        theirs = first_named(turns, catalog, USER)
        offers = list(named.values())
        doubtful = [
            title
            for title, turn in named.items()
            if theirs.get(title, turn) < turn or offers.count(turn) > 1
        ]
        questions = [
            Question(
                "reaction", "quote", OUTCOMES, remarks(t, turn, turns, USER, catalog), t.name, turn
            )
            for t, turn in named.items()
        ]
        questions += [
            Question("offer", "label", OFFERS, self._context(t, named[t], turns), t.name)
            for t in doubtful
        ]
        questions.append(Question("unlisted", "names", OUTCOMES))
        *answers, unlisted = await ask(self, questions, turns, USER)

        verdicts = {title: answer for title, (answer,) in zip(named, answers, strict=False)}
        for title, (answer,) in zip(doubtful, answers[len(named) :], strict=True):
            if answer.label == "mentioned":
                del verdicts[title]
        for answer in unlisted:
            found = overlooked(answer.name, turns, catalog, CRS)
            if found and not any(same(found[0], title) for title in named):
                named[found[0]], verdicts[found[0]] = found[1], answer
        return [_reaction(title, named[title], answer, turns) for title, answer in verdicts.items()]

    def _context(self, title: Title, turn: int, turns: Sequence[Turn]) -> Iterator[Excerpt]:
        yield from naming(title, turn, turns[turn], self.catalog)[:1]


def _reaction(title: Title, offered: int, answer: Answer, turns: Sequence[Turn]) -> Reaction:
    replies = [n for n in range(offered + 1, len(turns)) if turns[n].speaker == USER]
    if answer.label == "neutral" or not replies:
        return Reaction(title=title.name, item=title.item, turn=offered, outcome="neutral")
    # A misquoted verdict stands, without its quote, and is dated to the user's next turn.
    quoted = answer.turn in replies
    return Reaction(
        title=title.name,
        item=title.item,
        turn=offered,
        outcome=cast(Outcome, answer.label),
        answered=answer.turn if quoted else replies[0],
        quote=answer.quote if quoted else "",
    )
