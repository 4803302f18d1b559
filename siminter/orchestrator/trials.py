"""The plan of `siminter fidelity`: the probe, the ladder, and a few ordinary conversations."""

from collections.abc import Callable, Iterator, Mapping
from itertools import islice
from typing import Any

from siminter.agents.seats import Observer
from siminter.core.progress import log
from siminter.core.registry import Component, component
from siminter.core.studyfile import StudyFile
from siminter.crs_adapters.scripted import Scripted
from siminter.data.users import select_users
from siminter.data.withheld import LADDER, OTHER_USER, PROBE, PROBED, STEPS, Trials
from siminter.orchestrator.plan import Cells, Meeting, Plan
from siminter.orchestrator.study import Study

_OFFERS: dict[str, object] = {
    PROBE: "probe",
    **{label: replaced for replaced, label in enumerate(LADDER)},
    OTHER_USER: "other",
}


def on_trial(file: StudyFile, study: Study) -> Study:
    """The study with its first CRS beside the scripted ones, and no reader but acceptance."""
    options = study.fidelity
    if not (options.probe or options.ladder or options.realism):
        raise file.error("fidelity", "turn on at least one of probe, ladder and realism.")
    crs = _first(study.crs or {"popularity": {"type": "popularity"}}) if options.realism else {}
    for label in crs.keys() & _OFFERS.keys():
        raise file.error(f"crs.{label}", "`siminter fidelity` takes this label; choose another.")
    for label, offers in _OFFERS.items():
        if options.probe if label == PROBE else options.ladder:
            crs[label] = {"type": Scripted, "offers": offers}
    own = {label: spec for label, spec in study.judges.items() if spec["type"] == "acceptance"}
    judges = _first(own or {"acceptance": {"type": "acceptance"}})
    enders = {label: spec for label, spec in study.observers.items() if _ends(file, label, spec)}
    conditions = {}
    for label, spec in study.conditions.items():
        conditions[label] = {name: spec[name] for name in spec if name not in ("crs", "judges")}
        if isinstance(named := spec.get("observers"), list):
            passive = study.observers.keys() - enders.keys()
            conditions[label]["observers"] = [one for one in named if str(one) not in passive]
    roles = {"crs": crs, "judges": judges, "observers": enders, "speakers": {}}
    return study.model_copy(update={**roles, "conditions": conditions, "repeats": 1})


def _ends(file: StudyFile, label: str, spec: object) -> bool:
    found: Component[Observer] = component(
        file, "observer", Observer, label, spec, f"observers.{label}"
    )
    return found.cls.can_end(found.options)


def _first(entries: Mapping[str, Any]) -> dict[str, Any]:
    return dict([next(iter(entries.items()))])


class TrialPlan(Plan):
    """Each part takes the first `users.sample` of those who have the ratings that it hides."""

    def _choose(self) -> tuple[list[str], Cells]:
        cast, study = self.cast, self.cast.study
        trials, wanted = Trials(self.dataset, study.seed), study.users.sample
        everyone = study.users.model_copy(update={"sample": None})
        eligible = select_users(self.dataset, everyone, study.seed)

        def part(name: str, fits: Callable[[str], bool], need: str) -> list[str]:
            users = list(islice(filter(fits, eligible), wanted))
            if len(users) < (wanted or 1):
                log.info(f"The {name} has {len(users)} users, since it needs {need} of each.")
            return users

        users = dict.fromkeys(cast.crs, eligible[:wanted])
        if study.fidelity.probe:
            users[PROBE] = part("probe", trials.has_probe, f"{PROBED} likes and {PROBED} dislikes")
        if study.fidelity.ladder:
            climbers = part("ladder", trials.has_ladder, f"{STEPS + 1} likes")
            users |= dict.fromkeys((*LADDER, OTHER_USER), climbers)
        cells = {
            (condition, crs): self._narrow(condition, own)
            for condition in cast.conditions
            for crs, own in users.items()
        }
        if not (chosen := frozenset().union(*cells.values())):
            raise cast.file.error("users", "none has enough likes and dislikes to hide some.")
        return [user for user in eligible if user in chosen], cells

    @property
    def size(self) -> int:
        study = self.cast.study
        return sum(
            len(users) * (study.fidelity.splits if crs in _OFFERS else len(study.openings))
            for (_, crs), users in self.cells.items()
        )

    def _meetings(self, user: str, repeats: int | None) -> Iterator[Meeting]:
        yield from (one for one in super()._meetings(user, repeats) if one[1] not in _OFFERS)
        study = self.cast.study
        for split in range(study.fidelity.splits):
            opening = study.openings[split % len(study.openings)]
            for (condition, crs), own in self.cells.items():
                if crs in _OFFERS and user in own:
                    yield condition, crs, opening, split, split
