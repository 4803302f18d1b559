"""Every unit of work that a study asks for, each keyed by all that shapes its result."""

from collections.abc import Container, Iterator, Mapping
from importlib.metadata import version
from itertools import product
from typing import Any

from siminter.core.hashing import digest
from siminter.core.studyfile import suggest
from siminter.data.dataset import data_source
from siminter.data.profile import Profiler
from siminter.data.users import select_users
from siminter.orchestrator.cast import Cast, Member
from siminter.orchestrator.study import Narrowing
from siminter.store.manifest import DataInfo, Manifest, RoleInfo
from siminter.store.writer import Planned

MAX_CONVERSATIONS = 10_000_000


class Plan:
    """Reads the data and prepares the cast. `units` needs the cast to be identified."""

    def __init__(self, cast: Cast) -> None:
        self.cast, file, study = cast, cast.file, cast.study
        for section, example in (("crs", "{chat: {type: llm}}"), ("conditions", "[full]")):
            if not getattr(study, section):
                raise file.error(section, f"name at least one, such as `{section}: {example}`.")
        self.dataset = data_source(file, study.data).load()
        self.users = select_users(self.dataset, study.users, study.seed)
        # The users of each (condition, CRS).
        self.cells = {
            (condition, crs): users
            for condition in cast.conditions
            for labels, users in [self._narrow(condition)]
            for crs in labels
        }
        if self.size > MAX_CONVERSATIONS:
            raise file.error(
                "repeats",
                f"this plans {self.size:,} conversations, and the limit is {MAX_CONVERSATIONS:,}. "
                "Lower `repeats` or `users.sample`.",
            )
        profiler = Profiler(self.dataset, study.seed, study.profile)
        self.profiles = {
            user: profiler.profile(self.dataset.histories[user]) for user in self.users
        }
        cast.prepare(self.dataset, self.users)

    def _narrow(self, condition: str) -> tuple[tuple[str, ...], frozenset[str]]:
        file, where = self.cast.file, f"conditions.{condition}"
        spec = self.cast.study.conditions[condition]
        settings = {name: spec[name] for name in Narrowing.model_fields if name in spec}
        narrowing = file.validate(Narrowing, settings, where)
        for label in narrowing.crs or ():
            if label not in self.cast.crs:
                raise file.error(f"{where}.crs", f"no '{label}'. {suggest(label, self.cast.crs)}")
        users = self.users
        if wanted := narrowing.users:
            everyone = wanted.model_copy(update={"sample": None})
            if everyone.model_fields_set != {"sample"}:
                allowed = set(select_users(self.dataset, everyone, self.cast.study.seed))
                users = [user for user in users if user in allowed]
            if wanted.ids and len(users) < len(set(wanted.ids)):
                raise file.error(f"{where}.users.ids", "some are not among the study's users.")
            users = users[: wanted.sample]
        return narrowing.crs or tuple(self.cast.crs), frozenset(users)

    @property
    def size(self) -> int:
        study = self.cast.study
        return sum(map(len, self.cells.values())) * len(study.openings) * study.repeats

    def units(
        self, users: Container[str] | None = None, repeats: int | None = None
    ) -> Iterator[Planned]:
        """User by user, so that a stopped run has complete pairs."""
        cast, study = self.cast, self.cast.study
        scene = digest(
            [one.key for one in (*cast.speakers.values(), *cast.enders)], study.max_turns
        )
        talkers = [one.key for seat, one in cast.interview.items() if seat != "enricher"]
        for user, profile in self.profiles.items():
            if users is not None and user not in users:
                continue
            person = digest(study.seed, self.dataset.key, profile.model_dump_json())
            cells = [cell for cell, own in self.cells.items() if user in own]
            interview = traits = None
            if any(cast.conditions[condition].cls.enriched for condition, _ in cells):
                interview = digest(person, talkers)
                traits = digest(interview, cast.interview["enricher"].key)
                yield Planned(interview, "interview", user)
            for repeat, opening, (condition, crs) in product(
                range(study.repeats if repeats is None else repeats), study.openings, cells
            ):
                simulator = cast.conditions[condition]
                source, known = (interview, traits) if simulator.cls.enriched else (None, None)
                key = digest(
                    person, known, simulator.key, cast.crs[crs].key, scene, opening, repeat
                )
                yield Planned(key, "conversation", user, condition, crs, opening, repeat, source)


def manifest(cast: Cast, analysis: dict[str, Any]) -> Manifest:
    def infos(members: Mapping[str, Member[Any]]) -> dict[str, RoleInfo]:
        return {label: member.info() for label, member in members.items()}

    data = cast.dataset
    return Manifest(
        version=version("siminter"),
        study=cast.file.written(),
        seed=cast.study.seed,
        data=DataInfo(name=data.name, credit=data.credit, key=data.key, synthetic=data.synthetic),
        domain=cast.domain,
        openings=cast.study.openings,
        models=cast.infos,
        conditions=infos(cast.conditions),
        crs=infos(cast.crs),
        speakers=infos(cast.speakers),
        observers=infos(cast.observers),
        judges=infos(cast.judges),
        interview=infos(cast.interview),
        analysis=analysis,
    )
