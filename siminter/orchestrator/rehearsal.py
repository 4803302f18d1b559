"""What a study would cost, measured by playing a few of its users against stand-ins."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from siminter.agents.role import Role, Shared
from siminter.agents.seats import CRS
from siminter.core.errors import InputError
from siminter.core.records import Note, Record, Turn
from siminter.llm.budget import Budget
from siminter.llm.fake import FakeModel
from siminter.llm.model import Completion, Model, Request
from siminter.llm.wire import BYTES_PER_TOKEN
from siminter.orchestrator.launch import Launch
from siminter.orchestrator.plan import Plan, manifest
from siminter.store.hooks import Hooks
from siminter.store.journal import Usage
from siminter.store.manifest import ModelInfo
from siminter.store.progress import read_progress
from siminter.store.reader import Reader
from siminter.store.writer import Planned, Writer

USERS = 5  # of each cell
WORDS_A_TURN = 30
SECONDS_A_CALL = 2


class Demand(Record):
    """One role's use of its model, over the whole study."""

    role: str
    model: str
    calls: int
    prompt_tokens: int
    completion_tokens: int
    usd: float | None  # with no discount for cached prompts; None when the price is unknown


class PlannedCell(Record):
    condition: str
    crs: str
    users: int
    conversations: int


class Estimate(Record):
    """For conversations that all reach `max_turns`, with turns of about WORDS_A_TURN words."""

    cells: tuple[PlannedCell, ...]
    conversations: int
    interviews: int
    roles: tuple[Demand, ...]
    calls: int
    tokens: int
    usd: float | None
    seconds: float
    bound_by: str  # what sets the time


class _StandIn(Model):
    """Answers as the fake endpoint does, and is asked and priced as the real model would be."""

    def __init__(self, real: Model) -> None:
        super().__init__(real.label, real.options, real.budget)
        self._real, self._fake = real, FakeModel(real.label, FakeModel.Options(), Budget())

    def describe(self) -> ModelInfo:
        return self._real.describe()

    async def complete(self, request: Request) -> Completion:
        reply = await self._fake.complete(request)
        text = reply.text
        if request.schema is None and not request.tools:
            text = " ".join((text.split() * WORDS_A_TURN)[:WORDS_A_TURN]).rstrip(".?!,") + "."
        asked = sum(len(str(message["content"])) for message in request.messages)
        read = round((asked + len(str(request.schema or ""))) / BYTES_PER_TOKEN)
        written = round(len(text) / BYTES_PER_TOKEN)
        usage = Usage(read, 0, written, self._real.price(read, 0, written))
        return Completion(text, reply.finish, usage, 0.0)


class _StandInCRS(CRS):
    async def respond(self, turns: Sequence[Turn]) -> str:
        return f"I think that you would enjoy {self.random.choice(self.catalog.items).name}."


def _never_ending(observer: Any) -> Any:
    async def respond(self: Role[Any], turns: Sequence[Turn]) -> object:
        note = await observer.respond(self, turns)
        return None if isinstance(note, Note) else note

    return type(observer.__name__, (observer,), {"respond": respond})


async def rehearse(plan: Plan) -> Estimate:
    """This spends the plan's cast: it cannot run for real afterwards."""
    cast, study = plan.cast, plan.cast.study
    cast.models = {label: _StandIn(model) for label, model in cast.models.items()}
    for member in cast.members:
        member.model = member.model and cast.models[member.model.label]
        member.casting = replace(member.casting, model=member.model)
    await cast.identify()
    for member in cast.crs.values():
        if not member.cls.needs_model:
            member.component = replace(member.component, cls=_StandInCRS)
            member.casting = replace(member.casting, shared=Shared())
    for member in cast.enders:
        member.component = replace(member.component, cls=_never_ending(member.cls))

    each = len(study.openings) * study.repeats
    sizes = Counter({cell: len(users) * each for cell, users in plan.cells.items()})
    sizes["", ""] = sum(unit.kind == "interview" for unit in plan.units(repeats=1))
    roles, longest = await _play(plan, sizes)
    calls = sum(role.calls for role in roles)
    waves = max(longest, calls / study.concurrency)
    times = {f"`concurrency`, at {SECONDS_A_CALL} s a call": waves * SECONDS_A_CALL}
    for label, model in cast.models.items():
        own = [role for role in roles if role.model == label]
        needs = {"rpm": sum(role.calls for role in own), "tpm": _tokens(own)}
        for limit, need in needs.items():
            times[f"models.{label}.{limit}"] = (
                60 * need / (getattr(model.options, limit, 0) or math.inf)
            )
    prices = [role.usd for role in roles]
    return Estimate(
        cells=tuple(
            PlannedCell(condition=name, crs=crs, users=len(users), conversations=sizes[name, crs])
            for (name, crs), users in plan.cells.items()
        ),
        conversations=plan.size,
        interviews=sizes["", ""],
        roles=roles,
        calls=calls,
        tokens=_tokens(roles),
        usd=None if None in prices else sum(filter(None, prices)),
        seconds=max(times.values()),
        bound_by=max(times, key=times.__getitem__),
    )


def _tokens(roles: Sequence[Demand]) -> int:
    return sum(role.prompt_tokens + role.completion_tokens for role in roles)


async def _play(plan: Plan, sizes: Counter[tuple[str, str]]) -> tuple[tuple[Demand, ...], float]:
    """Each role's demand, scaled up cell by cell, and the calls of the longest conversation."""
    firsts = {
        cell: [user for user in plan.users if user in users][:USERS]
        for cell, users in plan.cells.items()
    }
    units: list[Planned] = [
        unit
        for unit in plan.units({user for users in firsts.values() for user in users}, repeats=1)
        if unit.kind == "interview" or unit.user in firsts[unit.condition, unit.crs]
    ]
    with TemporaryDirectory() as folder, Writer(Path(folder)) as writer:
        writer.plan(manifest(plan.cast, {}), units)
        await Launch(plan.cast, plan.profiles, writer, Hooks()).run()
        progress = read_progress(writer.db)
        with Reader(writer.folder) as reader:
            usage = reader.usage()
    played = {(cell["condition"], cell["crs"]): cell["completed"] for cell in progress["cells"]}
    if not all(played.values()):
        causes = [*progress["reasons"], *(cause["example"] for cause in progress["failures"])]
        raise InputError(f"A trial conversation could not be held: {causes[0]}")
    played["", ""] = progress["interviews"]["completed"] + progress["interviews"]["failed"]
    totals: dict[tuple[str, str], dict[str, float]] = {}
    lengths: dict[tuple[str, str], float] = dict.fromkeys(played, 0.0)
    for row in usage:
        cell = (row.condition, row.crs)
        lengths[cell] += row.calls / played[cell]
        total = totals.setdefault((row.role, row.model), {})
        for name in ("calls", "prompt_tokens", "completion_tokens", "cost"):
            value = math.nan if (given := getattr(row, name)) is None else given
            total[name] = total.get(name, 0) + value * sizes[cell] / played[cell]
    demands = tuple(
        Demand(
            role=role,
            model=model,
            usd=None if math.isnan(usd := total.pop("cost")) else usd,
            **{name: round(value) for name, value in total.items()},
        )
        for (role, model), total in totals.items()
    )
    return demands, lengths.pop(("", "")) + max(lengths.values())
