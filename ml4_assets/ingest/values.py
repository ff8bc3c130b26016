"""Raw cells to typed columns. Each function reads one cell as it would that cell in a batch."""

import re
from typing import Any

import numpy as np
import pandas as pd

from ml4_assets.ingest.columns import Floats, Ints, Levels, Times, finite

Raw = Any
"""Cells as users hold them: a NumPy or pandas array, or a column that is already typed."""

_MISSING = frozenset({"", "none", "null", "nan"})
_WHOLE = re.compile(r"(-?\d+)\.0+")


def to_levels(raw: Raw) -> Levels:
    """Read cells as trimmed strings, so that ``1``, ``1.0`` and ``" 1"`` are one level."""
    if isinstance(raw, Levels):
        return raw
    codes, distinct = pd.factorize(raw)
    return Levels(codes, np.asarray(distinct, dtype=object)).map(_spell)


def _spell(cell: object) -> str | None:
    if isinstance(cell, float | np.floating) and float(cell).is_integer():
        return str(int(cell))
    text = str(cell).strip()
    if whole := _WHOLE.fullmatch(text):
        return whole[1]
    return None if text.lower() in _MISSING else text


def to_numbers(raw: Raw, decimal_mark: str = ".") -> Floats:
    """Read cells as numbers. What is no finite number is missing."""
    if pd.api.types.is_numeric_dtype(raw):
        return finite(pd.array(raw).to_numpy(dtype=np.float64, na_value=np.nan))
    cells = to_levels(raw)
    spelled = [value.replace(decimal_mark, ".") for value in cells.values]
    return finite(cells.numbers(pd.to_numeric(spelled, errors="coerce")))


def to_times(raw: Raw, date_format: str | None = None) -> Times:
    """Read cells as times. What is no time in ``date_format`` or ISO 8601 is missing."""
    if pd.api.types.is_datetime64_any_dtype(raw):
        return _in_utc(pd.DatetimeIndex(raw))
    cells = to_levels(raw)
    times = np.full(len(cells.values) + 1, "NaT", dtype="datetime64[us]")
    for spelling in filter(None, (date_format, "ISO8601")):
        unread = np.flatnonzero(np.isnat(times[:-1]))
        parsed = pd.to_datetime(cells.values[unread], format=spelling, errors="coerce", utc=True)
        times[unread] = _in_utc(parsed)
    return times[cells.codes]


def _in_utc(index: pd.DatetimeIndex) -> Times:
    return np.asarray((index.tz_convert(None) if index.tz else index).as_unit("us"))


def unreadable(raw: Raw, typed: Floats | Times) -> Ints:
    """Return the rows whose cell is no spelling of missing, and yet gave no value."""
    lost = np.flatnonzero(np.isnan(typed))
    cells = to_levels(raw[lost])
    blank = cells.numbers([value.upper() in ("NA", "N/A", "?", "-") for value in cells.values], 1)
    return lost[blank == 0]
