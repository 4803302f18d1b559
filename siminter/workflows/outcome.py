"""What a launch leaves behind."""

import asyncio
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from siminter.store.progress import Progress
from siminter.workflows.status import status

if TYPE_CHECKING:
    from siminter.report.page import Report


@dataclass(frozen=True)
class Outcome:
    """`open_run` takes it as it would the folder."""

    folder: Path
    progress: Progress
    report: "Report"

    @property
    def complete(self) -> bool:
        """Whether every conversation was held and judged."""
        counts, verdicts = self.progress["conversations"], self.progress["verdicts"]
        return counts["completed"] == counts["planned"] and verdicts["given"] == verdicts["due"]

    def __fspath__(self) -> str:
        return str(self.folder)

    def __repr__(self) -> str:
        counts = self.progress["conversations"]
        return f"<{counts['completed']} of {counts['planned']} completed; {self.report.path}>"


async def conclude(folder: Path) -> Outcome:
    # Imported late: the first model call should not wait for scipy and matplotlib.
    from siminter.workflows.report import write_report

    return Outcome(folder, status(folder), await asyncio.to_thread(write_report, folder))
