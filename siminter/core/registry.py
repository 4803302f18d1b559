"""One door for every `type:` in a study: built-in, entry point, `module:Name` or `file.py:Name`."""

import importlib
import inspect
import sys
import traceback
from dataclasses import dataclass
from importlib.metadata import entry_points, requires
from pathlib import Path
from types import ModuleType
from typing import Any, Generic, TypeVar

from siminter.core.errors import InputError
from siminter.core.hashing import digest, file_digest
from siminter.core.source import is_plugin, source_digest
from siminter.core.studyfile import StudyFile, suggest

T = TypeVar("T", covariant=True)

# Import strings below `siminter`, so that a heavy module loads only when a study uses it.
BUILT_INS: dict[str, dict[str, str]] = {
    "dataset": {
        "redial": "data.redial:ReDial",
        "sample": "data.sample:Sample",
        "movielens": "data.movielens:MovieLens",
        "restaurants": "data.restaurants:Restaurants",
        "tables": "data.tables:Tables",
    },
    "model": {
        "openai": "llm.openai:OpenAIModel",
        "embedded": "llm.embedded:EmbeddedModel",
    },
    "interviewer": {"interviewer": "agents.interviewer:Interviewer"},
    "interviewee": {"interviewee": "agents.interviewee:Interviewee"},
    "auditor": {"auditor": "agents.auditor:Auditor"},
    "enricher": {"enricher": "agents.enricher:Enricher"},
    "direct_enricher": {"direct_enricher": "agents.ablations:DirectEnricher"},
    "condition": {
        "full": "agents.simulator:Full",
        "statistical_only": "agents.simulator:StatisticalOnly",
        "cshi": "agents.cshi:CSHI",
        "direct": "agents.ablations:Direct",
        "unaudited": "agents.ablations:Unaudited",
        "shuffled": "agents.ablations:Shuffled",
        "grounded": "agents.grounded:Grounded",
        "lookup": "agents.lookup:Lookup",
    },
    "crs": {
        "llm": "crs_adapters.llm:LLM",
        "random": "crs_adapters.ranked:Random",
        "popularity": "crs_adapters.ranked:Popularity",
        "linear": "crs_adapters.ranked:Linear",
        "ranked": "crs_adapters.ranked:Ranked",
        "kbrd": "crs_adapters.trained:KBRD",
        "unicrs": "crs_adapters.trained:UniCRS",
        "openai": "crs_adapters.openai:OpenAI",
        "http": "crs_adapters.http:HTTP",
        "ievalm": "crs_adapters.protocols:IEvaLM",
        "recwizard": "crs_adapters.protocols:RecWizard",
        "rasa": "crs_adapters.protocols:Rasa",
        "moviebot": "crs_adapters.protocols:MovieBot",
        "simlab": "crs_adapters.protocols:SimLab",
        "python": "crs_adapters.python:Python",
    },
    "speaker": {},
    "observer": {
        "termination": "agents.termination:Termination",
        "prompt": "agents.declared:PromptObserver",
    },
    "judge": {
        "mentions": "agents.mentions:MentionsJudge",
        "acceptance": "agents.acceptance:AcceptanceJudge",
        "aspects": "agents.aspects:AspectsJudge",
        "conversation_audit": "agents.conversation_audit:ConversationAuditJudge",
        "satisfaction": "agents.satisfaction:SatisfactionJudge",
        "prompt": "agents.declared:PromptJudge",
    },
    "metric": {},
    "ranker": {
        "random": "recommenders.baselines:Random",
        "popularity": "recommenders.baselines:Popularity",
        "linear": "recommenders.linear:Linear",
        "kbrd": "recommenders.kbrd:KBRD",
        "unicrs": "recommenders.unicrs:UniCRS",
    },
    "recommender": {
        "random": "discovery.baselines:Random",
        "popularity": "discovery.baselines:Popularity",
        "item_knn": "discovery.baselines:ItemKNN",
        "cbf": "discovery.variants:CBF",
        "cbf_obf": "discovery.variants:OBF",
        "cf": "discovery.variants:CF",
        "cf_prime": "discovery.variants:CFPrime",
        "cft": "discovery.variants:CFT",
    },
}
EXTRAS = {"torch": "neural", "transformers": "neural", "safetensors": "neural", "ray": "ray"}


@dataclass(frozen=True)
class Component(Generic[T]):
    """A class named in a study, with its options checked against the class's `Options`."""

    label: str
    name: str  # what `type:` said
    cls: type[T]
    options: Any

    @property
    def plugin(self) -> bool:
        return is_plugin(self.cls)

    def identity(self) -> list[object]:
        """All that the component itself adds to the key of a result."""
        source = source_digest(self.cls) if self.plugin else None
        version = getattr(self.cls, "version", None)
        return [self.label, self.cls.__qualname__, version, source, self.options.identity()]


def component(
    study: StudyFile, kind: str, base: type[T] | Any, label: str, spec: object, where: str = ""
) -> Component[T]:
    """Resolve `spec`, which is a type's name or `{type: ..., options}`, to a subclass of `base`."""
    where = where or f"{kind}.{label}"
    settings = dict(spec) if isinstance(spec, dict) else {"type": spec}
    name = settings.pop("type", None)
    if not isinstance(name, str | type):
        raise study.error(where, f"needs a `type`. {suggest('', BUILT_INS[kind])}")
    try:
        cls: Any = load(name, study.folder, kind) if isinstance(name, str) else name
    except InputError as error:
        raise study.error(where, str(error)) from error.__cause__
    if base not in getattr(cls, "__mro__", ()):
        raise study.error(where, f"{name} should be a subclass of {base.__name__}.")
    if missing := ", ".join(sorted(getattr(cls, "__abstractmethods__", ()))):
        raise study.error(where, f"{name} should define {missing}.")
    options = study.validate(cls.Options, settings, where)
    return Component(label, name if isinstance(name, str) else name.__name__, cls, options)


def load(name: str, folder: Path, kind: str = "") -> Any:
    """The object that a name stands for. A file's path starts at `folder`."""
    built_ins = BUILT_INS.get(kind, {})
    if name in built_ins:
        name = f"siminter.{built_ins[name]}"
    elif ":" not in name:
        installed = {point.name: point.value for point in entry_points(group=f"siminter.{kind}")}
        if name not in installed:
            hint = suggest(name, [*built_ins, *installed]) if built_ins or installed else ""
            raise InputError(f"unknown type '{name}'. {hint} For your own, write file.py:Name.")
        name = installed[name]
    source, _, attribute = name.rpartition(":")
    try:
        is_file = source.endswith(".py")
        module = _import_file(folder / source) if is_file else importlib.import_module(source)
    except InputError:
        raise
    except Exception as error:
        if isinstance(error, ModuleNotFoundError) and (extra := EXTRAS.get(error.name or "")):
            raise missing_extra(extra) from None
        raise InputError(f"cannot import {source}:\n{user_traceback(error)}") from error
    if not hasattr(module, attribute):
        own = [key for key, value in vars(module).items() if inspect.getmodule(value) is module]
        raise InputError(f"{source} has no '{attribute}'. {suggest(attribute, own)}")
    return getattr(module, attribute)


def missing_extra(extra: str) -> InputError:
    """The command names the packages, so that it works however SimInter was installed."""
    listed = (line.partition(";") for line in requires("siminter") or ())
    packages = " ".join(f'"{package}"' for package, _, marker in listed if extra in marker)
    return InputError(
        f"this needs more packages. Run `pip install {packages}` to add the [{extra}] extra."
    )


def _import_file(path: Path) -> ModuleType:
    if not path.is_file():
        raise InputError(f"{path} does not exist (the path starts at the study file's folder).")
    path = path.resolve()
    _forget_if_edited(path.parent)
    name = f"{path.stem}_{digest(str(path))}"
    if name not in sys.modules:
        if str(path.parent) not in sys.path:
            sys.path.append(str(path.parent))  # it may import its neighbours, as a script would
        module = ModuleType(name)
        module.__file__ = str(path)
        sys.modules[name] = module
        try:
            exec(compile(path.read_bytes(), path, "exec"), vars(module))
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]


_SOURCES: dict[Path, str] = {}


def _forget_if_edited(folder: Path) -> None:
    """A notebook that runs a study again must get the plug-ins as they are now."""
    now = digest({file.name: file_digest(file) for file in folder.glob("*.py") if file.is_file()})
    if _SOURCES.setdefault(folder, now) != now:
        _SOURCES[folder] = now
        for name, module in list(sys.modules.items()):
            file = getattr(module, "__dict__", {}).get("__file__")
            if name != "__main__" and file and Path(file).parent == folder:
                del sys.modules[name]


def user_traceback(error: BaseException) -> str:
    """The traceback without SimInter's own frames, so that it starts at the user's line."""
    report = traceback.TracebackException.from_exception(error)
    ours = (str(Path(__file__).parents[1]), "<frozen", str(Path(importlib.__file__).parent))
    theirs = [frame for frame in report.stack if not frame.filename.startswith(ours)]
    report.stack = traceback.StackSummary.from_list(theirs or report.stack)
    return "".join(report.format()).strip()
