"""Cells on their way from a file to a frame, and the limits on them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ml4_assets.columns import Ints
from ml4_assets.errors import InputError

MAX_COLUMNS = 20_000
MAX_CELL = 1_000_000
"""Characters."""
MAX_LINE = 16_000_000
"""Characters."""
BLOCK_CELLS = 500_000

Record = tuple[int, list[str]]
"""The line on which a row starts, and its cells."""


class Format(StrEnum):
    DELIMITED = "delimited text"
    JSON = "JSON"
    PARQUET = "Parquet"
    WORKBOOK = "workbook"
    DATABASE = "database"
    FRAME = "frame"


@dataclass
class Dialect:
    """How one file, table or frame was read."""

    origin: str
    """Tells it from the others of its source: for a file, the path."""
    name: str
    """What messages call it."""
    format: Format
    encoding: str | None = None
    separator: str | None = None
    sheet: str | None = None
    header_line: int | None = None
    left_out: list[str] = field(default_factory=list)
    """The lines below the header that are not rows: totals, notes and repeated headers."""

    @property
    def path(self) -> Path:
        return Path(self.origin)

    def place(self, line: int) -> str:
        unit = "line" if self.encoding else "row"
        return f"{unit} {line} of {self.name!r}"

    def notes(self) -> list[str]:
        rest = f" and {len(self.left_out) - 5:,} more" if len(self.left_out) > 5 else ""
        return [f"Left out: {', '.join(self.left_out[:5])}{rest}."] if self.left_out else []

    def check_width(self, n_columns: int) -> None:
        if n_columns > MAX_COLUMNS:
            raise InputError(
                f"{self.name!r} has more than the limit of {MAX_COLUMNS:,} columns. "
                "Save it with fewer, and with one row on each line."
            )

    def damaged(self, error: Exception) -> InputError:
        return InputError(
            f"{self.name!r} cannot be read: {str(error).strip().rstrip('.')}. Check that it is "
            "complete and open to you, or export it again as CSV, Parquet, JSON Lines or Excel."
        )

    def too_long(self, line: int) -> InputError:
        return InputError(
            f"There is too much text at {self.place(line)}: the limits are {MAX_CELL:,} "
            f"characters in a cell and {MAX_LINE:,} in a line. Shorten it, or look there for a "
            "quote that is never closed."
        )


@dataclass(frozen=True)
class Block:
    """Some rows of one file. Text is trimmed, and null where it was empty."""

    dialect: Dialect
    table: pa.Table
    lines: Ints

    @classmethod
    def of(
        cls, dialect: Dialect, names: Sequence[str], arrays: Sequence[Any], lines: Ints
    ) -> "Block":
        tidied = [_tidy(a, dialect, lines) if pa.types.is_string(a.type) else a for a in arrays]
        return cls(dialect, pa.table(tidied, names=list(names)), lines)

    @classmethod
    def of_records(cls, dialect: Dialect, names: Sequence[str], records: list[Record]) -> "Block":
        """Turn rows into columns. A short row ends in missing cells."""
        lines = np.array([line for line, _ in records], dtype=np.int64)
        columns = zip_longest(names, *(cells for _, cells in records), fillvalue="")
        arrays = [pa.array(column[1:], pa.string()) for column in columns]
        return cls.of(dialect, names, arrays[: len(names)], lines)

    def without(self, rows: Sequence[int] | Ints) -> "Block":
        if not len(rows):
            return self
        kept = np.ones(len(self.lines), dtype=bool)
        kept[rows] = False
        return Block(self.dialect, self.table.filter(kept), self.lines[kept])

    def cells(self, row: int) -> list[str]:
        return [column[row].as_py() or "" for column in self.table.columns]


def text_bounds(strings: pa.StringArray) -> Ints:
    """View where each cell starts in the array's text, and where the last one ends."""
    return np.frombuffer(strings.buffers()[1], np.int32, len(strings) + 1, 4 * strings.offset)


def text_bytes(strings: pa.StringArray) -> Ints:
    """View a string array's text as signed bytes: what is not ASCII is negative.

    NumPy scans them so much quicker than Arrow's kernels do that a file reads in half the time.
    """
    if not len(strings) or (data := strings.buffers()[2]) is None:
        return np.empty(0, dtype=np.int8)
    bounds = text_bounds(strings)
    return np.frombuffer(data, np.int8)[bounds[0] : bounds[-1]]


def _tidy(strings: pa.StringArray, dialect: Dialect, lines: Ints) -> pa.StringArray:
    """Trim cells and make empty ones null, after a look at the bytes shows that there is need."""
    if not len(strings):
        return strings
    text, bounds = text_bytes(strings), text_bounds(strings)
    lowest = text.min(initial=127)
    if lowest < 0:  # not ASCII, so perhaps not UTF-8
        strings.validate(full=True)
    if lowest <= ord(" "):
        ends = np.concatenate([bounds[:-1], bounds[1:] - 1]) - bounds[0]
        if text.take(ends, mode="clip").min() <= ord(" "):
            strings = pc.utf8_trim(pc.utf8_trim_whitespace(strings), "\0\x1a\ufeff")
    lengths = np.diff(text_bounds(strings))
    if lengths.max() > MAX_CELL:
        row = pc.index(pc.greater(pc.utf8_length(strings), MAX_CELL), True).as_py()
        if row >= 0:
            raise dialect.too_long(lines[row])
    if len(lengths) - np.count_nonzero(lengths) == strings.null_count:
        return strings
    return pc.if_else(pc.equal(strings, ""), None, strings)
