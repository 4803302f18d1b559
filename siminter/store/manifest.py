"""What a run folder says about itself, so that reading it needs no study, data or plug-in."""

from typing import Any, Literal

from siminter.core.domain import Domain
from siminter.core.records import Record


class DataInfo(Record):
    name: str
    credit: str = ""
    key: str = ""
    synthetic: bool = False


class ModelInfo(Record):
    name: str
    address: str | None = None
    fake: bool = False  # `siminter serve-fake` answered
    small: bool = False  # the embedded default or the like: a demonstration, not evidence


class RoleInfo(Record):
    type: str
    key: str
    model: str | None = None  # a label in `Manifest.models`
    # The JSON Schema of a judge's verdict or an observer's values. Its title names the record
    # class. A property may carry `better` (higher, lower) and `aggregate` (mean, sum, min, max).
    output: dict[str, Any] | None = None
    absent: tuple[str, ...] = ()  # the conditions that a judge or observer does not attend


class Manifest(Record):
    """The study as last launched."""

    kind: Literal["conversations", "fidelity", "discovery", "calibration"] = "conversations"
    version: str
    study: dict[str, Any]  # as written, after overrides
    seed: int
    data: DataInfo
    domain: Domain = Domain()
    openings: tuple[str, ...] = ()
    models: dict[str, ModelInfo] = {}
    conditions: dict[str, RoleInfo] = {}
    crs: dict[str, RoleInfo] = {}
    speakers: dict[str, RoleInfo] = {}
    observers: dict[str, RoleInfo] = {}
    judges: dict[str, RoleInfo] = {}
    interview: dict[str, RoleInfo] = {}  # interviewer, interviewee, auditor and enricher
    analysis: dict[str, Any] = {}  # the study's `analysis:`, checked


class EndpointState(Record):
    name: str
    in_flight: int = 0
    queued: int = 0
    requests: int = 0  # this and the next two count from the launch
    retries: int = 0
    refusals: int = 0
    rpm: float = 0  # recent throughput
    tpm: float = 0
    rpm_limit: float | None = None  # configured or learnt
    tpm_limit: float | None = None
    waiting: str | None = None  # what holds requests back, in words
    last_error: str | None = None


class Pulse(Record):
    """The writer's state, stored every second. A "running" one that goes stale was killed."""

    state: Literal["running", "finished", "stopped"]
    started: float
    time: float
    reasons: tuple[str, ...] = ()  # why work has stopped
    seconds_left: float | None = None
    endpoints: tuple[EndpointState, ...] = ()
    budget_usd: float | None = None
    budget_tokens: int | None = None
