"""Data frames as tables that DuckDB holds without loss, and back."""

import hashlib
import json
import warnings
from collections.abc import Iterable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ml4_assets.errors import InputError

PARTITION_COLUMN = "partition_key"
# Not 0, which is what the number 0 hashes to.
_MISSING = np.uint64(0x9E3779B97F4A7C15)


def content_hash(frame: pd.DataFrame) -> str:
    """Hash names, types and rows in order. The index and the order of columns do not count."""
    columns = []
    for name, column in frame.items():
        if column.dtype == object and pd.api.types.infer_dtype(column) != "string":
            column = column.map(_plain, na_action="ignore")
        cells = pd.util.hash_pandas_object(column, index=False).to_numpy()
        # NaN has many bit patterns, and the store keeps only that a cell is missing.
        cells = np.where(column.isna(), _MISSING, cells)
        columns.append([str(name), str(column.dtype), hashlib.sha256(cells.data).hexdigest()])
    return hashlib.sha256(json.dumps([len(frame), sorted(columns)]).encode()).hexdigest()


def to_table(frame: pd.DataFrame) -> tuple[pa.Table, bytes]:
    """Return the columns in types that DuckDB keeps exactly, and the layout that restores them."""
    try:
        table = pa.Table.from_pandas(
            frame.set_axis([str(at) for at in range(frame.shape[1])], axis=1), preserve_index=False
        )
    except (pa.ArrowException, OverflowError) as error:
        at = int(str(error.args[-1]).partition("column ")[2].partition(" ")[0] or 0)
        raise InputError(
            f"Column {frame.columns[at]!r} mixes kinds of value. Give it one type, such as text."
        ) from error
    original = {"names": frame.columns.tolist(), "dtypes": [_spelled(t) for t in frame.dtypes]}
    metadata = {**table.schema.metadata, b"ml4": json.dumps(original)}
    # A batch of no rows still carries each categorical's categories.
    empty = pa.record_batch(
        [column.combine_chunks().slice(0, 0) for column in table.columns],
        schema=table.schema.with_metadata(metadata),
    )
    layout = pa.BufferOutputStream()
    with pa.ipc.new_stream(layout, empty.schema) as writer:
        writer.write_batch(empty)
    columns = [column.cast(_storable(column.type)) for column in table.columns]
    return pa.table(columns, names=_sql_names(frame.columns)), layout.getvalue().to_pybytes()


def to_frame(table: pa.Table, layout: bytes) -> pd.DataFrame:
    """Undo ``to_table``. Columns of ``table`` beyond those of the layout are ignored."""
    empty = pa.ipc.open_stream(layout).read_next_batch()
    if not empty.num_columns:
        return pd.DataFrame(index=pd.RangeIndex(len(table)))
    original = json.loads(empty.schema.metadata[b"ml4"])
    columns = [_restored(*pair) for pair in zip(table.columns, empty.columns, strict=False)]
    frame = pa.table(columns, schema=empty.schema).to_pandas(integer_object_nulls=True)
    unlike = {
        at: dtype
        for at, dtype in zip(frame.columns, original["dtypes"], strict=True)
        if dtype != _spelled(frame[at].dtype)
    }
    return (frame.astype(unlike) if unlike else frame).set_axis(original["names"], axis=1)


def names_in(layout: bytes) -> list[str]:
    """Return the original names of a table's columns, in order."""
    names: list[str] = json.loads(pa.ipc.open_stream(layout).schema.metadata[b"ml4"])["names"]
    return names


def stack(frames: list[pd.DataFrame]) -> pd.DataFrame:
    """Concatenate frames, keeping a categorical as one though each has its own categories."""
    frames = [frame.copy(deep=False) for frame in frames]
    for name in frames[0].select_dtypes("category"):
        columns = [frame.get(name) for frame in frames]
        if all(isinstance(getattr(c, "dtype", None), pd.CategoricalDtype) for c in columns):
            levels = columns[0].cat.categories.append([c.cat.categories for c in columns]).unique()
            for frame in frames:
                frame[name] = frame[name].cat.set_categories(levels)
    # pandas is undecided on the type of a column that is empty in some frames. Either serves.
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        return pd.concat(frames, ignore_index=True)


def _plain(cell: object) -> str:
    return str(cell.tolist() if isinstance(cell, np.ndarray) else cell)


def _spelled(dtype: object) -> str:
    is_string = isinstance(dtype, pd.StringDtype) and dtype.name == "string"
    return f"string[{dtype.storage}]" if is_string else str(dtype)  # type: ignore[attr-defined]


def _storable(kind: pa.DataType) -> pa.DataType:
    if pa.types.is_dictionary(kind):
        return _storable(kind.value_type)
    if pa.types.is_timestamp(kind):  # with a zone, DuckDB would drop nanoseconds
        return pa.timestamp(kind.unit)
    if pa.types.is_duration(kind):
        return pa.int64()
    return {pa.null(): pa.string(), pa.float16(): pa.float32()}.get(kind, kind)


def _restored(column: pa.ChunkedArray, like: pa.Array) -> pa.Array | pa.ChunkedArray:
    if pa.types.is_dictionary(like.type):
        values = like.dictionary.cast(_storable(like.type))
        codes = pc.index_in(column.cast(values.type), values).combine_chunks()
        return pa.DictionaryArray.from_arrays(
            codes.cast(like.type.index_type), like.dictionary, ordered=like.type.ordered
        )
    return pa.nulls(len(column)) if pa.types.is_null(like.type) else column.cast(like.type)


def _sql_names(names: Iterable[object]) -> list[str]:
    """Tell apart the names that SQL, which ignores case, would confuse."""
    taken, unique = {PARTITION_COLUMN}, []
    for name in names:
        candidate = str(name).replace("\0", "") or "_"
        while candidate.lower() in taken:
            candidate += "_"
        taken.add(candidate.lower())
        unique.append(candidate)
    return unique
