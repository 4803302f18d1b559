"""Run folders and reports are sent to other people, so a study is stored without its secrets."""

import re

_SECRET = re.compile(r"(key|token|secret|password|authorization|cookie|headers)$", re.IGNORECASE)
_ADDRESS = re.compile(r"(://)(?:[^/\s]*@)?([^?\s]*)(?:\?\S*)?")


def bare_addresses(text: str) -> str:
    """The text with no password or query in any address."""
    return _ADDRESS.sub(r"\1\2", text)


def without_secrets(setting: object) -> object:
    if isinstance(setting, dict):
        return {
            name: "(left out)" if _SECRET.search(name) else without_secrets(value)
            for name, value in setting.items()
        }
    if isinstance(setting, list):
        return [without_secrets(each) for each in setting]
    return bare_addresses(setting) if isinstance(setting, str) else setting
