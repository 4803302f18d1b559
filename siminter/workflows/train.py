"""Train the checkpoints that a study's CRSs name."""

from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING

from filelock import FileLock, Timeout

from siminter.agents import seats
from siminter.core.errors import InputError
from siminter.core.hashing import digest, file_digest
from siminter.core.progress import log
from siminter.core.registry import Component, component
from siminter.core.studyfile import StudySource, suggest
from siminter.crs_adapters.llm import LLM
from siminter.crs_adapters.trained import Trained, train_command
from siminter.data.dataset import Dataset, data_source
from siminter.data.users import select_users
from siminter.orchestrator.study import load_study
from siminter.recommenders.checkpoint import Card, Checkpoint, Recipe, fingerprint
from siminter.recommenders.training import Training

if TYPE_CHECKING:
    from siminter.recommenders.neural import Neural


def train(
    study: StudySource,
    *,
    crs: Collection[str] = (),
    holdout: bool = False,
    replace: bool = False,
    overrides: Iterable[str] = (),
) -> dict[str, Card]:
    """Train or resume the CRSs labelled `crs`, by default all that have a checkpoint.

    `holdout` leaves out the study's users, which a run requires. A finished checkpoint that was
    trained another way is overwritten only with `replace`, and only when the new one is done.
    """
    file, settings = load_study(study, overrides)
    crs = [crs] if isinstance(crs, str) else crs
    for label in set(crs) - set(settings.crs):
        raise file.error("crs", f"there is no '{label}'. {suggest(label, settings.crs)}")
    jobs: dict[str, tuple[Component[Neural], Checkpoint]] = {}
    for label in crs or settings.crs:
        entry: Component[seats.CRS] = component(file, "crs", seats.CRS, label, settings.crs[label])
        if issubclass(entry.cls, LLM) and entry.options.ranker:
            entry = component(
                file, "crs", seats.CRS, "", entry.options.ranker, f"crs.{label}.ranker"
            )
        if issubclass(entry.cls, Trained):
            log.info("Preparing %s", label)
            ranker = entry.cls.component(file, label, entry.options.ranker)
            jobs[label] = ranker, entry.options.checkpoint_of(file)
        elif crs:
            raise file.error(f"crs.{label}", "needs no training. Only kbrd and unicrs do.")
    if not jobs:
        example = "kbrd: {type: kbrd, checkpoint: checkpoints/kbrd}"
        raise file.error(
            "crs", f"none of them needs training. One that does looks like `{example}`."
        )

    dataset = data_source(file, settings.data).load()
    without = select_users(dataset, settings.users, settings.seed) if holdout else []
    training = Training(dataset, without)
    recipes = {
        label: Recipe(
            ranker=ranker.name,
            version=ranker.cls.version,
            settings=ranker.options.model_dump(mode="json"),
            data=fingerprint(dataset),
            users=tuple(sorted(training.users)),
            held_out=len(without),
        )
        for label, (ranker, _) in jobs.items()
    }
    # Every refusal comes before the first hour of training.
    folders: dict[object, str] = {}
    for label, (_, checkpoint) in jobs.items():
        other = folders.setdefault(checkpoint.folder.resolve(), label)
        if recipes[other] != recipes[label]:
            raise file.error(f"crs.{label}", f"'{other}' has this `checkpoint`. Choose another.")
        if (card := checkpoint.card()) and card.recipe != recipes[label] and not replace:
            command = train_command(file, label, *["--holdout"] * holdout, "--replace")
            raise file.error(
                f"crs.{label}",
                f"{checkpoint.folder} holds a checkpoint with other settings, data or users. To "
                f"keep it, set another `checkpoint`. To replace it, run:\n  {command}",
            )
    return {
        label: _train(label, *job, recipes[label], dataset, training) for label, job in jobs.items()
    }


def _train(
    label: str,
    found: "Component[Neural]",
    checkpoint: Checkpoint,
    recipe: Recipe,
    dataset: Dataset,
    training: Training,
) -> Card:
    card, weights = checkpoint.card(), checkpoint.weights
    if (
        card
        and card.recipe == recipe
        and weights.is_file()
        and file_digest(weights) == card.weights
    ):
        log.info("%s is trained already.", label)
        return card
    try:
        checkpoint.folder.mkdir(parents=True, exist_ok=True)
        with FileLock(checkpoint.folder / ".lock", timeout=0):
            ranker = found.cls(found.options, dataset.catalog)
            log.info(
                f"Training {label} on {len(training.dialogues):,} dialogues ({ranker.device}), "
                f"with {recipe.held_out:,} users held out. The same command resumes it."
            )
            validation = ranker.train(training, checkpoint.progress, digest(recipe.model_dump()))
            ranker.save(weights)
            card = Card(recipe=recipe, weights=file_digest(weights), validation=validation)
            checkpoint.finish(card)
    except Timeout:
        raise InputError(f"Another process is training {checkpoint.folder}. Wait for it.") from None
    except OSError as error:
        raise InputError(
            f"Cannot write to {checkpoint.folder}: {error.strerror}. Choose another `checkpoint`."
        ) from None
    return card
