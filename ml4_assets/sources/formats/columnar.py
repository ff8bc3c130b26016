"""Parquet and DuckDB files, whose columns come with types."""

from collections.abc import Iterator
from typing import Any

from ml4_assets.config.source import Location
from ml4_assets.errors import InputError, quoted
from ml4_assets.sources.arrow_types import BATCH_ROWS, typed_blocks
from ml4_assets.sources.blocks import Block, Dialect
from ml4_assets.sources.source import Wanted


def read_parquet(dialect: Dialect, source: Location, wanted: Wanted) -> Iterator[Block]:
    import pyarrow.parquet

    with dialect.path.open("rb") as stream:
        # In nanoseconds, Spark's 9999-12-31 would wrap round to 1816.
        file = pyarrow.parquet.ParquetFile(
            stream, pre_buffer=False, buffer_size=1 << 16, coerce_int96_timestamp_unit="us"
        )
        names = wanted.among(file.schema_arrow.names) if wanted.only else None
        yield from typed_blocks(
            dialect, file.schema_arrow, file.iter_batches(BATCH_ROWS, None, names)
        )


def read_duckdb(dialect: Dialect, source: Location, wanted: Wanted) -> Iterator[Block]:
    import duckdb

    offline = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    try:
        with duckdb.connect(dialect.path, read_only=True, config=dict(offline)) as database:
            database.execute("SET enable_external_access = false")
            statements = database.extract_statements(source.query or _select(database, source))
            if [statement.type for statement in statements] != [duckdb.StatementType.SELECT]:
                raise InputError("source.query must be one SELECT statement. Correct it.")
            batches = database.sql(statements[0]).to_arrow_reader(BATCH_ROWS)
            yield from typed_blocks(dialect, batches.schema, batches)
    except duckdb.Error as error:
        raise InputError(
            f"DuckDB cannot read {dialect.name!r}: {error}\nCheck source.query, and close "
            "any program that has the file open for writing."
        ) from error


def _select(database: Any, source: Location) -> str:
    """Write the query for ``source.table``, or for the file's only table."""
    listed = database.execute("SELECT table_schema, table_name FROM information_schema.tables")
    tables = {".".join(parts).removeprefix("main."): parts for parts in listed.fetchall()}
    named = [name for name in tables if (source.table or name).removeprefix("main.") == name]
    if len(named) != 1:
        raise InputError(
            f"The DuckDB file holds {quoted(sorted(tables)) or 'no table'}. "
            "Set source.table to the one to read, or write source.query."
        )
    return "FROM " + ".".join('"' + part.replace('"', '""') + '"' for part in tables[named[0]])
