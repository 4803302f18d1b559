"""What every CRS outside SimInter gets: checked replies, a journal, and failures of its own."""

import re
from abc import abstractmethod
from collections.abc import Sequence

from siminter.agents.seats import CRS
from siminter.agents.transcript import as_messages
from siminter.core import records
from siminter.core.errors import UnitError
from siminter.core.records import Reply, Turn
from siminter.llm.model import Message
from siminter.store.journal import Usage

MAX_CHARACTERS = 20_000  # of one reply, which every later prompt of its conversation pays for
MAX_ITEMS = 100


def crs_messages(turns: Sequence[Turn]) -> list[Message]:
    """The dialogue as a CRS sees it: in strict alternation, with the user first and last."""
    return as_messages(turns, records.CRS, records.USER, "Hello.")


class External(CRS):
    """Someone else's system. Replies are checked, journalled and, where it is safe, replayed."""

    needs_model = False
    model = ""  # what the accounts call the system, if it reports tokens
    usage = Usage()  # of the latest `ask`, even one that failed

    @abstractmethod
    async def ask(self, messages: Sequence[Message]) -> Reply:
        """The system's reply and the time that it took, under its own timeout."""

    async def respond(self, turns: Sequence[Turn]) -> Reply:
        seat, messages = self.seat, crs_messages(turns)
        key = seat.journal.key(records.CRS, seat.seed, messages) if seat.journal else 0
        earlier = seat.journal and seat.journal.recall(key)
        if earlier and not self.stateful(self.options):
            return Reply.model_validate_json(earlier[0])
        with self.waiting():
            return await self._obtain(key, messages)

    async def _obtain(self, key: int, messages: Sequence[Message]) -> Reply:
        self.usage = Usage()
        try:
            reply = self._shown(await self.ask(messages))
        except UnitError as error:
            if self.usage.prompt_tokens:  # paid for all the same
                self._record(key, messages, Reply(text=""), error.message)
            raise
        self._record(key, messages, reply)
        return reply

    def _record(
        self, key: int, messages: Sequence[Message], reply: Reply, error: str | None = None
    ) -> None:
        seat = self.seat
        if seat.journal:
            call = (seat.casting.label, self.model, messages, reply.model_dump_json(), self.usage)
            seat.journal.record(key, seat.part, *call, reply.seconds or 0, error)

    def _shown(self, reply: Reply) -> Reply:
        """The user reads text alone, so items that came beside it are named in it."""
        if len(reply.text) > MAX_CHARACTERS or len(reply.items or ()) > MAX_ITEMS:
            limit = f"{MAX_CHARACTERS:,} characters or {MAX_ITEMS} items"
            raise failure("oversized", f"The reply is over {limit}.")
        text, items = reply.text.encode(errors="replace").decode().strip(), reply.items
        if items:
            if unknown := [item for item in items if item not in self.catalog]:
                raise failure("unknown_item", f"The catalog has no item id {unknown[0][:80]!r}.")
            found = {self.catalog[item].id: self.catalog[item] for item in items}.values()
            text = with_titles(text, [(item.title, item.name) for item in found])
            items = tuple(item.id for item in found)
        if not text:
            raise failure("empty", "The reply has no text.")
        return reply.model_copy(update={"text": text, "items": items})


def with_titles(text: str, titles: Sequence[tuple[str, str]]) -> str:
    """The text with a line for each `(title, name)` whose title it lacks as a whole word."""
    lines = [
        f"- {name}"
        for title, name in titles
        if not re.search(rf"(?<!\w){re.escape(title)}(?!\w)", text)
    ]
    return "\n".join([text, *lines]).strip()


def failure(reason: str, message: str) -> UnitError:
    """The CRS's own error, which is a result of the study."""
    return UnitError("crs", reason, message, final=True)
