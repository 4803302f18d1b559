"""A study's own files, for workers that share no file system with the driver.

They are laid out below a temporary folder as they lie on the driver, so relative paths hold.
"""

import importlib
import os
import site
import sys
import sysconfig
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import chdir, contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

from pydantic import BaseModel
from ray import cloudpickle

from siminter.core.errors import InputError
from siminter.core.source import is_plugin

_LIBRARIES = (sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages())
_INSTALLED = tuple(f"{top}{os.sep}" for top in (*_LIBRARIES, Path(__file__).parents[2]))

# Gives a copy of some settings in which the driver's paths are this machine's.
Relocate = Callable[[Any], Any]


@dataclass
class Parcel:
    """An empty one leaves a worker with the files of its own machine."""

    contents: dict[Path, bytes | None] = field(default_factory=dict)  # None for a folder
    moved: dict[str, tuple[Path, str]] = field(default_factory=dict)  # text -> path, and `:Name`
    imports: set[Path] = field(default_factory=set)
    cwd: Path = field(default_factory=Path.cwd)

    def pack(self, folder: Path, settings: object, used: Iterable[object]) -> None:
        """Add the paths and the code in `used`. `settings` names them, starting from `folder`."""
        self.contents |= {folder: None, self.cwd: None}
        self.moved[str(folder)] = (folder, "")
        wanted = set()
        for thing in _leaves(list(used)):
            if isinstance(thing, Path):
                wanted.add((folder / thing.expanduser()).resolve())
            elif callable(thing) and is_plugin(thing):
                self._add_code(sys.modules.get(getattr(thing, "__module__", "")))
        for path in wanted:
            self._add(path)
            self.moved[str(path)] = (path, "")
        for text in {str(one) for one in _leaves(settings) if isinstance(one, str | Path)}:
            source, colon, name = text.rpartition(":")
            if source.endswith(".py") and (file := (folder / source).resolve()) in self.contents:
                self.moved[text] = (file, colon + name)
            elif text.isprintable():
                spelt = Path(os.path.expanduser(text))  # noqa: PTH111 (`~word` is no error here)
                if Path(os.path.realpath(folder / spelt)) in wanted:
                    self._add(place := Path(os.path.normpath(folder / spelt)))  # maybe a link
                    if spelt.is_absolute():
                        self.moved[text] = (place, "")

    def _add(self, path: Path) -> None:
        try:
            if path.is_dir():
                self.contents[path] = None
                for child in path.iterdir():
                    self._add(child)
            elif path not in self.contents and path.exists():
                self.contents[path] = path.read_bytes()
        except OSError as error:
            raise InputError(f"Cannot send {path} to the workers: {error.strerror}.") from None

    def _add_code(self, module: ModuleType | None) -> None:
        """The Python files beside a plug-in, and those below it that have been imported."""
        if module is None or (file := _own_file(module)) is None:
            return
        top = file.parents[module.__name__.count(".") + (file.name == "__init__.py")]
        files = list(file.parent.glob("*.py"))
        if top not in self.imports:
            self.imports.add(top)
            loaded = filter(None, map(_own_file, list(sys.modules.values())))
            files += (other for other in loaded if other.is_relative_to(top))
        for other in files:
            self._add(other)

    @contextmanager
    def opened(self, root: Path) -> Iterator[Relocate]:
        if not self.contents:
            yield lambda value: value
            return

        def here(path: Path) -> Path:
            return root.joinpath(*path.parts[1:])

        for path, content in self.contents.items():
            here(path if content is None else path.parent).mkdir(parents=True, exist_ok=True)
            if content is not None:
                here(path).write_bytes(content)
        searched = list(sys.path)
        sys.path[:0] = [str(here(folder)) for folder in self.imports]
        importlib.invalidate_caches()
        moved = {text: f"{here(path)}{name}" for text, (path, name) in self.moved.items()}
        try:
            with chdir(here(self.cwd)):
                yield partial(_relocated, moved)
        finally:  # Ray may give this process another task
            sys.path[:] = searched
            for name, module in list(sys.modules.items()):
                if _file(module).startswith(str(root)):
                    del sys.modules[name]


def frozen(value: object) -> bytes:
    """To be unpickled once the parcel is open. A `file.py:Name` has no importable name, so the
    code of any that is met travels inside."""
    nameless = [
        module
        for name, module in list(sys.modules.items())
        if _file(module) and module.__spec__ is None and module.__name__ == name != "__main__"
    ]
    for module in nameless:
        cloudpickle.register_pickle_by_value(module)
    try:
        return bytes(cloudpickle.dumps(value))
    except Exception as error:  # whatever an object of the user's raises
        raise InputError(
            f"engine: the study or its data cannot be sent to Ray's workers ({error}). Name what"
            " holds a lock, a connection or the like as `file.py:Name`, for each worker to build."
        ) from error
    finally:
        for module in nameless:
            cloudpickle.unregister_pickle_by_value(module)


def _file(module: object) -> str:
    return str(getattr(module, "__dict__", {}).get("__file__") or "")


def _own_file(module: ModuleType) -> Path | None:
    """Not for what is installed, which a cluster's machines must have installed too."""
    file = _file(module)
    if not file.endswith(".py") or file.startswith(_INSTALLED):
        return None
    return Path(file).absolute()


def _leaves(value: object) -> Iterator[object]:
    if isinstance(value, BaseModel):
        value = vars(value)
    if isinstance(value, Mapping):
        value = list(value.values())
    if isinstance(value, list | tuple | set | frozenset):
        for entry in value:
            yield from _leaves(entry)
    else:
        yield value


def _relocated(moved: Mapping[str, str], value: Any) -> Any:
    if isinstance(value, str | Path) and str(value) in moved:
        return type(value)(moved[str(value)])
    if isinstance(value, BaseModel):
        copy = value.model_copy()
        vars(copy).update(_relocated(moved, vars(value)))  # leaves `model_fields_set` as it is
        return copy
    if isinstance(value, dict):
        return {key: _relocated(moved, entry) for key, entry in value.items()}
    if type(value) in (list, tuple):
        return type(value)(_relocated(moved, entry) for entry in value)
    return value
