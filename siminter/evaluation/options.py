"""The study's `analysis:`."""

from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, ValidationInfo, field_validator

from siminter.core.errors import InputError
from siminter.core.options import Options, StudyPath
from siminter.core.registry import Component, component
from siminter.core.studyfile import Names, StudyFile, labelled, suggest
from siminter.evaluation.judges import judges_of
from siminter.evaluation.metric import Metric
from siminter.store.manifest import Manifest

PRIMARY = ("aspect_entropy", "acceptance_rate")


class Rules(Options):
    """The settings that a report follows. They name no file, so they hold wherever it is built."""

    primary: Names = Field(PRIMARY, min_length=1)
    """The metrics whose comparisons are one Holm family. All others are exploratory."""
    alpha: float = Field(0.05, gt=0, lt=0.5)
    """The family-wise error rate. Intervals have a level of 1 - alpha."""
    audit_filter: bool = False
    """Analyse only conversations that the conversation audit marks ACCEPT or PARTIAL."""
    matched_count: int = Field(4, ge=2)
    """The number of aspects, or of mentioned items, at which entropies are matched."""
    matched_words: int = Field(50, ge=2)
    """The number of words at which type-token ratios are matched."""

    @classmethod
    def of(cls, manifest: Manifest) -> Self:
        stored = manifest.analysis
        return cls(**{name: stored[name] for name in cls.model_fields if name in stored})


def _load(entries: object, info: ValidationInfo) -> dict[str, Component[Metric]]:
    study = StudyFile({}, info.context["folder"] if info.context else Path.cwd(), "study")
    return {
        label: component(study, "metric", Metric, label, spec, f"analysis.metrics.{label}")
        for label, spec in labelled(entries).items()
    }


class AnalysisOptions(Rules):
    metrics: Annotated[dict[str, Any], BeforeValidator(_load), Field(exclude=True)] = {}
    """Metrics of your own: `file.py:Name`, or `label: {type: file.py:Name, options}`."""
    movielens: StudyPath | None = None
    """ml-latest-small or ml-25m, as a folder or zip, whose mean ratings T2 compares with."""
    embeddings: bool = False
    """Embed the users' turns for T4's embedding diversity."""

    @field_validator("movielens")
    @classmethod
    def _is_movielens(cls, path: Path | None) -> Path | None:
        """It is read when the sweep has ended, which is too late to hear of a wrong folder."""
        if path:
            from siminter.data.movielens import open_tables

            try:
                open_tables(path)
            except InputError as error:
                raise ValueError(str(error)) from None
        return path

    def check(self, study: StudyFile, manifest: Manifest) -> None:
        """Refuse, before any call is paid for, an analysis that this run could not give."""
        chosen = self.primary if "primary" in self.model_fields_set else ()
        if not (chosen or self.metrics or self.audit_filter):
            return
        from siminter.evaluation.tracks import tracks_of  # it imports scipy

        names = [measure.name for track in tracks_of(manifest) for measure in track.measures]
        for label in self.metrics:
            if label in names:
                problem = "another metric has this name. Give it another label."
                raise study.error(f"analysis.metrics.{label}", problem)
        names += self.metrics
        for name in chosen:
            if name not in names:
                problem = f"this study and its judges give no '{name}'. {suggest(name, names)}"
                raise study.error("analysis.primary", problem)
        if self.audit_filter and not judges_of(manifest, "ConversationAudit"):
            raise study.error("analysis.audit_filter", "add `conversation_audit` to the judges.")
