"""For the tests of a plug-in: a scripted model, a small study, and a contract to inherit."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar

from siminter.agents import seats
from siminter.core.records import Conversation
from siminter.evaluation.metric import Metric
from siminter.llm.fake import FakeModel
from siminter.llm.model import Completion, ModelOptions, Request
from siminter.orchestrator.cast import INTERVIEW_SEATS
from siminter.store.journal import Usage
from siminter.store.reader import Reader
from siminter.workflows.run import run

__all__ = ["Contract", "ScriptedModel", "small_study"]

_SECTIONS = {
    seats.User: "conditions",
    seats.CRS: "crs",
    seats.Speaker: "speakers",
    seats.Observer: "observers",
    seats.Judge: "judges",
}


class ScriptOptions(ModelOptions):
    replies: dict[str, str] = {}
    """By some text of the request; the first that is found wins."""
    script: Callable[[Request], str | None] | None = None
    """Asked when no text is found."""


class ScriptedModel(FakeModel):
    """A `models:` type that replies as told, and otherwise as `siminter serve-fake` would."""

    Options = ScriptOptions

    async def complete(self, request: Request) -> Completion:
        asked = "\n".join(str(message["content"]) for message in request.messages)
        found = (reply for text, reply in self.options.replies.items() if text in asked)
        reply = next(found, None) or (self.options.script and self.options.script(request))
        if reply is None:
            return await super().complete(request)
        return Completion(reply, "stop", Usage(), 0.0)


def small_study(**settings: Any) -> dict[str, Any]:
    """Four short conversations on the bundled sample with no network, changed by `settings`."""
    return {
        "data": {"type": "sample"},
        "users": {"sample": 2},
        "models": {"default": {"type": ScriptedModel}},
        "conditions": ["statistical_only"],
        "openings": ["aspect", "mood"],
        "max_turns": 3,
        "crs": ["popularity"],
        "judges": ["acceptance"],
        **settings,
    }


class Contract:
    """Subclass it as `class TestMine(Contract): plugin = Mine`, and pytest does the rest."""

    plugin: ClassVar[type]
    options: ClassVar[dict[str, Any]] = {}

    def study(self) -> dict[str, Any]:
        """A small study with the plug-in in its seat, under the label `plugin`."""
        entry = {"type": self.plugin, **self.options}
        for base, section in _SECTIONS.items():
            if issubclass(self.plugin, base):
                return small_study(**{section: {"plugin": entry}})
        for seat, role in INTERVIEW_SEATS.items():
            if issubclass(self.plugin, role):
                return small_study(**{seat: entry}, conditions=["full"])
        assert issubclass(self.plugin, Metric), "a plug-in is a role with a seat, or a Metric"
        return small_study(analysis={"metrics": {"plugin": entry}})

    def _run(self, folder: Path, **settings: Any) -> tuple[list[Conversation], Any]:
        outcome = run({**self.study(), **settings}, folder)
        problems = [cause["example"] for cause in outcome.progress["failures"]]
        assert outcome.complete, "\n".join(problems + outcome.progress["reasons"])
        with Reader(folder) as reader:
            conversations = list(reader.conversations())
        if issubclass(self.plugin, Metric):
            metric = self.plugin(self.plugin.Options(**self.options))
            values = [metric.measure([one]) for one in conversations]
            assert all(value is None or isinstance(value, int | float) for value in values)
            return conversations, values
        untimed = {"turns": {"__all__": {"seconds"}}}
        return conversations, [one.model_dump(exclude=untimed) for one in conversations]

    def test_results_do_not_depend_on_what_else_is_running(self, tmp_path: Path) -> None:
        """If this fails, look for state shared by instances, or randomness not `self.random`."""
        _, together = self._run(tmp_path / "together")
        _, alone = self._run(tmp_path / "alone", concurrency=1)
        assert together == alone

    def test_a_finished_run_is_not_done_again(self, tmp_path: Path) -> None:
        """If this fails, `Shared.identity` or an option differs from one launch to the next."""
        assert self._run(tmp_path) == self._run(tmp_path)
