"""What a sweep shows in the terminal while it runs, and when it ends."""

import time
from functools import cached_property
from pathlib import Path
from typing import Self

import typer
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn
from rich.text import Text

from siminter.cli.progress import describe, duration
from siminter.core.records import CRS, INTERVIEWER, Turn
from siminter.core.terminal import plain
from siminter.store.hooks import Hooks
from siminter.store.manifest import Pulse
from siminter.store.progress import read_progress
from siminter.store.queue import Job
from siminter.store.reader import Reader
from siminter.workflows.outcome import Outcome

SMALL_STUDY = 16  # up to this many conversations, their turns can be followed by eye
LOG_SECONDS = 15


class Display:
    """A progress bar on a terminal, and a line now and then in a log."""

    def __init__(
        self, noun: str = "conversations", run: Path | None = None, turns: bool | None = None
    ) -> None:
        """Turns are printed if `turns` says so, or else if a model plays few users in `run`."""
        self._noun, self._run, self._turns = noun, run, turns
        self._console = Console(stderr=True, highlight=False)
        self._bar = Progress(
            BarColumn(bar_width=24),
            MofNCompleteColumn(),
            TextColumn(f"{noun} in"),
            TimeElapsedColumn(),
            TextColumn("{task.description}", markup=False),
            console=self._console,
            refresh_per_second=2,  # from a thread, so the clock runs while the sweep computes
            transient=True,
            disable=not self._console.is_terminal,
        )
        self._task = self._bar.add_task("", start=False)
        self._logged = 0.0
        self._speaking = ""
        self.hooks = Hooks(self._on_turn, self._on_pulse)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._bar.stop()

    @cached_property
    def _followed(self) -> set[str]:
        """Conditions, and "" for interviews. Templated users say nothing worth reading live."""
        if self._run is None or self._turns is False:
            return set()
        with Reader(self._run) as reader:
            roles, cells = reader.manifest.conditions, read_progress(reader.db)["cells"]
        played = {label for label, role in roles.items() if role.model or self._turns}
        few = sum(cell["planned"] for cell in cells if cell["condition"] in played) <= SMALL_STUDY
        return {"", *played} if few or self._turns else set()

    def _on_turn(self, job: Job, turn: Turn) -> None:
        if job.condition not in self._followed:
            return
        if job.key != self._speaking:
            self._speaking = job.key
            scene = f"{job.condition}, {job.crs}, {job.opening}" if job.crs else "interview"
            self._console.print(Text(plain(f"\nUser {job.user}: {scene}"), "dim"))
        colour = "cyan" if turn.speaker in (CRS, INTERVIEWER) else "green"
        line = Text.assemble((f"  {plain(turn.speaker)}: ", colour), plain(turn.text))
        self._console.print(line, soft_wrap=True)

    def _on_pulse(self, pulse: Pulse, done: int, total: int) -> None:
        if pulse.state != "running":
            return self._bar.stop()
        parts = [f"about {duration(pulse.seconds_left)} left"] if pulse.seconds_left else []
        for endpoint in pulse.endpoints:
            said = [f"{endpoint.requests:,} calls"]
            said += [f"{endpoint.retries:,} retried"] if endpoint.retries else []
            said += [endpoint.waiting] if endpoint.waiting else []
            parts.append(f"{endpoint.name}: {', '.join(said)}")
        parts += pulse.reasons
        if self._console.is_terminal:
            text = plain("; ".join(parts))
            self._bar.update(self._task, completed=done, total=total, description=text)
            self._bar.start_task(self._task)
            self._bar.start()
        elif total and time.monotonic() - self._logged > LOG_SECONDS:
            self._logged = time.monotonic()
            head = f"{done:,}/{total:,} {self._noun} in {duration(pulse.time - pulse.started)}"
            self._console.print(Text(plain("; ".join([head, *parts]))), soft_wrap=True)
        return None


def conclude(outcome: Outcome, succeeded: bool | None = None) -> None:
    """Print the result, and exit with 1 unless it `succeeded`: by default, if it is complete."""
    from siminter.cli.summary import show

    print(f"\n{describe(outcome.progress)}\n")
    show(outcome.report)
    if not (outcome.complete or succeeded):
        raise typer.Exit(1)
