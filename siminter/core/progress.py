"""Progress for slow steps. It goes to stderr, and only the command line turns it on."""

import logging
import threading
from collections.abc import Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")

# Say what is about to take more than two seconds with `log.info`, in a sentence for the user.
log = logging.getLogger("siminter")
# A command sets this once it only waits for people or requests, and so has no progress to show.
resting = threading.Event()


class Count:
    def __init__(self, what: str, total: int | None) -> None:
        self.what, self.total, self.done = what, total, 0

    def __str__(self) -> str:
        return f"{self.what}: {self.done:,}" + (f" of {self.total:,}" if self.total else "")


under_way: list[Count] = []  # the outermost first


def counted(entries: Iterable[T], what: str, total: int | None = None) -> Iterator[T]:
    """The entries of a loop that may be long. The command line shows how far it has come."""
    under_way.append(count := Count(what, total))
    try:
        for entry in entries:
            yield entry
            count.done += 1
    finally:
        under_way.remove(count)
