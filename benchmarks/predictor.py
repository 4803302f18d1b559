"""The predictor behind `lookup` and `grounded`, and their ladder, on users it was not tuned on.

python benchmarks/predictor.py DATA     # a folder with ml-latest-small/ and redial/
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import siminter
from siminter.core.hashing import fold_of
from siminter.core.studyfile import read_study
from siminter.data.dataset import data_source
from siminter.data.users import UserOptions, select_users
from siminter.data.withheld import Trials
from siminter.evaluation.hidden import Answer, probe_scores
from siminter.evaluation.statistics import estimates, paired
from siminter.recommenders.predictor import Predictor

SPLITS = 5
QUANTILES = (0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.85, 0.9)


def measure(dataset, predictor, trials, user):
    """AUC of the predictor and its baseline, then balanced accuracy at each quantile."""
    others, ratings = predictor.others(user), dataset.histories[user].ratings
    liked, index = {r.item: r.liked for r in ratings}, dataset.catalog.index
    baseline = others.item_means if predictor.graded else others.counts
    rows = []
    for split in range(SPLITS):
        trial = trials.of(user, split)
        hidden = trial.hidden
        scores = predictor.scores(others, [r for r in ratings if r.item not in hidden])
        items = trial.probe if predictor.graded else trial.own + trial.noise

        def scored(values, bar, items=items):
            found = [(bool(liked.get(item)), float(values[index[item]])) for item in items]
            return probe_scores([[Answer(real, score, score > bar) for real, score in found]])

        accuracies = [scored(scores, bar)[1] for bar in np.quantile(scores, QUANTILES)]
        rows.append([scored(scores, 0)[0], scored(baseline, 0)[0], *accuracies])
    return np.mean(rows, axis=0)


def ladder(data, dataset):
    users = [user for user in select_users(dataset, UserOptions(), 7) if fold_of(0, user) >= 2]
    study = {"data": data, "users": {"ids": users, "sample": 100}, "conditions": ["lookup"]}
    with TemporaryDirectory() as out:
        results = siminter.fidelity({**study, "max_turns": 5}, out).report.results
    for cell in (*results["cells"], *results["realism"]):
        if cell["n"]:
            name = f"{cell['condition'] or 'real'} {cell.get('crs', '')} {cell['metric']}"
            print(
                f"  {name}: {cell['mean']:.3f} [{cell['low']:.3f}, {cell['high']:.3f}]", cell["n"]
            )
    print(*(f"  {finding}" for finding in results["findings"]), sep="\n")


def main(folder):
    for kind, name, baseline in (
        ("movielens", "ml-latest-small", "item mean"),
        ("redial", "redial", "popularity"),
    ):
        data = {"type": kind, "path": str(folder / name)}
        dataset = data_source(read_study({}), data).load()
        predictor, trials = Predictor(dataset), Trials(dataset, 7)
        fits = trials.has_probe if predictor.graded else trials.has_ladder
        for part, tuning in (("tuning", True), ("held-out", False)):
            users = [u for u in dataset.histories if fits(u) and (fold_of(0, u) < 2) == tuning]
            ours, theirs, *accuracies = np.transpose(
                [measure(dataset, predictor, trials, user) for user in users]
            )
            (auc,), (test,) = estimates([ours]), paired([(ours, theirs)])
            print(
                f"{name}, {len(users)} {part} users: AUC {auc.mean:.3f} [{auc.low:.3f}, "
                f"{auc.high:.3f}], {baseline} {test.mean_b:.3f}, difference {test.delta:.3f} "
                f"[{test.low:.3f}, {test.high:.3f}], p {test.p:.1g}"
            )
            shown = QUANTILES if tuning else [predictor.weights.quantile]
            means = dict(zip(QUANTILES, np.mean(accuracies, axis=1), strict=True))
            print("  balanced accuracy by quantile:", *(f"{q}: {means[q]:.3f}" for q in shown))
        ladder(data, dataset)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
