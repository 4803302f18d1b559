"""The probe's baselines: what the ratings alone say of the same hidden items."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from siminter.core.progress import counted
from siminter.core.records import Record
from siminter.data.dataset import Dataset
from siminter.data.withheld import Trials
from siminter.evaluation.hidden import Answer, probe_scores
from siminter.recommenders.predictor import Predictor

BASELINES = "baselines"


class Baselines(Record):
    scores: dict[str, dict[str, tuple[float, float]]] = {}  # by name and user: `probe_scores`


def baselines(dataset: Dataset, trials: Trials, users: Sequence[str], splits: int) -> Baselines:
    """Each accepts an item whose score is above zero, which is its mean rating."""
    predictor, index = Predictor(dataset), dataset.catalog.index
    found: dict[str, dict[str, tuple[float, float]]] = defaultdict(dict)
    for user in counted(users, "Baselines scored", len(users)):
        others, ratings = predictor.others(user), dataset.histories[user].ratings
        liked = {rating.item: bool(rating.liked) for rating in ratings}
        answers = defaultdict(list)
        for split in range(splits):
            trial = trials.of(user, split)
            hidden, items = trial.hidden, np.array([index[item] for item in trial.probe])
            known = [rating for rating in ratings if rating.item not in hidden]
            usual = sum((r.liked is True) - (r.liked is False) for r in known) + 0.5
            for name, scores in {
                "majority": np.full(len(items), usual),
                "item_mean": others.item_means[items] - others.mean,
                "item_knn": predictor.neighbours(others, known, items),
            }.items():
                pairs = zip(trial.probe, scores.tolist(), strict=True)
                answers[name].append([Answer(liked[id], score, score > 0) for id, score in pairs])
        for name, given in answers.items():
            found[name][user] = probe_scores(given)
    return Baselines(scores=found)
