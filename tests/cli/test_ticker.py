import io
import threading

import pytest

from siminter.cli import ticker
from siminter.cli.ticker import Ticker, ticking
from siminter.core.progress import counted


class Terminal(io.StringIO):
    def isatty(self):
        return True

    def lines(self):
        """What stays on the screen, where a carriage return lets text overwrite a line."""
        shown = []
        for line in self.getvalue().split("\n"):
            text = ""
            for part in line.split("\r"):
                text = part + text[len(part) :]
            shown.append(text.rstrip())
        return shown


@pytest.fixture(autouse=True)
def eager(monkeypatch):
    for name in ("TERMINAL_SECONDS", "LOG_SECONDS"):
        monkeypatch.setattr(ticker, name, -1)
    monkeypatch.setattr(ticker, "TICK_SECONDS", 0.001)
    monkeypatch.setattr(ticker, "duration", lambda seconds: "now")
    monkeypatch.setattr(ticker, "resting", threading.Event())


def test_a_long_loop_shows_its_count_and_gives_way_to_other_output():
    clock = Ticker(screen := Terminal())
    for number in counted(range(2000), "Rows", 2000):
        if number == 1500:
            clock.tick()
            assert screen.lines() == ["Rows: 1,500 of 2,000 (now)"]
    clock.tick()
    assert screen.lines() == ["Working (now)"]
    clock.write(screen, "Done\n")
    assert screen.lines() == ["Done", ""]


def test_another_bar_or_a_waiting_command_is_left_alone():
    clock = Ticker(screen := Terminal())
    clock.write(screen, "\r50%")
    clock.tick()
    clock.write(screen, "\n")
    clock.tick()
    ticker.resting.set()
    clock.tick()
    assert screen.lines() == ["50%", ""]


def test_a_log_gets_whole_lines_and_only_of_counts():
    clock = Ticker(log := io.StringIO())
    clock.tick()
    for _ in counted("ab", "Letters"):
        clock.tick()
    assert log.getvalue() == "Letters: 0 (now)\nLetters: 1 (now)\n"


def test_a_command_leaves_no_trace_of_it(monkeypatch):
    monkeypatch.setattr("sys.stderr", screen := Terminal())
    with ticking():
        while not screen.getvalue():
            pass
    assert "Working" in screen.getvalue() and screen.lines() == [""]
