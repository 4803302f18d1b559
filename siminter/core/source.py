"""The identity of a plug-in's code: editing it counts as a change of the study."""

import inspect
import sys
from pathlib import Path
from types import CodeType, ModuleType

from siminter.core.hashing import digest


def is_plugin(thing: object) -> bool:
    return not getattr(thing, "__module__", "").startswith("siminter.")


def source_digest(thing: object) -> str:
    """The key of the file that defines a class or function, with the neighbours that it uses.

    A script or notebook holds much else, so there the definition alone counts.
    """
    module = inspect.getmodule(thing)
    if module is None or module.__name__ == "__main__":
        return digest(_definition(thing, set()))
    return digest(sorted(map(inspect.getsource, _neighbours(module, set()))))


def _neighbours(module: ModuleType, found: set[ModuleType]) -> set[ModuleType]:
    found.add(module)
    folder = Path(inspect.getfile(module)).parent
    for value in list(vars(module).values()):
        used = (
            value if inspect.ismodule(value) else sys.modules.get(getattr(value, "__module__", ""))
        )
        file = getattr(used, "__file__", None) or ""
        if used and used not in found and file.endswith(".py") and Path(file).parent == folder:
            _neighbours(used, found)
    return found


def _definition(thing: object, seen: set[int]) -> object:
    """Code and constants, without the line numbers that a notebook changes at every run."""
    thing = getattr(thing, "__func__", thing)
    if isinstance(thing, str | int | float):
        return repr(thing)
    if isinstance(thing, tuple | list):
        return [_definition(entry, seen) for entry in thing]
    if isinstance(thing, CodeType):
        return [thing.co_code.hex(), thing.co_names, _definition(thing.co_consts, seen)]
    if getattr(thing, "__module__", "") != "__main__" or id(thing) in seen:
        return None
    seen.add(id(thing))
    if inspect.isfunction(thing):
        names = [name for name in thing.__code__.co_names if name in thing.__globals__]
        # Of the globals, only constants and definitions: others change as the program runs.
        used = [thing.__globals__[name] for name in names]
        fixed = [
            one for name, one in zip(names, used, strict=True) if name.isupper() or callable(one)
        ]
        return _definition([thing.__code__, thing.__defaults__, fixed], seen)
    if inspect.isclass(thing):
        own = [one for name, one in vars(thing).items() if callable(one) or name[0] != "_"]
        return _definition([thing.__bases__, own, repr(vars(thing).get("__annotations__"))], seen)
    return _definition(type(thing), seen)
