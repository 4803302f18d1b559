"""A run's progress in plain lines."""

from datetime import timedelta
from textwrap import indent

from siminter.core.terminal import plain
from siminter.store.progress import Progress

_COUNTS = ("planned", "completed", "failed", "running", "pending")


def table(rows: list[list[str]], labels: int) -> str:
    """The first `labels` columns are set to the left, and the figures to the right."""
    rows = [[plain(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join(
            cell.ljust(width) if at < labels else cell.rjust(width)
            for at, (cell, width) in enumerate(zip(row, widths, strict=True))
        )
        for row in rows
    )


def duration(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds)))


def dollars(usd: float | None) -> str:
    return "price unknown" if usd is None else f"${usd:,.{4 if 0 < usd < 0.1 else 2}f}"


def grid(progress: Progress) -> str:
    rows = [
        [cell["condition"], cell["crs"], *(f"{dict(cell)[name]:,}" for name in _COUNTS)]
        for cell in progress["cells"]
    ]
    return table([["condition", "crs", *_COUNTS], *rows], labels=2)


def describe(progress: Progress) -> str:
    counts, verdicts = progress["conversations"], progress["verdicts"]
    lines = [
        f"{progress['state'].capitalize()}: {counts['completed']:,} of {counts['planned']:,} "
        f"completed, {counts['failed']:,} failed."
    ]
    if progress["tokens"]:
        lines[0] += f" Spent: {progress['tokens']:,} tokens, {dollars(progress['usd'])}."
    if missing := verdicts["due"] - verdicts["given"]:
        lines.append(f"{missing:,} of {verdicts['due']:,} verdicts are missing.")
    if progress["seconds_left"] is not None:
        lines.append(f"About {duration(progress['seconds_left'])} left.")
    for cause in progress["failures"]:
        lines.append(f"{cause['count']:,} x {cause['what']} ({cause['owner']}: {cause['reason']})")
        lines.append(indent(cause["example"], "    "))
    lines += progress["reasons"]
    if progress["state"] == "stopped":
        lines.append("Run the same command again to resume.")
    return "\n".join(map(plain, "\n".join(lines).splitlines()))
