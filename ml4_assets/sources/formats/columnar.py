"""Parquet and DuckDB files, whose columns come with types."""

from collections.abc import Collection, Iterable, Iterator
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from ml4_assets.columns.cells import text_of
from ml4_assets.columns.names import column_names
from ml4_assets.config.source import SourceConfig
from ml4_assets.errors import InputError, quoted
from ml4_assets.sources.blocks import Block, Dialect

_BATCH_ROWS = 65_536


def read_parquet(
    dialect: Dialect, source: SourceConfig, declared: Collection[str]
) -> Iterator[Block]:
    import pyarrow.parquet

    with dialect.path.open("rb") as stream:
        file = pyarrow.parquet.ParquetFile(stream, pre_buffer=False, buffer_size=1 << 16)
        yield from _blocks(dialect, file.schema_arrow, file.iter_batches(_BATCH_ROWS))


def read_duckdb(
    dialect: Dialect, source: SourceConfig, declared: Collection[str]
) -> Iterator[Block]:
    import duckdb

    offline = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    try:
        with duckdb.connect(dialect.path, read_only=True, config=dict(offline)) as database:
            database.execute("SET enable_external_access = false")
            statements = database.extract_statements(source.query or _select(database, source))
            if [statement.type for statement in statements] != [duckdb.StatementType.SELECT]:
                raise InputError("source.query must be one SELECT statement. Correct it.")
            batches = database.sql(statements[0]).to_arrow_reader(_BATCH_ROWS)
            yield from _blocks(dialect, batches.schema, batches)
    except duckdb.Error as error:
        raise InputError(
            f"DuckDB cannot read {dialect.path.name!r}: {error}\nCheck source.query, and close "
            "any program that has the file open for writing."
        ) from error


def _select(database: Any, source: SourceConfig) -> str:
    """Write the query for ``source.table``, or for the file's only table."""
    listed = database.execute("SELECT table_schema, table_name FROM information_schema.tables")
    tables = {".".join(parts).removeprefix("main."): parts for parts in listed.fetchall()}
    wanted = [name for name in tables if (source.table or name).removeprefix("main.") == name]
    if len(wanted) != 1:
        raise InputError(
            f"The DuckDB file holds {quoted(sorted(tables)) or 'no table'}. "
            "Set source.table to the one to read, or write source.query."
        )
    return "FROM " + ".".join('"' + part.replace('"', '""') + '"' for part in tables[wanted[0]])


def _blocks(dialect: Dialect, schema: pa.Schema, batches: Iterable[Any]) -> Iterator[Block]:
    # pandas writes an index that has no name under this one.
    kept = [at for at, name in enumerate(schema.names) if not name.startswith("__index_level_")]
    dialect.check_width(len(kept))
    names, row = column_names([schema.names[at] for at in kept]), 1
    batches = iter(batches)
    # A file with no rows still gives one block, for its column names.
    for batch in chain([next(batches, pa.RecordBatch.from_pylist([], schema))], batches):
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
    if types.is_large_string(kind) or types.is_string(kind) or types.is_null(kind):
        return array.cast(pa.string())
    return pa.array(map(text_of, array.to_pylist(maps_as_pydicts="lossy")), pa.string())
