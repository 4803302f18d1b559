"""A data set's files, wherever they are: in a folder, in a zip, or not downloaded yet."""

import hashlib
import os
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO, Any, NamedTuple

from platformdirs import user_cache_path

from siminter.core.errors import InputError
from siminter.core.hashing import digest
from siminter.core.json import loads
from siminter.core.progress import log

MAX_BYTES = 2_000_000_000  # for one file, unpacked; the ratings of ml-25m are a third of this
MAX_EXPANSION = 200  # tables and JSON pack to about a fifth
SMALL = 10_000_000  # below this, neither expansion nor a wait matters


class File(NamedTuple):
    """A file on disk, or a member of a zip."""

    path: Path
    member: str | None = None

    def __str__(self) -> str:
        return f"{self.path}/{self.member}" if self.member else str(self.path)

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with _reading(self):
            if self.member:
                with zipfile.ZipFile(self.path) as archive:
                    check_packed(self, [archive.getinfo(self.member)])
                    with archive.open(self.member) as stream:
                        yield stream
            else:
                _check_size(self, self.path.stat().st_size)
                with self.path.open("rb") as stream:
                    yield stream

    def read(self) -> bytes:
        with self.open() as stream:
            return stream.read()

    def json(self, shape: Any = Any) -> Any:
        return _parse(self, self._text(), 1, shape)

    def json_lines(self, shape: Any = Any) -> Iterator[tuple[int, Any]]:
        """Each line's number and value."""
        for number, line in enumerate(self._text().splitlines(), start=1):
            if line and not line.isspace():
                yield number, _parse(self, line, number, shape)

    def _text(self) -> bytes:
        return self.read().removeprefix(b"\xef\xbb\xbf")


class Folder:
    """The files of a folder or a zip, by name. Publishers' zips often hold one folder."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with _reading(File(path)):
            if path.is_dir():
                found = [
                    (File(p), p.name) for depth in ("*", "*/*") for p in sorted(path.glob(depth))
                ]
            else:
                with zipfile.ZipFile(path) as archive:
                    members = sorted(archive.namelist(), key=lambda name: name.count("/"))
                found = [(File(path, name), PurePosixPath(name).name) for name in members]
        self._files: dict[str, list[File]] = {}
        for file, name in found:
            self._files.setdefault(name.lower(), []).append(file)

    def get(self, name: str) -> File | None:
        first, *others = self._files.get(name.lower(), [None])
        if first and others and len(Path(str(first)).parts) == len(Path(str(others[0])).parts):
            raise InputError(
                f"{self.path} holds both {first} and {others[0]}. Point the study at one data set."
            )
        return first

    def __getitem__(self, name: str) -> File:
        if file := self.get(name):
            return file
        raise InputError(
            f"{self.path} has no {name}. Point the study at the data set's folder or its zip."
        )


def content_key(files: Iterable[File | None], *settings: object) -> str:
    """The same for the same files, whether they are packed or not."""
    keys = []
    for file in filter(None, files):
        with file.open() as stream:
            keys.append(hashlib.file_digest(stream, "sha256").hexdigest())  # type: ignore[call-overload]
    return digest(keys, settings)


def cache_folder() -> Path:
    return Path(os.environ.get("SIMINTER_CACHE") or user_cache_path("siminter")) / "data"


def download(url: str, sha256: str | None) -> Path:
    """The file at an address, fetched once."""
    import pooch

    folder = cache_folder()
    name = f"{digest(url)[:8]}-{url.rpartition('/')[2]}"
    if not (folder / name).exists():
        log.info(f"Downloading {url} to {folder}, once.")
    pooch.get_logger().setLevel("WARNING")
    try:
        return Path(pooch.retrieve(url, sha256, name, folder))
    except (OSError, ValueError) as error:
        status = getattr(getattr(error, "response", None), "status_code", None)
        cause = f"HTTP {status}" if status else type(error).__name__
        cause = cause if isinstance(error, OSError) else "it does not match its checksum"
        raise InputError(
            f"Cannot download {url} ({cause}). Try again, or fetch the data set yourself and set "
            "data.path to its folder or zip."
        ) from error


def check_packed(file: File, members: list[zipfile.ZipInfo]) -> None:
    """Declared sizes can be trusted, because zipfile reads no further than they say."""
    size = sum(member.file_size for member in members)
    _check_size(file, size)
    if size > max(SMALL, MAX_EXPANSION * sum(member.compress_size for member in members)):
        raise InputError(
            f"{file} unpacks to over {MAX_EXPANSION} times its size, the limit for an archive. "
            "If you trust it, unpack it yourself."
        )
    if any(member.flag_bits & 1 for member in members):
        raise InputError(f"{file} has a password. Unpack it yourself, and point at the folder.")


def _check_size(file: File, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"{file} is over {MAX_BYTES / 1e9:g} GB, the limit for a data file. Use a part of it."
        )


@contextmanager
def _reading(file: File) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror}. Check the path.") from None
    except (zipfile.BadZipFile, zlib.error, NotImplementedError) as error:
        raise InputError(
            f"{file} is not a readable zip ({error}). Give a folder, or a whole copy of the zip."
        ) from None


def _parse(file: File, text: bytes, line: int, shape: Any = Any) -> Any:
    try:
        return loads(text, shape)
    except ValueError as error:
        problem, at, byte = str(error).removesuffix(")").partition(" (byte ")
        line += text.rstrip().count(b"\n", 0, int(byte) if at else None)
        raise InputError(
            f"{file}, line {line}: not valid JSON in UTF-8 ({problem}). "
            "Mend the line, or get a fresh copy."
        ) from None
