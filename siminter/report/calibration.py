"""The report of `siminter calibrate`: each model as each judge, beside a baseline and its cost."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import NamedTuple

from siminter.core.errors import InputError
from siminter.data.labels.cases import STORED, Calibration, Trial
from siminter.data.labels.tasks import TASKS
from siminter.evaluation.calibration.scores import Score
from siminter.evaluation.calibration.tasks import SCORERS, Judged
from siminter.report.page import Page, Report, Section, caveats, publish
from siminter.report.tables import Table, Value, number, plain
from siminter.store.reader import Reader


class _Unit(NamedTuple):
    verdict: str | None
    failure: str | None
    calls: int
    tokens: int
    usd: float | None


@dataclass(frozen=True)
class Row:
    """One model on one task. Only the judged cases are scored; the cost is that of all."""

    task: str
    model: str
    cases: int
    judged: int
    failed: int
    failures: dict[str, int]  # by reason
    calls: int
    tokens: int
    usd: float | None  # None when the price is unknown
    scores: list[Score]

    @property
    def usd_per_1000(self) -> float | None:
        tried = self.judged + self.failed
        return None if self.usd is None or not tried else 1000 * self.usd / tried


def write(reader: Reader) -> Report:
    if (stored := reader.get(STORED)) is None:
        raise InputError(f"No calibration has started in {reader.folder} yet.")
    run, manifest = Calibration.model_validate_json(stored), reader.manifest
    units = _units(reader)
    by_task = {
        task: [
            _row(task, model, trial, [units[key] for key in keys])
            for model, keys in trial.units.items()
        ]
        for task, trial in run.trials.items()
    }
    rows = [row for own in by_task.values() for row in own]
    # `caveats` would call a small model's run no evidence, but here that model is the subject.
    fake = {label: model for label, model in manifest.models.items() if model.fake}
    banners = caveats(manifest.model_copy(update={"models": fake}))
    if run.split == "dev":
        banners.append("These are the dev cases, for tuning prompts. Report on `--split test`.")
    if waiting := sum(row.cases - row.judged - row.failed for row in rows):
        banners.append(f"Unfinished: {waiting:,} cases have not been read yet.")
    if any(row.failed for row in rows):
        banners.append("Failed cases are not scored, so models may be scored on different cases.")
    headline = [_headline(rows), _costs(rows)]
    sections = [
        Section(task, [SCORERS[task].about, _details(task, own), f"Data: {trial.credit}."])
        for (task, own), trial in zip(by_task.items(), run.trials.values(), strict=True)
    ]
    names = ", ".join(f"{label} ({model.name})" for label, model in manifest.models.items())
    page = Page(
        "Calibration",
        f"Up to {run.sample:,} {run.split} cases a task, seed {manifest.seed}. Models: {names}.",
        banners,
        list(_findings(by_task)),
        [Section("Scores and costs", headline), *sections],
    )
    results = {
        "split": run.split,
        "sample": run.sample,
        "seed": manifest.seed,
        "models": {label: model.model_dump() for label, model in manifest.models.items()},
        "credits": {task: trial.credit for task, trial in run.trials.items()},
        "tasks": [asdict(row) for row in rows],
    }
    return publish(reader.folder, page, results, headline)


def _units(reader: Reader) -> dict[str, _Unit]:
    found = reader.db.execute(
        "SELECT key, (SELECT value FROM verdicts WHERE unit = units.id),"
        " json_extract(failure, '$.reason'), count(calls.id),"
        " coalesce(sum(prompt_tokens + completion_tokens), 0),"
        " CASE count(cost) WHEN count(calls.id) THEN total(cost) END"
        " FROM units LEFT JOIN calls ON unit = units.id GROUP BY units.id"
    )
    return {key: _Unit(*unit) for key, *unit in found}


def _row(task: str, model: str, trial: Trial, units: Sequence[_Unit]) -> Row:
    judged = [
        Judged(case, TASKS[task].verdict.model_validate_json(unit.verdict))
        for case, unit in zip(trial.cases, units, strict=True)
        if unit.verdict
    ]
    failures = Counter(unit.failure for unit in units if unit.failure)
    prices = [unit.usd for unit in units if unit.usd is not None]
    return Row(
        task=task,
        model=model,
        cases=len(units),
        judged=len(judged),
        failed=failures.total(),
        failures=dict(failures),
        calls=sum(unit.calls for unit in units),
        tokens=sum(unit.tokens for unit in units),
        usd=sum(prices) if len(prices) == len(units) else None,
        scores=SCORERS[task].scores(judged, trial),
    )


def _value(score: Score) -> Value:
    return Value(score.value, score.low, score.high, score.missing)


def _short(measure: str) -> str:
    return measure.replace("balanced accuracy", "BA")


def _headline(rows: Sequence[Row]) -> Table:
    return Table(
        "calibration",
        "Agreement with the labels, with 95% intervals. BA is balanced accuracy",
        ("task", "model", "measure", "score", "baseline", "n"),
        [
            (row.task, row.model, _short(s.measure), _value(s), s.baseline, s.n)
            for row in rows
            for s in row.scores[: SCORERS[row.task].headline]
        ],
    )


def _costs(rows: Sequence[Row]) -> Table:
    return Table(
        "costs",
        "Cost. A case that two tasks share is paid for once and shown in both",
        ("task", "model", "judged", "failed", "tokens", "$", "$ per 1,000"),
        [(r.task, r.model, r.judged, r.failed, r.tokens, r.usd, r.usd_per_1000) for r in rows],
    )


def _details(task: str, rows: Sequence[Row]) -> Table:
    return Table(
        task,
        f"All measures of {task}, with 95% intervals",
        ("model", "measure", "score", "baseline", "n"),
        [(r.model, s.measure, _value(s), s.baseline, s.n) for r in rows for s in r.scores],
    )


def _findings(by_task: dict[str, list[Row]]) -> Iterator[str]:
    """Which models are worth their cost at all, and the cheapest of those."""
    unproven = []
    for task, rows in by_task.items():
        above = [
            row
            for row in rows
            for score in row.scores[:1]
            if score.low is not None and score.baseline is not None and score.low > score.baseline
        ]
        if not above:
            unproven.append(task)
            continue
        best = max(above, key=lambda row: row.scores[0].value or 0)
        text = f"{task}: {best.model} scores {plain(_value(best.scores[0]))}"
        text += f", above the baseline of {number(best.scores[0].baseline)}."
        cheapest = min(above, key=lambda row: row.usd_per_1000 or 0)
        if cheapest.usd != best.usd and all(row.usd is not None for row in above):
            score = plain(_value(cheapest.scores[0]))
            text += f" The cheapest model above the baseline is {cheapest.model}, at {score}."
        yield text
    if unproven:
        yield f"No model's interval lies above the baseline on: {', '.join(unproven)}."
