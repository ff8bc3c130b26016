"""Polars and Arrow frames in and out. Their columns cross as arrays, never cell by cell."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ml4_assets.columns.cells import text_of
from ml4_assets.errors import InputError

MASKED = {
    pa.bool_(): pd.BooleanDtype(),
    pa.int64(): pd.Int64Dtype(),
    pa.uint64(): pd.UInt64Dtype(),
}
_TEXT_ROWS = 1 << 16


def to_arrow(frame: Any, choose: Callable[[list[str]], Sequence[str]] = list) -> pa.Table:
    """Return the columns that ``choose`` picks by name. A lazy frame computes no others."""
    import narwhals.stable.v2 as nw

    if isinstance(frame, pa.Table | pa.RecordBatch | pa.RecordBatchReader):
        frame = pa.table(frame)
        if len({*frame.column_names}) < frame.num_columns:
            return frame  # for the caller to refuse in its own words
    found = nw.from_native(frame, pass_through=True)
    if not isinstance(found, nw.DataFrame | nw.LazyFrame):
        raise InputError(
            f"Expected a frame, not {type(frame).__name__}. Give a pandas or Polars frame, or an "
            "Arrow table."
        )
    found = found.select(choose(found.collect_schema().names()))
    return (found.collect() if isinstance(found, nw.LazyFrame) else found).to_arrow()


def to_pandas(table: pa.Table) -> pd.DataFrame:
    columns = dict(enumerate(map(_column, table.columns)))
    frame = pd.DataFrame(columns, pd.RangeIndex(len(table)), copy=False)
    return frame.set_axis(table.column_names, axis=1)


def from_pandas(result: pd.DataFrame | pd.Series, frame: Any) -> Any:
    """Return a Polars frame or series if ``frame`` is of Polars, else the same in Arrow."""
    import narwhals.stable.v2 as nw

    columns = [(result.name, result)] if isinstance(result, pd.Series) else result.items()
    table = pa.table({str(name): _array(column) for name, column in columns})
    library = getattr(nw.from_native(frame, pass_through=True), "implementation", None)
    backend: Any = "polars" if library is nw.Implementation.POLARS else "pyarrow"
    found = nw.from_arrow(table, backend=backend)
    return (found[:, 0] if isinstance(result, pd.Series) else found).to_native()


def array_of(cells: Collection[Any]) -> pa.Array:
    """Hold Python values in their own type if they share one, else as text."""
    # Arrow would give every JSON object the keys of all the others.
    if not isinstance(next((cell for cell in cells if cell is not None), None), dict):
        with suppress(pa.ArrowException, OverflowError, TypeError):
            return pa.array(cells, from_pandas=True)
    return pa.array(map(text_of, cells), pa.string())


def _column(cells: pa.ChunkedArray) -> Any:
    """Hold cells as a pandas user would, but for text, which stays in Arrow's memory."""
    kind, types = cells.type, pa.types
    if types.is_decimal(kind):
        whole = kind.scale == 0  # an identifier, perhaps, which a float would round
        return _column(cells.cast(pa.string()) if whole else cells.cast(pa.string()).cast("f8"))
    if types.is_time(kind):
        return _column(pc.replace_substring_regex(cells.cast(pa.string()), r"\.0+$", ""))
    if types.is_large_string(kind) or types.is_string_view(kind):
        # A chunk of ordinary strings holds 2 GB at most.
        starts = range(0, len(cells), _TEXT_ROWS)
        pieces = [c for at in starts for c in cells.slice(at, _TEXT_ROWS).cast(pa.string()).chunks]
        return _column(pa.chunked_array(pieces, pa.string()))
    if types.is_string(kind):
        return pd.arrays.ArrowExtensionArray(cells)
    if cells.null_count and types.is_integer(kind) and kind not in MASKED:
        cells = cells.cast(pa.int64())
    return cells.to_pandas(
        date_as_object=False, types_mapper=MASKED.get if cells.null_count else None
    )


def _array(column: pd.Series) -> pa.Array:
    """Write as text the labels that only pandas has a type for, such as intervals."""
    array = array_of(column)
    return array_of(column.astype(str)) if isinstance(array.type, pa.BaseExtensionType) else array
