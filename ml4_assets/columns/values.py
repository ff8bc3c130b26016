"""Arrays of raw cells to typed columns. A cell reads the same alone as in a batch.

Each distinct cell is parsed once, however many rows hold it.
"""

import re
from importlib.util import find_spec
from typing import Any

import numpy as np
import pandas as pd

from ml4_assets.columns.arrays import Floats, Ints, Level, Levels, Times, finite, finite_cell
from ml4_assets.columns.cells import are_levels, is_placeholder, level, moment, number, utc_offset
from ml4_assets.columns.durations import CLOCK_FORMATS
from ml4_assets.columns.zones import ZonedTimes, in_zone, minutes_between

HAS_ARROW = find_spec("pyarrow") is not None
"""An exported model does without it, being half as large again with it."""
if HAS_ARROW:
    import pyarrow as pa
    import pyarrow.compute as pc

Raw = Any
"""Cells as users hold them: a NumPy, pandas or Arrow array, or a column that is already typed."""

FEW_CELLS = 64
"""Up to here, a plain loop over the cells is quicker than setting up a call to a library."""

_ROWS = np.arange(FEW_CELLS)
_ROWS.flags.writeable = False
_PROBED_ROWS = 4096
_ZONE = r"(Z|[-+]\d\d(:?\d\d)?)$"


def to_levels(raw: Raw) -> Levels:
    """Read cells as trimmed strings, so that ``1``, ``1.0`` and ``" 1"`` are one level."""
    if isinstance(raw, Levels):
        return raw
    if _is_one_cell(raw):
        return Level(level(raw[0]))
    if _kind(raw) in "iu" and len(raw) > FEW_CELLS and not isinstance(raw.dtype, pd.ArrowDtype):
        # Whole numbers have one spelling each, and keys come by the million.
        codes, numbers = pd.Series(raw, copy=False).factorize()
        return Levels(codes.astype(np.int32), np.array([*map(str, numbers.tolist())], dtype=object))
    codes, cells = distinct(raw)
    texts = cells[:-1] if len(cells) > FEW_CELLS and cells[-1] is None else []
    if are_levels(texts) and len(set(texts)) == len(texts):
        table = np.append(np.arange(len(texts)), -1).astype(np.int32)
        return Levels(table.take(codes), np.array(texts, dtype=object))
    levels = Levels.of(map(level, cells))
    return Levels(levels.codes.take(codes), levels.values)


def to_numbers(raw: Raw, decimal_mark: str = ".") -> Floats:
    """Read cells as numbers. What is no finite number is missing."""
    if _is_one_cell(raw):
        return finite_cell(number(raw[0], decimal_mark))
    if _kind(raw) in "biuf":
        return finite(raw if isinstance(raw, np.ndarray) else raw.to_numpy(float, na_value=np.nan))
    if _kind(raw) == "m" and not isinstance(raw.dtype, pd.ArrowDtype):
        return np.asarray(np.asarray(raw) / np.timedelta64(1, "s"))
    codes, cells = distinct(raw)
    return finite(each_number(cells, decimal_mark))[codes]


def to_times(raw: Raw, date_format: str | None = None, zone: str | None = None) -> Times:
    """Read cells as times. What is no time in ``date_format`` or ISO 8601 is missing."""
    if zone and not isinstance(raw, ZonedTimes):
        return in_zone(to_times(raw, date_format), utc_offsets(raw, date_format), zone)
    if isinstance(raw, np.ndarray) and raw.dtype.kind == "M":
        return raw.astype("datetime64[us]", copy=False)
    if _kind(raw) == "M" and not isinstance(raw.dtype, pd.ArrowDtype):
        return to_times(pd.DatetimeIndex(raw).values)
    codes, cells = distinct(raw)
    return each_time(cells, date_format)[codes]


def utc_offsets(raw: Raw, date_format: str | None = None) -> Floats:
    """Return the minutes by which each cell's clock is ahead of UTC, or NaN if it does not say."""
    if isinstance(getattr(raw, "dtype", None), pd.DatetimeTZDtype):
        times = pd.DatetimeIndex(raw)
        return minutes_between(times.tz_localize(None).values, times.values)
    if _kind(raw) == "M" and not isinstance(raw.dtype, pd.ArrowDtype):
        return np.full(len(raw), np.nan)
    codes, cells = distinct(raw)
    return each_offset(cells, date_format)[codes]


def unreadable(raw: Raw, typed: Floats | Times) -> Ints:
    """Return the rows whose cell is no spelling of missing, and yet gave no value."""
    lost = np.isnan(typed).nonzero()[0]
    if not len(lost):
        return lost
    codes, cells = distinct(raw.take(lost) if hasattr(raw, "take") else raw[lost])
    excused = [is_placeholder(cell) or _overflows(cell) for cell in cells]
    return lost.compress(~np.array(excused)[codes])


def _overflows(cell: object) -> bool:
    """Tell whether a cell is a number, but too large for float32."""
    value = np.array([number(cell), number(cell, ",")])
    return bool(np.any(np.isnan(finite(value)) & ~np.isnan(value)))


def each_number(cells: list[Any], decimal_mark: str) -> Floats:
    """Read each cell as a number, however large."""
    if len(cells) <= FEW_CELLS or decimal_mark in CLOCK_FORMATS or not HAS_ARROW:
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
    """Read each cell as a time."""
    if iso := _iso(cells, date_format):
        return iso[0]
    moments = np.array([moment(cell, date_format) for cell in cells], dtype=np.int64)
    return moments.view("datetime64[us]")


def each_offset(cells: list[Any], date_format: str | None) -> Floats:
    if iso := _iso(cells, date_format):
        return iso[1]
    return np.array([utc_offset(cell, date_format) for cell in cells], dtype=np.float64)


def iso_offsets(text: Raw, instants: Times) -> Floats:
    """Return the offsets of ISO 8601 times that all have one, and that are these in UTC."""
    first = text[0].as_py()
    if (zone := re.search(_ZONE, first)) and pc.all(pc.ends_with(text, zone[0])).as_py():
        return np.full(len(text), utc_offset(first))
    clock = pc.replace_substring_regex(text, _ZONE, "").cast(pa.timestamp("us"))
    return minutes_between(clock.to_numpy(zero_copy_only=False), instants)


def _iso(cells: list[Any], date_format: str | None) -> tuple[Times, Floats] | None:
    """Have Arrow read times and offsets, which is far quicker, if all cells are in ISO 8601."""
    if len(cells) <= FEW_CELLS or date_format not in (None, "%Y-%m-%d") or not HAS_ARROW:
        return None
    zoned = not np.isnan(utc_offset(cells[0]))
    try:
        text, kind = pa.array(cells, pa.string()), pa.timestamp("us", "UTC" if zoned else None)
        text[:FEW_CELLS].cast(kind)  # a long cast is slow to fail
        times = text.cast(kind).to_numpy(zero_copy_only=False, writable=True)
    except (pa.ArrowException, UnicodeError, TypeError):
        return None
    return times, iso_offsets(text, times) if zoned else np.full(len(cells), np.nan)


def _is_one_cell(raw: Raw) -> bool:
    """Tell a record's cell, which is not worth setting arrays up for."""
    return type(raw) is np.ndarray and len(raw) == 1 and raw.dtype.kind == "O"


def _kind(raw: Raw) -> str:
    kind: str = getattr(getattr(raw, "dtype", None), "kind", "O")
    return kind


def distinct(raw: Raw) -> tuple[Ints, list[Any]]:
    """Return ``codes`` and ``cells``, such that row i holds ``cells[codes[i]]``.

    A code of -1 points at a final ``None``. Cells may repeat where merging them would not pay
    (a short array) or not be safe (objects of mixed types).
    """
    if isinstance(raw, np.ndarray) and len(raw) <= FEW_CELLS:
        return _ROWS[: len(raw)], raw.tolist() if raw.dtype.kind == "O" else list(raw)
    if isinstance(raw, Levels):
        return raw.codes, [*raw.values, None]
    if isinstance(raw, pd.Series | pd.Index):
        return distinct(raw.array)
    if type(raw) is pd.arrays.NumpyExtensionArray:
        return distinct(np.asarray(raw))
    if isinstance(raw, list | tuple):
        return distinct(np.fromiter(raw, dtype=object, count=len(raw)))
    if HAS_ARROW and isinstance(raw, pa.Array | pa.ChunkedArray):
        return _of_text(raw) if pa.types.is_string(raw.type) else distinct(raw.to_pylist())
    if isinstance(raw.dtype, pd.ArrowDtype):
        return distinct(pa.array(raw))
    if raw.dtype.kind in "OUST" and not isinstance(raw.dtype, pd.CategoricalDtype):
        return _of_objects(np.ascontiguousarray(raw, dtype=object))
    codes, values = pd.factorize(raw)
    # Python's numbers are quicker to parse than NumPy's, but `tolist` would garble NumPy's times.
    return codes, [*(values.tolist() if raw.dtype.kind in "biuf" else values), None]


def _of_text(text: Raw) -> tuple[Ints, list[Any]]:
    encoded = pa.chunked_array(text).dictionary_encode().combine_chunks()
    cells = encoded.dictionary.to_numpy(zero_copy_only=False).tolist()
    return encoded.indices.fill_null(-1).to_numpy(), [*cells, None]


def _of_objects(objects: Raw) -> tuple[Ints, list[Any]]:
    rows, unshared = _unshared(objects)
    if pd.api.types.infer_dtype(unshared) != "string":  # pandas would take True for 1
        return rows, unshared.tolist()
    # Given only strings, pandas would end each at its first NUL.
    codes, texts = pd.factorize(np.append(unshared, np.array([None])))
    return codes.take(rows), [*texts.tolist(), None]


def _unshared(objects: Raw) -> tuple[Ints, Raw]:
    """Return each row's position among the array's objects, each listed once, and that list.

    The readers of pandas and Arrow give equal cells one string object, and hashing its address
    is four times as quick as pandas' look-up of its text.
    """
    addresses = np.frombuffer(objects, dtype=np.intp)
    if len(pd.unique(addresses[:_PROBED_ROWS])) > 0.95 * _PROBED_ROWS:
        return np.arange(len(objects)), objects
    rows, addresses = pd.factorize(addresses)
    unshared = np.empty(len(addresses), dtype=np.intp)
    unshared[rows] = np.arange(len(rows))
    return rows, objects[unshared]
