"""The grid and the feed in a terminal, or plain lines for a pipe."""

import sqlite3
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import timedelta

import typer
from rich import box
from rich.console import Console, Group, RenderableType
from rich.control import Control
from rich.rule import Rule
from rich.screen import Screen
from rich.segment import Segment, SegmentLines
from rich.table import Table
from rich.text import Text

from siminter.core.errors import InputError
from siminter.core.terminal import plain
from siminter.viewer.feed import BLOCK, Filter, Follower, Update
from siminter.viewer.ledger import FRESH_SECONDS
from siminter.viewer.overview import Cell, Overview, Progress, Status, overview, status
from siminter.viewer.queries import Said, Unit
from siminter.viewer.run import Run, Watched

TICK_SECONDS = 0.33
KEPT = 200  # turns; more than fit on a screen
CYCLES = {"c": "crs", "d": "condition", "o": "opening", "t": "outcome", "f": "flag"}
PROMPTS = {"/": "search", "u": "user"}
HELP = (
    "q quit  p pause  / search  x clear  u user  c CRS  d condition  o opening  t outcome  f flag"
)
_STATES = {"running": "blue", "finished": "green", "stopped": "yellow", "killed": "red"}
_SPEAKERS = {"user": "cyan", "interviewee": "cyan", "crs": "magenta"}


def _line(text: str) -> str:
    return plain(text).replace("\n", r"\n").replace("\t", " ")


def _text(text: str, style: str = "") -> Text:
    return Text(_line(text), style=style)


def _count(progress: Progress) -> str:
    failed = f", {progress.failed:,} failed" if progress.failed else ""
    return f"{progress.completed:,}/{progress.planned:,}{failed}"


def _totals(state: Status) -> list[str]:
    return [
        f"{'discovery run' if kind == 'discovery' else kind}s {_count(progress)}"
        for kind, progress in state.progress.items()
    ]


def _results(cell: Cell) -> list[str]:
    return [f"{result.name.lower()} {result} (n={result.n:,})" for result in cell.results]


def lines(watched: Watched, keep: Filter) -> Iterator[str]:
    """Every matching turn as a line of tab-separated fields, until the run ends; then the grid."""
    run: Run | None = None
    follower, cursor, over = None, 0, False
    while True:
        before, run = run, watched.current()
        if run is not before:
            follower = Follower(run.feed, keep, cursor) if run else None
        if run and follower:
            last = run.queries.last_turn()
            for stop in (*range(cursor + BLOCK, last, BLOCK), last + 1):
                for turn in run.queries.turns(follower.news(stop)):
                    unit = run.ledger.units[turn.unit]
                    fields = (unit.id, unit.user, unit.condition, unit.crs, unit.opening)
                    yield "\t".join(map(_line, (*fields, turn.speaker, turn.text)))
            cursor = last
        if over:
            break
        # One more round after the end, for what was stored since the turns were read.
        over = status(run).state not in ("starting", "running")
        time.sleep(FRESH_SECONDS if over else TICK_SECONDS)
    if run:
        state = status(run)
        yield _line(f"# {'; '.join((state.state, *_totals(state), *state.waiting))}")
        for cell in overview(run).cells:
            figures = "; ".join((_count(cell.progress), *_results(cell)))
            yield _line(f"# {cell.crs} x {cell.condition}: {figures}")


class Dashboard:
    """What is on the screen, and what each key does to it."""

    def __init__(self, watched: Watched, keep: Filter) -> None:
        self._watched, self.keep = watched, keep
        self._run: Run | None = None
        self._following = keep  # a key may change `keep` in the middle of a drawing
        self._tail: Iterator[Update] = iter(())
        self._turns: list[tuple[Said, Unit]] = []
        self._moment: object = None
        self._top: list[list[Segment]] = []
        self._paused = False
        self._field: str | None = None  # the filter that is being typed
        self._typed = ""

    def press(self, key: str) -> bool:
        """False means quit."""
        if self._field:
            if key in "\r\n":
                self._filter(self.keep._replace(**{self._field: self._typed.strip()}))
            if key in "\r\n\x1b":
                self._field = None
            self._typed = self._typed[:-1] if key in "\x7f\b" else self._typed + key
        elif key in PROMPTS:
            self._field, self._typed = PROMPTS[key], ""
        elif key in CYCLES and self._run:
            name = CYCLES[key]
            values, now = ["", *self._run.choices()[name], ""], getattr(self.keep, name)
            following = values[values.index(now) + 1] if now in values else ""
            self._filter(self.keep._replace(**{name: following}))
        elif key == "x":
            self._filter(Filter())
        elif key == "p":
            self._paused = not self._paused
        else:
            return key != "q"
        return True

    def _filter(self, keep: Filter) -> None:
        self.keep, self._paused = keep, False

    def _follow(self, run: Run, keep: Filter) -> None:
        if run is not self._run or keep != self._following:
            self._run, self._following, self._tail = run, keep, run.feed.tail(keep, KEPT)
        turns, afresh = next(self._tail, ([], False))
        older = [] if afresh else self._turns
        self._turns = [*older, *((turn, run.ledger.units[turn.unit]) for turn in turns)][-KEPT:]

    def draw(self, console: Console) -> RenderableType:
        run = self._watched.current()
        if run and not self._paused:
            self._follow(run, self.keep)
        options, state = console.options.update(height=None), status(run)
        # Laying out the grid is most of the work, so it is done once a second.
        if (moment := (int(time.monotonic()), console.size, state.state)) != self._moment:
            top = _summary(self._watched.folder.resolve().name, state, run and overview(run))
            self._moment, self._top = moment, console.render_lines(top, options)
        above = self._top[: console.height * 2 // 3]  # the feed keeps a third of a small screen
        room = max(0, console.height - len(above) - 2)
        below: list[list[Segment]] = []
        for turn, unit in reversed(self._turns):
            if len(below) >= room:
                break
            below[:0] = console.render_lines(self._turn(turn, unit), options)[:3]
        below = below[max(0, len(below) - room) :] or console.render_lines(
            _text("No turn matches yet.", "dim"), options
        )
        filters = "  ".join(f"{k}={v}" for k, v in self.keep._asdict().items() if v)
        title = _text(f"{'Feed (paused)' if self._paused else 'Feed'}  {filters}".strip(), "bold")
        foot = _text(f"{self._field}: {self._typed}█") if self._field else _text(HELP, "dim")
        foot.truncate(console.width)
        rule = console.render_lines(Rule(title, align="left", style="dim"), options)
        blank: list[list[Segment]] = [[]] * (room - len(below))
        return Group(SegmentLines([*above, *rule, *below, *blank], new_lines=True), foot)

    def _turn(self, turn: Said, unit: Unit) -> Text:
        where = (
            f"{unit.crs}/{unit.condition}/{unit.opening}"
            if unit.kind == "conversation"
            else unit.kind
        )
        said = _text(turn.text[:1000])
        if self.keep.search:
            said.highlight_words([self.keep.search], "reverse", case_sensitive=False)
        speaker = _text(f"{turn.speaker}: ", f"bold {_SPEAKERS.get(turn.speaker, 'yellow')}")
        return Text.assemble(_text(f"{unit.user} {where} ", "dim"), speaker, said)


def _summary(name: str, state: Status, figures: Overview | None) -> RenderableType:
    facts = _totals(state)
    if state.seconds_left is not None:
        facts.append(f"{timedelta(seconds=round(state.seconds_left))} left")
    if figures and figures.spend.calls:
        spend = figures.spend
        budget = f" of ${spend.budget_usd:,.2f}" if spend.budget_usd else ""
        tokens = f" of {spend.budget_tokens:,}" if spend.budget_tokens else ""
        if spend.usd or not spend.unpriced:
            facts.append(f"{'over ' * bool(spend.unpriced)}${spend.usd:,.2f}{budget}")
        facts.append(f"{spend.tokens:,}{tokens} tokens")
    badge = _text(f" {state.state} ", f"reverse {_STATES.get(state.state, '')}")
    parts: list[RenderableType] = [
        Text.assemble(_text(name, "bold"), " ", badge, " ", _text("  ".join(facts))),
        *(_text(reason, "yellow") for reason in state.waiting),
    ]
    if figures:
        parts += [_text(f"{'. '.join(figures.caveats)}.", "dim")] * bool(figures.caveats)
        parts += [_grid(figures)] * bool(figures.cells)
        for e in figures.endpoints if state.state == "running" else ():
            limit = f" of {e.rpm_limit:,.0f}" if e.rpm_limit else ""
            rates = f"{e.rpm:,.0f}{limit} requests/min, {e.in_flight:,} in flight"
            parts.append(_text(f"{e.name}: {rates}, {e.retries:,} retries", "dim"))
        parts += [
            _text(f"{f.count:,} failed: {f.stage}, {f.owner}, {f.reason}", "red")
            for f in figures.failures
        ]
    return Group(*parts)


def _grid(figures: Overview) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for heading in ("CRS", *figures.conditions):
        table.add_column(_text(heading), no_wrap=heading == "CRS")
    cells = {(cell.crs, cell.condition): cell for cell in figures.cells}
    for crs in figures.crs:
        row = (cells.get((crs, condition)) for condition in figures.conditions)
        table.add_row(_text(crs, "bold"), *(_cell(cell) if cell else "" for cell in row))
    return table


def _cell(cell: Cell) -> Text:
    progress = cell.progress
    done = 8 * (progress.completed + progress.failed) // progress.planned
    return Text.assemble(
        ("━" * done, "blue"),
        ("─" * (8 - done), "dim"),
        f" {_count(progress)}",
        *(_text(f"  {result.name.lower()} {result}", "bold") for result in cell.results[:1]),
    )


def show(watched: Watched, keep: Filter) -> None:
    """Fill the terminal until `q` or Ctrl-C."""
    console, dashboard, done = Console(), Dashboard(watched, keep), threading.Event()

    def paint() -> None:
        while not done.is_set():
            try:
                view = dashboard.draw(console)
            except (InputError, sqlite3.DatabaseError) as error:
                view = _text(f"{error} Press q to quit.", "red")
            # The terminal is raw while a key is awaited, so each line needs its carriage return.
            console.print(Control.home(), Screen(view, application_mode=True), end="")
            done.wait(TICK_SECONDS)

    # Keys are read here and not in the thread, so that the terminal is restored on any exit.
    with console.screen(), ThreadPoolExecutor(1) as pool, suppress(EOFError):
        painting = pool.submit(paint)
        try:
            while not painting.done():
                # An arrow key arrives as Escape and some letters, which are not keys.
                typed, escape, _ = typer.getchar().partition("\x1b")
                if not all(map(dashboard.press, typed + escape)):
                    break
        finally:
            done.set()
        painting.result()
