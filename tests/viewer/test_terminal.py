from io import StringIO

from rich.console import Console

from siminter.viewer.feed import Filter
from siminter.viewer.terminal import Dashboard, lines

ANN, BOB = "ann/full/chat/mood", "bob/plain/popular/mood"


def screen(dashboard, keys="", height=24):
    assert all(map(dashboard.press, keys))
    console = Console(file=StringIO(), width=100, height=height)
    console.print(dashboard.draw(console))
    return console.file.getvalue()


def test_a_pipe_gets_each_turn_on_one_line_until_the_run_ends(script, watched):
    script.say(ANN, "one\ntwo\t\x1b[2J")
    script.say(BOB, "other")
    printed = lines(watched, Filter(crs="chat"))
    assert next(printed) == f"{ANN}\tann\tfull\tchat\tmood\tuser\tone\\ntwo \\x1b[2J"
    script.say(ANN, "last")
    script.end(ANN)
    script.pulse("stopped", reasons=["The budget is spent."])
    last, state, cell, *_ = printed
    assert last.endswith("\tcrs\tlast")
    assert state == "# stopped; conversations 1/8; interviews 0/2; The budget is spent."
    assert cell == "# chat x full: 1/2"


def test_keys_filter_search_and_pause(script, watched):
    script.judged(ANN)
    script.say(BOB, "[red]plain\x1b[0m")
    dashboard = Dashboard(watched, Filter())
    shown = screen(dashboard)
    assert "success 100%" in shown
    assert r"[red]plain\x1b[0m" in shown
    assert "[red]" not in screen(dashboard, "c")
    assert "uncle" not in screen(dashboard, "c")
    shown = screen(dashboard, "x/unclq\x7fe\r")
    assert ("search=uncle" in shown, "detective" in shown, "Heat" in shown) == (True, True, False)
    screen(dashboard, "x")
    script.say(BOB, "meanwhile")
    assert "meanwhile" not in screen(dashboard, "p")
    assert "meanwhile" in screen(dashboard, "p")
    assert not dashboard.press("q")


def test_the_newest_turn_and_the_keys_fit_any_screen(script, watched):
    script.say(ANN, *["long " * 300] * 30, "newest")
    for height in (8, 24, 60):
        *above, keys = screen(Dashboard(watched, Filter()), height=height).splitlines()
        assert len(above) == height - 1
        assert above[-1].rstrip().endswith("newest")
        assert "q quit" in keys
