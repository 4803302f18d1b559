"""Score a study's rankers on the real dialogues of the test split."""

from collections.abc import Iterable
from dataclasses import dataclass

from siminter.agents import seats
from siminter.agents.role import Setting
from siminter.core.progress import log
from siminter.core.registry import Component, component
from siminter.core.studyfile import StudySource
from siminter.crs_adapters.ranked import Ranked
from siminter.crs_adapters.trained import Loaded
from siminter.data.dataset import data_source
from siminter.llm.budget import Budget
from siminter.orchestrator.study import load_study
from siminter.recommenders.examples import recommends
from siminter.recommenders.recall import Recalls, measure


@dataclass(frozen=True)
class RecallTable:
    scores: dict[str, Recalls]  # by CRS label
    held_out: dict[str, int]  # the users left out of each checkpoint, which lowers its recall
    unscored: dict[str, str]  # the type of each CRS that does not rank the catalog
    dialogues: int


def recall(study: StudySource, *, overrides: Iterable[str] = ()) -> RecallTable:
    """Quick rankers are fitted on the whole training split; checkpoints are scored as they are."""
    file, settings = load_study(study, overrides)
    entries: list[Component[seats.CRS]] = [
        component(file, "crs", seats.CRS, label, spec) for label, spec in settings.crs.items()
    ]
    unscored = {entry.label: entry.name for entry in entries if not issubclass(entry.cls, Ranked)}
    if len(unscored) == len(entries):
        raise file.error(
            "crs",
            "recall needs a CRS that ranks the whole catalog, and there is none. Add one of type "
            "random, popularity, linear, kbrd, unicrs or ranked.",
        )
    dataset = data_source(file, settings.data).load()
    test = [dialogue for dialogue in dataset.dialogues if dialogue.split == "test"]
    if not any(map(recommends, test)):
        raise file.error(
            "data",
            f"{dataset.name} has no test dialogue with a recommendation, so recall is undefined. "
            "Use data with a test split, such as ReDial with its test_data.jsonl.",
        )
    budget = Budget(settings.budget)
    shared = {
        label: cls.setup(Setting(label, options, file, dataset, (), settings.seed, budget))
        for label, cls, options in ((entry.label, entry.cls, entry.options) for entry in entries)
        if issubclass(cls, Ranked)
    }
    scores = {}
    for label, ranks in shared.items():
        log.info("Scoring %s", label)
        scores[label] = measure(ranks.fit(None), test)
    held_out = {
        label: ranks.card.recipe.held_out
        for label, ranks in shared.items()
        if isinstance(ranks, Loaded) and ranks.card.recipe.held_out
    }
    return RecallTable(scores, held_out, unscored, len(test))
