"""The one reader of CSV, TSV and Excel files, as people save them. Every cell stays text."""

import csv
import io
import math
import re
import unicodedata
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from siminter.core.errors import InputError
from siminter.core.progress import log
from siminter.data.files import File, check_packed

DELIMITERS = ",;\t|"
HEADER_WITHIN = 30  # rows of titles and notes may stand above the header
CHUNK = 2_000_000  # rows

# Turns a cell into a number, or raises a ValueError whose text goes on from the column's name.
Parser = Callable[[str], float]
Column = NDArray[np.float64]

_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")


def column_key(name: str) -> str:
    """The same for "User ID", "user_id" and "userId"."""
    return "".join(filter(str.isalnum, name.casefold()))


def clean(cell: str) -> str:
    """One form for text that looks the same, despite split accents, no-break spaces and NULs."""
    return unicodedata.normalize("NFC", cell).replace("\xa0", " ").replace("\0", "").strip()


class Row(NamedTuple):
    table: "Table"
    line: int
    cells: list[str]

    def text(self, column: str) -> str:
        """A cell without the spaces around it. It is empty if the table has no such column."""
        position = self.table.position(column)
        return "" if position is None else self.cells[position]

    def required(self, column: str) -> str:
        if text := self.text(column):
            return text
        raise self.error(f"{column} is empty. Fill it in, or delete the row.")

    def number(self, column: str) -> float:
        return self.parsed(column, parse_number)

    def parsed(self, column: str, parse: Parser) -> float:
        try:
            return parse(self.required(column))
        except ValueError as error:
            raise self.error(f"{column} {error}") from None

    def error(self, problem: str) -> InputError:
        return InputError(f"{self.table.file}, line {self.line}: {problem}")


class Table:
    """The rows below a header, which is the first row that names all of `columns`.

    Names match whatever their case, spaces and punctuation. Text is UTF-8 or, with its byte-order
    mark, UTF-16; `encoding` names any other.
    """

    def __init__(self, file: Path | File, columns: Sequence[str], encoding: str | None = None):
        self.file = file if isinstance(file, File) else File(file)
        with self.file.open() as stream:
            start = stream.read(4)
        if start == b"\xd0\xcf\x11\xe0":
            raise InputError(f"{self.file} is an old or locked workbook. Save it as .xlsx or CSV.")
        self.workbook = start == b"PK\x03\x04"
        marked = start.startswith((b"\xff\xfe", b"\xfe\xff"))
        self.encoding = encoding or ("utf-16" if marked else "utf-8-sig")
        self._sheets = _sheets(self.file) if self.workbook else []
        self.layout, self.header_line, self.header = self._find_header(columns)
        self._positions: dict[str, int | None] = {}

    def position(self, column: str) -> int | None:
        if column not in self._positions:
            key = column_key(column)
            found = [at for at, name in enumerate(self.header) if column_key(name) == key]
            if len(found) > 1:
                raise Row(self, self.header_line, []).error(
                    f"two columns are named '{column}'. Rename or delete one."
                )
            self._positions[column] = found[0] if found else None
        return self._positions[column]

    def __iter__(self) -> Iterator[Row]:
        """Every row that is not empty."""
        width = len(self.header)
        for line, cells in self._records(self.layout, strict=True):
            if line > self.header_line and any(cells := list(map(clean, cells))):
                row = Row(self, line, cells)
                if any(cells[width:]):
                    raise row.error(
                        f"has more cells than the header's {width}. Put quotes around a value "
                        "that holds the separator."
                    )
                if cells != self.header:  # files that were joined end to end repeat it
                    cells += [""] * (width - len(cells))
                    yield row

    def arrays(self, parsers: Mapping[str, Parser], plain: str | None = None) -> list[Column]:
        """Whole columns, for tables of millions of rows.

        Numbers in the column `plain` stand for themselves. The first parser must refuse words,
        so that no other sees a repeated header.
        """
        if not self.workbook:
            # pandas is much faster, but gives up at a row of empty cells and names no line.
            with suppress(ValueError):
                chunks = list(self._chunks(parsers, plain))
                return [np.concatenate(column) for column in zip(*chunks, strict=True)]
        cells = (row.parsed(*parser) for row in self for parser in parsers.items())
        return list(np.fromiter(cells, np.float64).reshape(-1, len(parsers)).T)

    def _chunks(self, parsers: Mapping[str, Parser], plain: str | None) -> Iterator[list[Column]]:
        import pandas as pd

        numeric = self.position(plain) if plain else None
        textual = [at for at in range(len(self.header)) if at != numeric]
        with self._text() as text:
            for _ in range(self.header_line):
                text.readline()
            frames = pd.read_csv(
                text,
                sep=DELIMITERS[self.layout],
                header=None,
                # Not "category", which would read the id 007 as the number 7.
                dtype=dict.fromkeys(textual, object),
                na_filter=False,
                skipinitialspace=True,
                low_memory=False,
                chunksize=CHUNK,
            )
            for number, frame in enumerate(frames):
                texts = ("".join(frame.iloc[:, at].tolist()) for at in textual)
                # A line break in a cell may be a stray quote that has swallowed rows.
                if frame.shape[1] != len(self.header) or any("\n" in t or "\r" in t for t in texts):
                    raise ValueError
                if number:
                    log.info(f"Read {number * CHUNK // 10**6} million rows of {self.file}.")
                columns = []
                for name, parse in parsers.items():
                    cells = frame[self.position(name)].to_numpy()
                    if cells.dtype.kind not in "if" or not np.isfinite(cells).all():
                        codes, distinct = pd.factorize(cells)
                        cells = np.array([parse(clean(str(cell))) for cell in distinct])[codes]
                    columns.append(np.asarray(cells, np.float64))
                yield columns

    def _find_header(self, columns: Sequence[str]) -> tuple[int, int, list[str]]:
        """The sheet or delimiter under which the header appears, its line, and its names."""
        wanted = {column_key(column): column for column in columns}
        found, nearest = [], (0, 0, [""])
        for layout in range(len(self._sheets) if self.workbook else len(DELIMITERS)):
            for line, cells in islice(self._records(layout, strict=False), HEADER_WITHIN):
                names = list(map(clean, cells))
                shared = len(wanted.keys() & set(map(column_key, names)))
                if shared == len(wanted):
                    found.append((layout, line, names))
                    break
                nearest = max(nearest, (shared, sum(map(bool, names)), names), key=lambda n: n[:2])
        if self.workbook and len(found) > 1:
            raise InputError(f"{self.file} has {len(found)} sheets with these columns. Keep one.")
        if found:
            return max(found, key=lambda header: len(header[2]))
        present = set(map(column_key, nearest[2]))
        missing = ", ".join(f"'{name}'" for key, name in wanted.items() if key not in present)
        raise InputError(
            f"{self.file} has no column {missing}. The nearest thing to a header is "
            f"{repr(nearest[2])[:200]}. Add or rename the column."
        )

    def _records(self, layout: int, strict: bool) -> Iterable[tuple[int, list[str]]]:
        if self.workbook:
            yield from enumerate(self._sheets[layout], start=1)
            return
        with self._text() as text:
            reader = csv.reader(
                text, delimiter=DELIMITERS[layout], skipinitialspace=True, strict=strict
            )
            line = 1
            try:
                for cells in reader:
                    yield line, cells
                    line = reader.line_num + 1
            except csv.Error as error:
                if strict:
                    raise Row(self, line, []).error(
                        f"{error}. Check that each quote is closed, and doubled inside a value."
                    ) from None

    @contextmanager
    def _text(self) -> Iterator[io.TextIOWrapper]:
        try:
            with self.file.open() as stream:
                yield io.TextIOWrapper(stream, self.encoding, newline="")
        except UnicodeError:
            line = self.file.read().decode(self.encoding, "replace").partition("\ufffd")[0]
            raise Row(self, line.count("\n") + 1, []).error(
                f"this is not {self.encoding.removesuffix('-sig')} text. In Excel, save it as "
                '"CSV UTF-8" or as .xlsx.'
            ) from None


def parse_number(text: str) -> float:
    """A number with a decimal point or a decimal comma."""
    if _THOUSANDS.fullmatch(text):
        raise ValueError(f"is '{text}', whose comma may be a decimal mark or not. Use a point.")
    if not _NUMBER.fullmatch(text) or math.isinf(number := float(text.replace(",", "."))):
        raise ValueError(f"is {text[:40]!r}, which is not a number. Write it like 4 or 4.5.")
    return number


def _sheets(file: File) -> list[list[list[str]]]:
    import openpyxl

    with file.open() as stream:
        check_packed(file, zipfile.ZipFile(stream).infolist())
        try:
            book = openpyxl.load_workbook(stream, read_only=True, data_only=True)
            for sheet in book.worksheets:
                sheet.reset_dimensions()  # some programs record a wrong size, which would cut rows
            return [[list(map(_shown, row)) for row in sheet.rows] for sheet in book.worksheets]
        except (KeyError, ValueError, OSError, SyntaxError):
            raise InputError(f"{file} is not an Excel workbook. Save it as .xlsx or CSV.") from None


def _shown(cell: object) -> str:
    """A workbook's cell as Excel shows it: 7 formatted as 000 is the id 007."""
    value, shape = getattr(cell, "value", None), getattr(cell, "number_format", None) or ""
    if isinstance(value, int | float) and not isinstance(value, bool) and value == int(value):
        return str(int(value)).zfill(0 if shape.strip("0") else len(shape))
    return "" if value is None else str(value)
