"""The sections of a conversation report that say how far to trust it, and how it was made."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import zip_longest

import yaml

from siminter.core.secrets import bare_addresses
from siminter.evaluation.collect import Collected
from siminter.evaluation.fidelity import Fidelity
from siminter.evaluation.results import Results
from siminter.evaluation.statistics import RESAMPLES
from siminter.report.page import Block, Code, Details, Section, Transcript, folded
from siminter.report.tables import Entry, Table, Value
from siminter.report.words import count
from siminter.store.manifest import Manifest
from siminter.store.reader import UsageRow

MOST_EXAMPLES = 8


def _tally(counts: Counter[str]) -> str:
    return ", ".join(f"{name} {n:,}" for name, n in counts.most_common()) or "none"


def vocabulary(results: Results) -> Section:
    found = {condition: top for condition, top in results.vocabulary.items() if top}
    columns = (
        [f"{aspect} ({n:,}, {share:.0%})" for aspect, n, share in top] for top in found.values()
    )
    rows: list[list[Entry]] = [
        [rank, *row] for rank, row in enumerate(zip_longest(*columns, fillvalue=""), 1)
    ]
    caption = "The commonest aspects, with their mentions and their share of all mentions."
    table = Table("vocabulary", caption, ["Rank", *found], rows)
    return Section("Aspect vocabulary", [table] if rows else [])


def audits(results: Results) -> Section:
    blocks: list[Block] = []
    if (audit := results.interviews).interviews:
        rows = [
            ["Interviews", f"{audit.interviews:,} planned, {audit.pending:,} to come"],
            ["Failed", _tally(audit.failures)],
            ["Verdicts, over all attempts", _tally(audit.verdicts)],
            ["Flags by kind", _tally(audit.flags)],
            ["Flags by severity", _tally(audit.severities)],
            ["Flags set aside for want of a quote", f"{audit.flags_unquoted:,}"],
            ["Answers dropped", f"{audit.turns_dropped:,} of {audit.turns_audited:,}"],
            ["Claims kept", f"{audit.claims_kept:,}"],
            ["Claims dropped for want of a quote", f"{audit.claims_dropped:,}"],
        ]
        blocks.append(
            Table("interview-audit", "What the interview audit did.", ["", "Count"], rows)
        )
    if results.judge_agreement:
        caption = (
            "Agreement between judges: Cohen's kappa on their decisions, and Pearson's r on the "
            "value of each user in each cell."
        )
        agreement: list[list[Entry]] = [
            [each.a, each.b, each.on, each.statistic,
             Value(each.value, note="too few values, or none vary" if each.value is None else ""),
             each.n]
            for each in results.judge_agreement
        ]  # fmt: skip
        columns = ["Judge", "Against", "On", "Statistic", "Value", "n"]
        blocks.append(Table("judge-agreement", caption, columns, agreement))
    return Section("Audit and judges", blocks)


def failures(run: Collected, results: Results | Fidelity) -> Section:
    rows: list[list[Entry]] = [
        [each.condition, each.crs, each.users, each.planned, each.completed, each.failed,
         each.pending, each.restarted, each.judge_failures.total(),
         each.audit_rejected[run.auditors[0]] if run.auditors else None, _tally(each.end_reasons)]
        for each in results.accounts
    ]  # fmt: skip
    columns = ["Condition", "CRS", "Users", "Planned", "Completed", "Failed", "To come"]
    columns += ["Restarted", "Failed verdicts", "Audit rejected", "Ended by"]
    table = Table("accounts", "What became of each cell's conversations.", columns, rows)
    blocks = [folded("By cell", table)]
    causes: list[list[Entry]] = [
        [each.condition, each.crs, cause, n, bare_addresses(run.failure_messages[cause])[:300]]
        for each in results.accounts
        for cause, n in (each.failures + each.judge_failures).most_common()
    ]
    columns = ["Condition", "CRS", "Whose and why", "Count", "The run's first such message"]
    blocks.append(folded("By cause", Table("failures", "Failures by cause.", columns, causes)))
    left_out: list[list[Entry]] = [
        [cell.condition, cell.crs, run.measures[cell.metric].title, n, reason]
        for cell in results.cells
        if cell.metric.removesuffix("_matched") in run.primary
        for reason, n in cell.missing.items()
    ]
    caption = "Users with no value, who leave the means and the pairs."
    table = Table("missing", caption, ["Condition", "CRS", "Metric", "Users", "Why"], left_out)
    return Section("Failures and exclusions", [*blocks, folded("Users with no value", table)])


def _spent(rows: Sequence[UsageRow]) -> list[Entry]:
    parts = ("calls", "prompt_tokens", "cached_tokens", "completion_tokens")
    costs = [row.cost for row in rows if row.cost is not None]
    dollars = float(sum(costs)) if len(costs) == len(rows) else None
    return [*(sum(getattr(row, part) for row in rows) for part in parts), dollars]


def cost(usage: Sequence[UsageRow]) -> Section:
    if not usage:
        return Section("Cost", ["This run made no model call."])

    def table(name: str, labels: list[str], keys: Iterable[tuple[str, str]]) -> Table:
        groups = defaultdict(list)
        for key, row in zip(keys, usage, strict=True):
            groups[key].append(row)
        rows = [[*key, *_spent(group)] for key, group in groups.items()]
        columns = [
            *labels,
            "Calls",
            "Prompt tokens",
            "Of them cached",
            "Reply tokens",
            "US dollars",
        ]
        caption = f"All calls made in this folder, earlier definitions included, by {name}."
        caption += " A dash is an unknown price." if _spent(usage)[-1] is None else ""
        return Table(f"cost-by-{name}", caption, columns, [*rows, ["Total", "", *_spent(usage)]])

    by_role = table("role", ["Role", "Model"], ((row.role, row.model) for row in usage))
    cells = ((row.condition or "interviews", row.crs) for row in usage)
    return Section(
        "Cost", [by_role, Details("By cell", [table("cell", ["Condition", "CRS"], cells)])]
    )


def examples(run: Collected) -> Section:
    blocks: list[Block] = []
    for status, most in (("completed", MOST_EXAMPLES), ("failed", 1)):
        cells = [cell for cell in run.cells if (cell, status) in run.examples]
        # Spread over conditions and CRSs when not all fit.
        for cell in cells[:: len(cells) // most + 1 if len(cells) > most else 1][:most]:
            if (each := run.context.reader.conversation(run.examples[cell, status])) and each.turns:
                opening = f", {each.opening} opening" if each.opening else ""
                title = f"{each.condition} × {each.crs}: user {each.user}{opening}"
                failure = each.failure
                end = (
                    f"Failed ({failure.owner}: {failure.reason})"
                    if failure
                    else f"Ended by: {each.end_reason}"
                )
                blocks.append(
                    Details(
                        title + (" (failed)" if failure else ""),
                        [Transcript(each.turns), f"{end}. Id: {each.id}"],
                    )
                )
    note = "Each is the first conversation of its cell, and was not chosen for how it reads."
    return Section("Examples", [note, *blocks] if blocks else [])


def reproduce(manifest: Manifest) -> Section:
    """For a report of any kind."""
    data = manifest.data
    rows = [
        ["SimInter", manifest.version, ""],
        ["Seed", str(manifest.seed), ""],
        ["Data", f"{data.name}. {data.credit}".strip(), data.key],
        *([f"Model {label}", model.name, ""] for label, model in manifest.models.items()),
    ]
    for seat in ("interview", "conditions", "crs", "speakers", "observers", "judges"):
        for label, role in getattr(manifest, seat).items():
            on = f" on model {role.model}" if role.model else ""
            rows.append([f"{seat}.{label}", role.type + on, role.key])
    caption = "A key is a hash of all that shapes a part's results: options, prompts and model."
    study = yaml.safe_dump(manifest.study, sort_keys=False, allow_unicode=True)
    return Section(
        "Reproduce",
        [
            "The study, after any --set. Its paths start at the folder of the original file.",
            Code(study),
            Details("Versions and keys", [Table("", caption, ["Part", "What", "Key"], rows)]),
        ],
    )


def method(run: Collected) -> str:
    rules = run.rules
    return (
        f"Intervals are expanded percentile intervals from {RESAMPLES:,} resamples of users, or t "
        "intervals where a handful of users is too few to resample. Tests "
        f"are two-sided at alpha = {rules.alpha:g}; where every user differs by the same amount, "
        f"the sign test takes the t-test's place. Matched counts are {rules.matched_count} aspects "
        f"or items, and {count(rules.matched_words, 'word')}. Beside this page, results.json holds "
        "every figure, and tables/users.csv every user's values."
    )
