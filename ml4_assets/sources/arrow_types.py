"""Columns that come with types, from Parquet, a database or a frame, as blocks."""

from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np
import pyarrow as pa

from ml4_assets.columns.cells import text_of
from ml4_assets.columns.names import column_names
from ml4_assets.sources.blocks import Block, Dialect

BATCH_ROWS = 65_536


def typed_blocks(
    dialect: Dialect, schema: pa.Schema, batches: Iterable[pa.RecordBatch]
) -> Iterator[Block]:
    batches, row = iter(batches), 1
    # A table with no rows still gives one block, for its column names.
    first = next(batches, pa.RecordBatch.from_pylist([], schema))
    given = first.schema.names
    # pandas writes an index that has no name under this one.
    kept = [at for at, name in enumerate(given) if not name.startswith("__index_level_")]
    dialect.check_width(len(kept))
    names = column_names([given[at] for at in kept])
    for batch in chain([first], batches):
        arrays = [_plain(batch.column(at)) for at in kept]
        yield Block.of(dialect, names, arrays, np.arange(row, row + len(batch)))
        row += len(batch)


def _plain(array: pa.Array) -> pa.Array:
    """Bring any Arrow type down to integers, floats, booleans, times in UTC or text."""
    kind, types = array.type, pa.types
    if types.is_dictionary(kind):
        return _plain(array.dictionary_decode())
    if types.is_boolean(kind) or types.is_uint64(kind):
        return array
    if types.is_integer(kind):
        return array.cast(pa.int64())
    if types.is_floating(kind):
        return array.cast(pa.float64())
    if types.is_timestamp(kind) or types.is_date(kind):
        return array.cast(pa.timestamp("us"), safe=False)
    if types.is_decimal(kind) and kind.scale > 0:
        return array.cast(pa.string()).cast(pa.float64())
    if kind in (pa.string(), pa.large_string(), pa.string_view(), pa.null()):
        return array.cast(pa.string())
    return pa.array(map(text_of, array.to_pylist(maps_as_pydicts="lossy")), pa.string())
