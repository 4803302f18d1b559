"""What went wrong with one try, classed by what should happen next."""

import re
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime
from enum import Enum, auto

from siminter.core.json import loads


class Kind(Enum):
    REFUSED = auto()  # over a rate limit: wait, at no cost to the error budget
    UNREACHED = auto()  # surely not processed, so safe to send again
    LOST = auto()  # failed on the way, perhaps after it was processed
    ERROR = auto()  # the server's own failure: an error page, or no answer in time
    REJECTED = auto()  # this request cannot succeed
    PERMANENT = auto()  # no request can succeed until the user acts


class Fault(Exception):
    def __init__(self, kind: Kind, reason: str, message: str, wait: float | None = None) -> None:
        super().__init__(message)
        self.kind, self.reason, self.message = kind, reason, message
        self.wait = wait  # the seconds that the server asked for


FIXES = {
    "bad_key": "Check the key, and that it belongs to this address.",
    "no_credit": "Add credit or raise the account's spending limit.",
    "unknown_model": "Check the model's `name`.",
    "not_found": "Check the address; that of a model usually ends in /v1.",
    "redirect": "Put the final address in the study: a key never follows a redirect.",
    "certificate": "Check the address, or name your own authority's file in SSL_CERT_FILE.",
    "unreachable": "Check the address, and that the server is running.",
    "timeout": "Check the server, or raise `timeout`.",
    "context": "Use a model with a longer context, or raise the server's.",
}

# Providers disagree on statuses, so the body is read first. The first match wins.
_SIGNS = [
    (kind, reason, re.compile(pattern, re.I))
    for kind, reason, pattern in (
        # OpenRouter's 402 while it holds credit for the requests in flight.
        (Kind.REFUSED, "rate_limit", r"current in-flight requests"),
        (
            Kind.PERMANENT,
            "no_credit",
            r"insufficient[_ ](quota|balance|credits)|credit[_ ]balance|spend_limit|billing_hard",
        ),
        (Kind.PERMANENT, "bad_key", r"invalid_api_key|api.key.(not valid|invalid)|incorrect api"),
        (
            Kind.PERMANENT,
            "unknown_model",
            r"model_not_found|DeploymentNotFound|model not exist|not a valid model"
            r"|model \S+ (does not exist|not found)",
        ),
        (
            Kind.REJECTED,
            "context",
            r"context[_ ](length|size|window)|prompt is too long|input token count",
        ),
        (Kind.REJECTED, "bad_request", r"must alternate|system role not supported"),
        (Kind.REJECTED, "truncated", r"model output limit was reached"),
        (Kind.REJECTED, "too_large", r"request too large"),
        (Kind.REJECTED, "malformed", r"json_validate_failed"),
        (Kind.REJECTED, "filtered", r"content_filter|content_policy|(requires|by) moderation"),
    )
]
_RETRY_IN = re.compile(r"Please retry in ([\d.hms]+s)")  # Gemini says it in the body alone
_STATUSES = {
    401: (Kind.PERMANENT, "bad_key"),
    402: (Kind.PERMANENT, "no_credit"),
    403: (Kind.PERMANENT, "bad_key"),
    404: (Kind.PERMANENT, "not_found"),
    405: (Kind.PERMANENT, "not_found"),
    407: (Kind.PERMANENT, "proxy"),
    408: (Kind.UNREACHED, "timeout"),
    409: (Kind.ERROR, "server_error"),
    429: (Kind.REFUSED, "rate_limit"),
    502: (Kind.LOST, "gateway"),
    503: (Kind.UNREACHED, "unavailable"),
    504: (Kind.LOST, "gateway"),
    529: (Kind.UNREACHED, "unavailable"),
}


def classify(status: int, headers: Mapping[str, str], body: bytes, model: bool = True) -> Fault:
    """The fault in a reply. Only a model's endpoint is taken at its words."""
    said = _explanation(body)
    if 300 <= status < 400:
        return Fault(Kind.PERMANENT, "redirect", f"HTTP {status} to {headers.get('location')}")
    other = (Kind.ERROR, "server_error") if status >= 500 else (Kind.REJECTED, "bad_request")
    kind, reason = _STATUSES.get(status, other)
    if model:
        kind, reason = next(((k, r) for k, r, sign in _SIGNS if sign.search(said)), (kind, reason))
        advice = headers.get("x-should-retry")
        if advice == "true" and kind is Kind.REJECTED:
            kind = Kind.ERROR
        elif advice == "false" and kind in (Kind.ERROR, Kind.LOST, Kind.UNREACHED):
            kind = Kind.REJECTED
    wait = retry_after(headers)
    if wait is None and (asked := _RETRY_IN.search(said)):
        wait = seconds_in(asked[1])
    return Fault(kind, reason, f"HTTP {status}: {said}".rstrip(": "), wait)


def _explanation(body: bytes) -> str:
    """The words of an error in any provider's shape, or of an error page."""
    try:
        error = loads(body)
        error = error[0] if isinstance(error, list) else error
        error = error.get("error", error)
        codes = (error.get(name) for name in ("type", "code", "param"))
        names = ", ".join(dict.fromkeys(code for code in codes if isinstance(code, str)))
        # OpenRouter's own message is "Provider returned error".
        message = (error.get("metadata") or {}).get("raw") or error["message"]
        return f"{message} ({names})" if names else str(message)
    except (ValueError, LookupError, AttributeError):
        return re.sub(r"<[^<>]*>", " ", body[:20_000].decode(errors="replace"))


def retry_after(headers: Mapping[str, str]) -> float | None:
    if (milliseconds := seconds_in(headers.get("retry-after-ms", ""))) is not None:
        return milliseconds / 1000
    text = headers.get("retry-after", "")
    try:
        return max(0.0, parsedate_to_datetime(text).timestamp() - time.time())
    except ValueError:
        return seconds_in(text)


_UNITS = {"ms": 0.001, "": 1, "s": 1, "m": 60, "h": 3600}
_DURATION = re.compile(r"(\d+(?:\.\d+)?)(ms|s|m|h|$)")


def seconds_in(text: str) -> float | None:
    """A duration written `2`, `20ms` or `6m0s`."""
    if not text or _DURATION.sub("", text):
        return None
    return sum(float(number) * _UNITS[unit] for number, unit in _DURATION.findall(text))
