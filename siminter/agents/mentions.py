"""The judge of T1 and T2: which titles come up, from whom, and how the user rates them."""

from collections.abc import Sequence

from siminter.agents.questions import NONE, Question, ReaderOptions, ask
from siminter.agents.seats import Judge
from siminter.agents.titles import first_named, overlooked, remarks, same
from siminter.core.records import USER, Turn
from siminter.core.verdicts import Mention, Mentions

RATINGS = {"loved": 5, "liked": 4, "mixed": 3, "disliked": 2, "hated": 1, NONE: None}


class MentionsJudge(Judge):
    """Lists each title once, with a rating only where the user really evaluates it."""

    Options = ReaderOptions
    Verdict = Mentions
    needs_model = True
    prompt_file = "mentions"
    version = 2

    async def respond(self, turns: Sequence[Turn]) -> Mentions:
        catalog, labels = self.catalog, tuple(RATINGS)
        first = first_named(turns, catalog)
        questions = [
            Question(
                "rating", "label", labels, remarks(title, turn, turns, USER, catalog), title.name
            )
            for title, turn in first.items()
        ]
        questions.append(Question("unlisted", "names", labels))
        *listed, unlisted = await ask(self, questions, turns, USER)

        ratings = {title: answer.label for title, (answer,) in zip(first, listed, strict=True)}
        for answer in unlisted:
            found = overlooked(answer.name, turns, catalog)
            if found and not any(same(found[0], title) for title in first):
                first[found[0]], ratings[found[0]] = found[1], answer.label
        mentions = (
            Mention(
                title=title.name,
                item=title.item,
                speaker=turns[turn].speaker,
                turn=turn,
                rating=RATINGS[ratings[title]],
            )
            for title, turn in sorted(first.items(), key=lambda entry: entry[1])
        )
        return Mentions(mentions=tuple(mentions))
