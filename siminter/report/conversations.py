"""The report of a run of conversations."""

from collections.abc import Iterator, Sequence
from dataclasses import fields
from operator import attrgetter
from typing import Any

from siminter.evaluation.analysis import analyse
from siminter.evaluation.collect import Collected
from siminter.evaluation.context import Context
from siminter.evaluation.results import Account, Cell, Comparison, Pooled
from siminter.report import appendix
from siminter.report.findings import findings
from siminter.report.page import Page, Report, Section, Sheet, caveats, publish
from siminter.report.scores import Scores
from siminter.report.words import count
from siminter.store.reader import Reader

TERMINAL_ROWS = 24


def write(reader: Reader) -> Report:
    manifest, usage, planned = reader.manifest, reader.usage(), reader.planned()
    run = Collected(Context(reader))
    results = analyse(run)
    scores = Scores(run, results)
    reproduce = appendix.reproduce(manifest)
    completed = sum(account.completed for account in results.accounts)
    page = Page(
        title=f"{_compared(run)} on {manifest.data.name}",
        subtitle=(
            f"{completed:,} of {count(planned, 'conversation')} completed, with "
            f"{count(results.users, 'user')}, "
            f"{count(len(run.conditions), 'condition')} and {count(len(run.crs), 'CRS')}."
        ),
        banners=[*caveats(manifest), *unfinished(results.accounts)],
        findings=findings(results, run.rules.primary),
        sections=[
            scores.leaderboard(),
            scores.primary(),
            scores.subgroups(),
            scores.realism(),
            scores.tracks(),
            appendix.vocabulary(results),
            appendix.audits(results),
            appendix.failures(run, results),
            appendix.cost(usage),
            appendix.examples(run),
            Section(reproduce.title, [appendix.method(run), *reproduce.blocks]),
        ],
    )
    document = {
        "caveats": page.banners,
        "findings": page.findings,
        **{field.name: getattr(results, field.name) for field in fields(results)},
        "usage": [row.model_dump() for row in usage],
    }
    sheets = [
        sheet("cells", Cell, results.cells),
        sheet("comparisons", Comparison, results.comparisons),
        sheet("pooled", Pooled, results.pooled),
        Sheet("users", ["user", "condition", "crs", *run.measures], run.per_user()),
    ]
    table = scores.primary_table(results.primary)
    headline = [table] if 0 < len(table.rows) <= TERMINAL_ROWS else []
    return publish(reader.folder, page, document, headline, sheets)


def _compared(run: Collected) -> str:
    labels, kind = (run.crs, "recommender") if len(run.crs) > 1 else (run.conditions, "condition")
    if len(run.cells) == 1:
        return " × ".join(run.cells[0])
    return " vs ".join(labels) if 1 < len(labels) < 4 else count(len(labels), kind)


def unfinished(accounts: Sequence[Account]) -> Iterator[str]:
    pending = sum(account.pending for account in accounts)
    unjudged = sum(account.unjudged for account in accounts)
    if pending or unjudged:
        yield (
            f"This run is unfinished: {count(pending, 'conversation')} still to be held, and "
            f"{unjudged:,} to be judged. A user counts in a cell once all of theirs there are "
            "done. Run the study again to resume it, and expect these figures to change."
        )


def sheet(name: str, kind: Any, records: Sequence[object]) -> Sheet:
    columns = [field.name for field in fields(kind)]
    rows = map(attrgetter(*columns), records)
    return Sheet(name, columns, ([_flat(value) for value in row] for row in rows))


def _flat(value: object) -> object:
    if isinstance(value, dict):
        return "; ".join(f"{reason}: {n}" for reason, n in value.items())
    return value
