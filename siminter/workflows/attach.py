"""Keep in the run folder all that its report needs from outside: data, models and plug-ins."""

import math
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from siminter.core.catalog import Catalog
from siminter.core.errors import SimInterError
from siminter.core.json import dumps
from siminter.core.progress import log
from siminter.core.records import Conversation
from siminter.core.registry import Component, user_traceback
from siminter.core.studyfile import read_study
from siminter.data.dataset import Dataset, data_source
from siminter.evaluation.context import ATTACHED, PLUGINS, Attached, launch_of
from siminter.evaluation.fields import Plugin
from siminter.evaluation.language import real_realism
from siminter.evaluation.metric import Metric
from siminter.evaluation.options import AnalysisOptions
from siminter.evaluation.track import Measure, Reading
from siminter.evaluation.tracks import by_opening, by_user, select, tracks_of
from siminter.store.reader import Reader
from siminter.store.writer import Writer


def attach(writer: Writer, dataset: Dataset, analysis: AnalysisOptions) -> None:
    """Called when a sweep ends. What cannot be had is said, and the report goes on without it."""
    writer.commit()
    with Reader(writer.folder) as reader:
        users = [user for (user,) in reader.db.execute("SELECT id FROM users ORDER BY rowid")]
        real = _real_seekers(dataset, users)
        means = {}
        try:
            means = _mean_ratings(analysis.movielens, dataset.catalog) if analysis.movielens else {}
        except SimInterError as error:
            log.warning(f"analysis.movielens: {error}")
        attached = Attached(
            launch=launch_of(reader.manifest),
            real=real or _real_seekers(dataset, sorted({one.seeker for one in dataset.dialogues})),
            real_are_simulated=bool(real),
            mean_ratings=means,
            plugins=_measure_plugins(reader, writer, analysis) if analysis.metrics else (),
        )
        writer.put(ATTACHED, attached)
        writer.commit()
        if analysis.embeddings:
            from siminter.evaluation.embeddings import embed_conversations

            try:
                embed_conversations(reader, writer)
            except SimInterError as error:
                log.warning(str(error))


def _real_seekers(dataset: Dataset, users: Sequence[str]) -> dict[str, list[float]]:
    found = defaultdict(list)
    for user in users if dataset.dialogues else ():
        if (history := dataset.histories.get(user)) and history.dialogues:
            for name, value in real_realism(history.dialogues).items():
                found[name].append(value)
    return found


def _mean_ratings(path: Path, catalog: Catalog) -> dict[str, float]:
    """On [0, 1], joined by IMDb id, or by title and year for an item that has none."""
    movielens = data_source(read_study({}), {"type": "movielens", "path": path}).load()
    ratings, films = movielens.ratings, movielens.catalog.items
    counts = np.bincount(ratings.item, minlength=len(films)).tolist()
    sums = np.bincount(ratings.item, ratings.value, minlength=len(films)).tolist()
    means = {
        key: total / count
        for film, total, count in zip(films, sums, counts, strict=True)
        for key in (film.imdb, film.name.casefold())
        if count
    }
    keys = {item.id: item.imdb or item.name.casefold() for item in catalog}
    return {id_: means[key] for id_, key in keys.items() if key in means}


def _measure_plugins(
    reader: Reader, writer: Writer, analysis: AnalysisOptions
) -> tuple[Measure, ...]:
    """Store each plug-in's value for every set of conversations that a report will ask about."""
    plugins: dict[str, Component[Metric]] = analysis.metrics
    measures = tuple(
        Measure(label, label, plugin.cls.unit, plugin.cls.better)
        for label, plugin in plugins.items()
    )
    tracks = [track for track in tracks_of(reader.manifest, measures) if isinstance(track, Plugin)]
    runners = [_Runner(plugin) for plugin in plugins.values()]
    for user, cells in by_user(reader):
        readings: dict[str, Reading] = {}
        for track, runner in zip(tracks, runners, strict=True):
            primary = runner.plugin.label in analysis.primary
            for planned in cells.values():
                subsets = [main := select(track, planned, analysis.audit_filter)]
                if primary:
                    subsets.append(select(track, planned, not analysis.audit_filter))
                    subsets += () if isinstance(main, str) else by_opening(main).values()
                for some in subsets:
                    if not isinstance(some, str) and (key := track.key(some)) not in readings:
                        readings[key] = runner.measure(some)
        writer.put(PLUGINS.format(user), dumps(readings))
    return measures


class _Runner:
    """A plug-in's error is counted as a reason for a missing value, and shown in full once."""

    def __init__(self, plugin: Component[Metric]) -> None:
        self.plugin = plugin
        self.metric: Metric | None = None
        self.warned = False

    def measure(self, conversations: Sequence[Conversation]) -> Reading:
        try:
            self.metric = self.metric or self.plugin.cls(self.plugin.options)
            value = self.metric.measure(tuple(conversations))
            defined = value is not None and math.isfinite(value)
            return float(value or 0) if defined else "the metric is undefined here"
        except Exception as error:
            if not self.warned:
                log.warning(f"The metric '{self.plugin.label}' failed:\n{user_traceback(error)}")
            self.warned = True
            return f"the metric raised {type(error).__name__}"
