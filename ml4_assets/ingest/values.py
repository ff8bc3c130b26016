"""Raw cells to typed columns. Each function reads one cell as it would that cell in a batch."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ml4_assets.ingest.cells import is_placeholder, level, moment, number
from ml4_assets.ingest.columns import Floats, Ints, Levels, Times, finite

Raw = Any
"""Cells as users hold them: a NumPy, pandas or Arrow array, or a column that is already typed."""

# Up to here, reading every cell is quicker than finding the distinct ones.
_FEW = 64
_ROWS = np.arange(_FEW)
_ROWS.flags.writeable = False


def to_levels(raw: Raw) -> Levels:
    """Read cells as trimmed strings, so that ``1``, ``1.0`` and ``" 1"`` are one level."""
    if isinstance(raw, Levels):
        return raw
    codes, cells = distinct(raw)
    levels = Levels.of(map(level, cells))
    return Levels(levels.codes[codes], levels.values)


def to_numbers(raw: Raw, decimal_mark: str = ".") -> Floats:
    """Read cells as numbers. What is no finite number is missing."""
    if _kind(raw) in "biuf":
        if isinstance(raw, np.ndarray):
            return finite(raw.astype(np.float64, copy=False))
        return finite(raw.to_numpy(dtype=np.float64, na_value=np.nan))
    codes, cells = distinct(raw)
    return finite(each_number(cells, decimal_mark))[codes]


def to_times(raw: Raw, date_format: str | None = None) -> Times:
    """Read cells as times. What is no time in ``date_format`` or ISO 8601 is missing."""
    if isinstance(raw, np.ndarray) and raw.dtype.kind == "M":
        return raw.astype("datetime64[us]", copy=False)
    if _kind(raw) == "M" and not isinstance(raw.dtype, pd.ArrowDtype):
        return to_times(pd.DatetimeIndex(raw).values)
    codes, cells = distinct(raw)
    return each_time(cells, date_format)[codes]


def unreadable(raw: Raw, typed: Floats | Times) -> Ints:
    """Return the rows whose cell is no spelling of missing, and yet gave no value."""
    lost = np.flatnonzero(np.isnan(typed))
    if not len(lost):
        return lost
    codes, cells = distinct(raw.take(lost) if hasattr(raw, "take") else raw[lost])
    excused = [is_placeholder(cell) or _overflows(cell) for cell in cells]
    return lost[np.flatnonzero(~np.array(excused)[codes])]


def _overflows(cell: object) -> bool:
    value = np.array([number(cell), number(cell, ",")])
    return bool(np.any(np.isnan(finite(value)) & ~np.isnan(value)))


def distinct(raw: Raw) -> tuple[Ints, list[Any]]:
    """Return each row's position in a list of cells that has few repeats. -1 is the last."""
    if isinstance(raw, Levels):
        return raw.codes, [*raw.values, None]
    if isinstance(raw, pd.Series | pd.Index):
        raw = raw.array
    if type(raw) is pd.arrays.NumpyExtensionArray:
        raw = np.asarray(raw)
    if isinstance(raw, list | tuple):
        raw = np.fromiter(raw, dtype=object, count=len(raw))
    if isinstance(raw, np.ndarray) and len(raw) <= _FEW:
        return _ROWS[: len(raw)], list(raw)
    if isinstance(getattr(raw, "dtype", None), pd.ArrowDtype):
        raw = pa.array(raw)
    if isinstance(raw, pa.Array | pa.ChunkedArray):
        if pa.types.is_string(raw.type):
            encoded = pa.chunked_array(raw).dictionary_encode().combine_chunks()
            cells = encoded.dictionary.to_numpy(zero_copy_only=False)
            return encoded.indices.fill_null(-1).to_numpy(), [*cells.tolist(), None]
        return distinct(raw.to_pylist())
    if _kind(raw) in "OUST" and not isinstance(raw.dtype, pd.CategoricalDtype):
        raw = np.asarray(raw, dtype=object)
        # pandas would take True for 1, and end a string at its first NUL.
        try:
            return distinct(pa.array(raw, pa.string(), from_pandas=True))
        except (pa.ArrowException, UnicodeError, TypeError):
            return np.arange(len(raw)), raw.tolist()
    codes, values = pd.factorize(raw)
    return codes, [*values, None]


def each_number(cells: list[Any], decimal_mark: str) -> Floats:
    """Read each cell as a number, however large."""
    if len(cells) <= _FEW:
        return np.array([number(cell, decimal_mark) for cell in cells], dtype=np.float64)
    # Arrow reads bare numbers as `number` does, twenty times as fast.
    texts = pa.array([c if type(c) is str and c.isascii() else "" for c in cells], pa.string())
    bare = pc.match_substring_regex(texts, rf"^-?[0-9]+(\{decimal_mark}[0-9]+)?$")
    pointed = pc.replace_substring(texts.filter(bare), decimal_mark, ".")
    bare = bare.to_numpy(zero_copy_only=False)
    numbers = np.empty(len(cells))
    numbers[bare] = pointed.cast(pa.float64())
    numbers[~bare] = [number(cells[at], decimal_mark) for at in np.flatnonzero(~bare).tolist()]
    return numbers


def each_time(cells: list[Any], date_format: str | None) -> Times:
    moments = np.array([moment(cell, date_format) for cell in cells], dtype=np.int64)
    return moments.view("datetime64[us]")


def _kind(raw: Raw) -> str:
    kind: str = getattr(getattr(raw, "dtype", None), "kind", "O")
    return kind
