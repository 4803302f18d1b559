"""The condition `lookup`: real verdicts in templated turns, with no model."""

from collections.abc import Sequence
from typing import Any

from siminter.agents.role import Role
from siminter.agents.verdicts import Decided, VerdictOptions, new_offers
from siminter.core.records import Reply, Turn

GENRES = 3


class Lookup(Decided):
    """Hears `max_turns` CRS turns, and tells of one like at the start and after each miss."""

    Options = VerdictOptions
    needs_model = False
    prompt_file = "lookup"

    @classmethod
    def attended_by(cls, role: type[Role[Any]]) -> bool:
        return not role.needs_model

    async def respond(self, turns: Sequence[Turn]) -> Reply:
        stances = tuple(map(self.stance, new_offers(turns)))
        taken = [self.catalog[one.item] for one in stances if one.accepted]
        refused = [self.catalog[one.item] for one in stances if not one.accepted]
        items = [one.id for one in (*taken, *refused)] if stances[1:] else []
        if stances[1:]:
            lines = [self._line("take", title=item.name) for item in taken]
            lines += [self._line("refuse", title=item.name) for item in refused]
        elif stances:
            lines = [self._line("yes" if taken else "no")]
        else:
            lines = [self._line("nothing" if turns else f"openings.{self.seat.opening}")]
        if len(turns) >= 2 * self.seat.max_turns:
            lines.append(self._line("goodbye"))
        elif taken:
            lines.append(self._line("more"))
        else:
            named = {item for turn in turns for item in turn.items}
            liked = [item for item in self.profile.liked if item.id not in named]
            genres = list(self.profile.statistics.liked_genres)[:GENRES]
            if liked and (turns or self.seat.opening == "movie" or not genres):
                item = self.random.choice(liked)
                lines.append(self._line("title", title=item.name))
                items.append(item.id)
            elif genres:
                lines.append(self._line("genre", genre=self.random.choice(genres).lower()))
        return Reply(text=" ".join(lines), items=tuple(items), stances=stances)

    def _line(self, name: str, **values: str) -> str:
        flat = {key: " ".join(value.split()) for key, value in values.items()}
        return self.random.choice(self.prompts.render(name, **flat).splitlines() or [""])
