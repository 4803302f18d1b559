"""Every unit of work that a study asks for, each keyed by all that shapes its result."""

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from importlib.metadata import version
from itertools import product
from typing import Any

from siminter.core.collector import patient_collector
from siminter.core.hashing import digest, seed_from
from siminter.core.progress import counted
from siminter.data.dataset import data_source
from siminter.data.users import select_users
from siminter.orchestrator.cast import Cast, Member
from siminter.orchestrator.people import Evidence
from siminter.store.manifest import DataInfo, Manifest, RoleInfo
from siminter.store.writer import Planned, Writer

MAX_CONVERSATIONS = 10_000_000

Cells = dict[tuple[str, str], frozenset[str]]  # the users of each (condition, CRS)
Meeting = tuple[str, str, str, int, int | None]  # condition, CRS, opening, repeat, a trial's split


class Plan:
    """Reads the data and prepares the cast. `units` needs the cast to be identified."""

    @patient_collector()
    def __init__(self, cast: Cast) -> None:
        self.cast, file, study = cast, cast.file, cast.study
        for section, example in (("crs", "{chat: {type: llm}}"), ("conditions", "[full]")):
            if not getattr(study, section):
                raise file.error(section, f"name at least one, such as `{section}: {example}`.")
        self.dataset = data_source(file, study.data).load()
        self.users, self.cells = self._choose()
        if self.size > MAX_CONVERSATIONS:
            raise file.error(
                "repeats",
                f"this plans {self.size:,} conversations, and the limit is {MAX_CONVERSATIONS:,}. "
                "Lower `repeats` or `users.sample`.",
            )
        cast.prepare(self.dataset, self.users)
        users = counted(self.users, "Profiles", len(self.users))
        self.profiles = {user: cast.people.person(user).profile for user in users}
        self._lenders = {
            label: self._derange(label) for label, one in cast.conditions.items() if one.cls.borrows
        }

    def _choose(self) -> tuple[list[str], Cells]:
        cast = self.cast
        users = select_users(self.dataset, cast.study.users, cast.study.seed)
        return users, {
            (condition, crs): own
            for condition, narrowing in cast.narrowings.items()
            for own in [self._narrow(condition, users)]
            for crs in narrowing.crs or cast.crs
        }

    def _narrow(self, condition: str, users: Sequence[str]) -> frozenset[str]:
        if wanted := self.cast.narrowings[condition].users:
            everyone = wanted.model_copy(update={"sample": None})
            if everyone.model_fields_set != {"sample"}:
                allowed = set(select_users(self.dataset, everyone, self.cast.study.seed))
                users = [user for user in users if user in allowed]
            if wanted.ids and len(users) < len(set(wanted.ids)):
                where = f"conditions.{condition}.users.ids"
                raise self.cast.file.error(where, "some are not among the study's users.")
            users = users[: wanted.sample]
        return frozenset(users)

    def users_of(self, condition: str) -> set[str]:
        return {user for cell, own in self.cells.items() if cell[0] == condition for user in own}

    def _derange(self, condition: str) -> dict[str, str]:
        """Neighbours in the seeded order swap, so a larger sample keeps the pairs of a smaller."""
        seed = self.cast.study.seed
        users = sorted(self.users_of(condition), key=lambda user: seed_from("users", seed, user))
        if len(users) < 2:
            problem = "it swaps traits between users, so it needs two or more."
            raise self.cast.file.error(f"conditions.{condition}", problem)
        lenders = [users[min(place ^ 1, len(users) - 1)] for place in range(len(users))]
        if len(users) % 2:  # the last three pass theirs round
            lenders[-2:] = lenders[:-3:-1]
        return dict(zip(users, lenders, strict=True))

    @property
    def size(self) -> int:
        study = self.cast.study
        return sum(map(len, self.cells.values())) * len(study.openings) * study.repeats

    def units(
        self, users: Container[str] | None = None, repeats: int | None = None
    ) -> Iterator[Planned]:
        """User by user, so that a stopped run has complete pairs."""
        cast = self.cast
        interviews: set[str] = set()
        scenes = {
            condition: digest(
                [one.key for one in (*cast.speakers.values(), *enders)], cast.max_turns(condition)
            )
            for condition in cast.conditions
            for enders in [cast.attending(cast.enders, condition)]
        }
        for user in self.users:
            if users is not None and user not in users:
                continue
            known: dict[tuple[str, int | None], tuple[str, str | None, str | None]] = {}
            for condition, crs, opening, repeat, split in self._meetings(user, repeats):
                if (condition, split) not in known:
                    chain = self.interviews(condition, user, split)
                    yield from (unit for unit in chain if unit.key not in interviews)
                    interviews.update(unit.key for unit in chain)
                    source = chain[-1].key if chain else None
                    known[condition, split] = (
                        cast.people.person(user, cast.evidence(condition, split)).key,
                        source and digest(source, cast.interviewers(condition)[-1].key),
                        source,
                    )
                person, traits, source = known[condition, split]
                roles = cast.conditions[condition].key, cast.crs[crs].key
                key = digest(person, traits, *roles, scenes[condition], opening, repeat)
                yield Planned(key, "conversation", user, condition, crs, opening, repeat, source)

    def store(self, writer: Writer, described: Manifest) -> None:
        histories = self.dataset.histories
        users = ((profile, histories[user]) for user, profile in self.profiles.items())
        writer.plan(described, self.units(), self.dataset.catalog.items, users)

    def _meetings(self, user: str, repeats: int | None) -> Iterable[Meeting]:
        study = self.cast.study
        cells = [cell for cell, own in self.cells.items() if user in own]
        every = product(range(repeats or study.repeats), study.openings, cells)
        return ((*cell, opening, repeat, None) for repeat, opening, cell in every)

    def interviews(self, condition: str, user: str, split: int | None = None) -> list[Planned]:
        """The unit that gives a user their traits, after the one that it builds on, if any."""
        cast, evidence = self.cast, self.cast.evidence(condition, split)
        if not evidence.traits:
            return []
        user = self._lenders.get(condition, {}).get(user, user)
        talkers = [one.key for one in cast.interviewers(condition)[:-1]]
        key = digest(cast.people.person(user, evidence).key, talkers)

        def unit(key: str, evidence: Evidence, source: str | None = None) -> Planned:
            return Planned(key, "interview", user, opening=evidence.written(), interview=source)

        if evidence.traits != "unaudited":
            return [unit(key, evidence)]
        audited = unit(key, evidence._replace(traits="interview"))
        return [audited, unit(digest(key, evidence.traits), evidence, key)]


def manifest(cast: Cast, analysis: dict[str, Any]) -> Manifest:
    def infos(members: Mapping[str, Member[Any]]) -> dict[str, RoleInfo]:
        return {label: member.info() for label, member in members.items()}

    def guests(members: Mapping[str, Member[Any]]) -> dict[str, RoleInfo]:
        return {label: member.info(cast.absent[label]) for label, member in members.items()}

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
        observers=guests(cast.observers),
        judges=guests(cast.judges),
        interview=infos(cast.interview),
        analysis=analysis,
    )
