"""Columns that come with types, from Parquet, a database or a frame, as blocks."""

from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ml4_assets.columns.cells import text_of
from ml4_assets.columns.names import column_names
from ml4_assets.sources.arrow_casts import fits_float
from ml4_assets.sources.blocks import Block, Dialect

BATCH_ROWS = 65_536
# Converting these is what makes them known to Arrow, which else reads a period as a bare count.
_PANDAS_TYPES = [
    type(pa.array(empty).type)
    for empty in (pd.array([], "period[D]"), pd.array([], "interval[int64]"))
]


def typed_blocks(
    dialect: Dialect, schema: pa.Schema, batches: Iterable[pa.RecordBatch]
) -> Iterator[Block]:
    batches, row = iter(batches), 1
    # A table with no rows still gives one block, for its column names.
    first = next(batches, pa.record_batch([pa.nulls(0, f.type) for f in schema], schema.names))
    given = first.schema.names
    # pandas writes an index that has no name under this one.
    kept = [at for at, name in enumerate(given) if not name.startswith("__index_level_")]
    dialect.check_width(len(kept))
    names = column_names([given[at] for at in kept])
    for batch in chain([first], batches):
        arrays = [_plain(batch.column(at)) for at in kept]
        for name, at, array in zip(names, kept, arrays, strict=True):
            if pa.types.is_timestamp(array.type) and array.null_count > batch[at].null_count:
                note = f"dates outside the years 1 to 9999 in column {name!r} of {dialect.name!r}"
                dialect.left_out += [] if note in dialect.left_out else [note]
        yield Block.of(dialect, names, arrays, np.arange(row, row + len(batch)))
        row += len(batch)


def numbers_of(digits: pa.Array) -> pa.Array:
    """Read decimals from their text. Whole ones that a float would round stay exact."""
    digits = pc.replace_substring_regex(digits, r"\.0+$", "")
    floats = digits.cast(pa.float64())
    if pc.any(pc.match_substring_regex(digits, r"[^-\d]")).as_py():
        return floats
    return digits.cast(pa.int64()) if (pc.max(pc.abs(floats)).as_py() or 0) < 2.0**63 else digits


def _plain(array: pa.Array) -> pa.Array:
    """Bring any Arrow type down to integers, floats, booleans, times, durations or text.

    Text that has an order stays a dictionary.
    """
    kind, types = array.type, pa.types
    if types.is_dictionary(kind):
        levels = _plain(array.dictionary)
        if kind.ordered and types.is_string(levels.type):
            return pa.DictionaryArray.from_arrays(array.indices.cast("int32"), levels, ordered=True)
        return levels.take(array.indices)
    if type(kind) in _PANDAS_TYPES:
        cells = kind.to_pandas_dtype().__from_arrow__(array)
        periods = isinstance(cells, pd.arrays.PeriodArray)
        return _plain(pa.array(cells.to_timestamp() if periods else list(map(text_of, cells))))
    if types.is_boolean(kind) or types.is_uint64(kind):
        return array
    if types.is_integer(kind):
        return array.cast(pa.int64())
    if types.is_floating(kind):
        return array.cast(pa.float64())
    if types.is_timestamp(kind) or types.is_date(kind):
        zone = kind.tz if types.is_timestamp(kind) else None
        return _within_calendar(array).cast(pa.timestamp("us", zone), safe=False)
    if types.is_duration(kind):
        return array.cast(pa.duration("us"), safe=False)
    if types.is_interval(kind):
        return _plain(_durations(array))
    if types.is_decimal(kind):
        digits = array.cast(pa.string())
        floats = digits.cast(pa.float64())
        return floats if kind.scale > 0 and fits_float(floats) else numbers_of(digits)
    if kind in (pa.string(), pa.large_string(), pa.string_view(), pa.null()):
        return array.cast(pa.string())
    return pa.array(map(text_of, array.to_pylist(maps_as_pydicts="lossy")), pa.string())


def _within_calendar(times: pa.Array) -> pa.Array:
    """Make missing the extreme counts by which databases mean `infinity`."""
    unit = {pa.date32(): "D", pa.date64(): "ms"}.get(times.type) or times.type.unit
    counts = times.view(pa.int32() if unit == "D" else pa.int64())
    low, high = 2 - 2**63, 2**63 - 1
    if unit != "ns":
        low, high = np.array(["0001", "10000"], f"datetime64[{unit}]").view(np.int64).tolist()
    outside = pc.or_(pc.less(counts, low), pc.greater_equal(counts, high))
    return pc.if_else(outside, None, times) if pc.any(outside).as_py() else times


def _durations(intervals: pa.Array) -> pa.Array:
    """Count a month as 30 days and a year as 365.25, as SQL's `epoch` does."""
    layout = np.dtype([("months", "<i4"), ("days", "<i4"), ("nanoseconds", "<i8")])
    parts = np.frombuffer(
        intervals.buffers()[1] or b"", layout, len(intervals), 16 * intervals.offset
    )
    years = np.trunc(parts["months"] / 12)
    days = parts["days"] + 30 * (parts["months"] - 12 * years) + 365.25 * years
    missing = intervals.is_null().to_numpy(zero_copy_only=False) | (np.abs(days) > 1e8)
    micros = (86_400 * days).astype(np.int64) * 1_000_000 + parts["nanoseconds"] // 1000
    return pa.array(micros, pa.duration("us"), mask=missing)
