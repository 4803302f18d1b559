"""Evaluate conversational recommenders with simulated users grounded in real people's data."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from siminter.workflows.export import export as export
    from siminter.workflows.open_run import open_run as open_run
    from siminter.workflows.run import run as run
    from siminter.workflows.run import run_async as run_async
    from siminter.workflows.status import status as status

# Each name is imported on first use, so that the command line starts at once.
_HOMES = {
    "workflows.export": ["export"],
    "workflows.open_run": ["open_run"],
    "workflows.run": ["run", "run_async"],
    "workflows.status": ["status"],
}
_MODULES = {name: module for module, names in _HOMES.items() for name in names}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'siminter' has no attribute '{name}'")
    return getattr(importlib.import_module(f"siminter.{_MODULES[name]}"), name)
