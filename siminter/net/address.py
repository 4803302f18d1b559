"""Addresses and keys: where a request goes, and what of it may be shown or stored."""

import os
import re
import urllib.request
from collections.abc import Iterable
from typing import Annotated
from urllib.parse import parse_qsl, quote, urlsplit

from pydantic import AfterValidator

from siminter.core.errors import InputError
from siminter.core.hosts import is_loopback

HIDDEN = "[hidden]"
# Any parameter may be a secret, as the `code` of an Azure function is.
_URL_SECRETS = re.compile(r"(?<=://)[^/\s@]+(?=@)|(?<=[?&])[\w-]+=[^&\s'\"]+")
_KEY_PARAMETER = re.compile(r"(api[-_]?|subscription-)?key|(access[-_]?)?token", re.I)


def _check_url(url: str) -> str:
    parts = urlsplit(url := url.strip())
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("should be an address that starts with http:// or https://")
    if parts.username or any(_KEY_PARAMETER.fullmatch(name) for name, _ in parse_qsl(parts.query)):
        raise ValueError(
            "holds a password or key, and a study is stored with its results. Put the secret in"
            " an environment variable and name that variable in the study"
        )
    return url


def _check_variable(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
        raise ValueError(
            "should be the name of an environment variable, such as OPENAI_API_KEY, with no $,"
            " and never the key itself"
        )
    return name


Url = Annotated[str, AfterValidator(_check_url)]
Variable = Annotated[str, AfterValidator(_check_variable)]


def read_key(variable: str, where: str) -> str:
    """The key in an environment variable. `where` is the setting that names the variable."""
    key = os.environ.get(variable, "").strip()
    if not key:
        # Some keys are valid names too, so only what reads as words is repeated.
        words = variable.split("_")
        if max(map(len, words)) < 16 and (variable.isupper() or "".join(words).isalpha()):
            raise InputError(f"{where}: {variable} is not set. Run: export {variable}=your-key")
        raise InputError(
            f"{where}: no environment variable has this name. Write the variable's name, such as"
            " OPENAI_API_KEY, and never the key itself."
        )
    if not re.fullmatch(r"[!#-&(-~]+", key):
        raise InputError(
            f"{where}: {variable} holds a space, a quote, a line break or a character outside"
            " ASCII, which no key has. Set it again."
        )
    return key


def redact(text: str, secrets: Iterable[str] = ()) -> str:
    for secret in secrets:
        # A placeholder such as "x" is no secret, and hiding it would garble the text.
        if len(secret) > 3:
            text = text.replace(secret, HIDDEN).replace(quote(secret, safe=""), HIDDEN)
    return _URL_SECRETS.sub(HIDDEN, text)


def proxy_for(url: str) -> str | None:
    """The environment's proxy. aiohttp's `trust_env` would look it up for every request."""
    parts = urlsplit(url)
    if is_loopback(parts.hostname or "") or urllib.request.proxy_bypass(parts.netloc):
        return None
    proxy = urllib.request.getproxies().get(parts.scheme)
    return f"http://{proxy}" if proxy and "://" not in proxy else proxy
