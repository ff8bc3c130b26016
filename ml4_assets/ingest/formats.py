"""Each format as blocks of cells, under the column names that the config declares."""

import json
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from ml4_assets.config.source import SourceConfig
from ml4_assets.errors import InputError, quoted
from ml4_assets.ingest.blocks import BLOCK_CELLS, Block, Dialect
from ml4_assets.ingest.cells import text_of
from ml4_assets.ingest.delimited import encoding_of, lines_of, read_delimited
from ml4_assets.ingest.files import Format, format_of
from ml4_assets.ingest.layout import (
    HEAD_LINES,
    column_names,
    find_header,
    in_blocks,
    matches,
    only_rows,
    span,
)

_BATCH_ROWS = 65_536


def read_blocks(path: Path, source: SourceConfig, declared: Collection[str]) -> Iterator[Block]:
    """Yield a file's rows in order, as one block at least."""
    try:
        dialect = Dialect(path, format_of(path))
        yield from _READERS[dialect.format](dialect, source, declared)
    except UnicodeError as error:
        raise InputError(
            f"{path.name!r} is not in one text encoding throughout ({error}). Save it as UTF-8."
        ) from error
    except (OSError, pa.ArrowException) as error:
        if isinstance(error, MemoryError):
            raise
        raise _damaged(path, error) from error


def _damaged(path: Path, error: Exception) -> InputError:
    return InputError(
        f"{path.name!r} cannot be read: {str(error).strip().rstrip('.')}. Check that it is "
        "complete and open to you, or export it again as CSV, Parquet, JSON Lines or Excel."
    )


def _parquet(dialect: Dialect, source: SourceConfig, declared: Collection[str]) -> Iterator[Block]:
    import pyarrow.parquet

    with dialect.path.open("rb") as stream:
        file = pyarrow.parquet.ParquetFile(stream, pre_buffer=False, buffer_size=1 << 16)
        yield from _typed(dialect, file.schema_arrow, file.iter_batches(_BATCH_ROWS))


def _duckdb(dialect: Dialect, source: SourceConfig, declared: Collection[str]) -> Iterator[Block]:
    import duckdb

    offline = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    try:
        with duckdb.connect(dialect.path, read_only=True, config=dict(offline)) as database:
            database.execute("SET enable_external_access = false")
            statements = database.extract_statements(source.query or _select(database, source))
            if [statement.type for statement in statements] != [duckdb.StatementType.SELECT]:
                raise InputError("source.query must be one SELECT statement. Correct it.")
            batches = database.sql(statements[0]).to_arrow_reader(_BATCH_ROWS)
            yield from _typed(dialect, batches.schema, batches)
    except duckdb.Error as error:
        raise InputError(
            f"DuckDB cannot read {dialect.path.name!r}: {error}\nCheck source.query, and close "
            "any program that has the file open for writing."
        ) from error


def _select(database: Any, source: SourceConfig) -> str:
    listed = database.execute("SELECT table_schema, table_name FROM information_schema.tables")
    tables = {".".join(parts).removeprefix("main."): parts for parts in listed.fetchall()}
    wanted = [name for name in tables if (source.table or name).removeprefix("main.") == name]
    if len(wanted) != 1:
        raise InputError(
            f"The DuckDB file holds {quoted(sorted(tables)) or 'no table'}. "
            "Set source.table to the one to read, or write source.query."
        )
    return "FROM " + ".".join('"' + part.replace('"', '""') + '"' for part in tables[wanted[0]])


def _typed(dialect: Dialect, schema: pa.Schema, batches: Iterable[Any]) -> Iterator[Block]:
    # pandas writes an index that has no name under this one.
    kept = [at for at, name in enumerate(schema.names) if not name.startswith("__index_level_")]
    dialect.check_width(len(kept))
    names, row = column_names([schema.names[at] for at in kept]), 1
    for batch in chain(batches, [None]):
        if batch is None and row > 1:
            return
        batch = pa.RecordBatch.from_pylist([], schema) if batch is None else batch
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


def _workbook(dialect: Dialect, source: SourceConfig, declared: Collection[str]) -> Iterator[Block]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    try:
        with dialect.path.open("rb") as stream:
            book = CalamineWorkbook.from_filelike(stream)
        if source.sheet and source.sheet not in book.sheet_names:
            raise InputError(
                f"{dialect.path.name!r} has no sheet {source.sheet!r}. "
                f"Set source.sheet to one of {quoted(book.sheet_names)}."
            )
        shown = (SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible)
        visible = [
            sheet.name for sheet in book.sheets_metadata if (sheet.typ, sheet.visible) == shown
        ]
        sheets = {
            n: book.get_sheet_by_name(n, load_merged_cells=False)
            for n in ([source.sheet] if source.sheet else visible)
        }
    except CalamineError as error:
        raise _damaged(dialect.path, error) from error

    def rows(name: str, most: int | None = None) -> Iterator[list[str]]:
        margin = (sheets[name].start or (0, 0))[1]
        for cells in sheets[name].to_python(skip_empty_area=False, nrows=most):
            yield [text_of(cell) or "" for cell in cells[margin:]]

    most = HEAD_LINES + (source.data_line or source.header_line or 0)
    heads = {name: list(rows(name, most)) for name in sheets}
    dialect.sheet = _data_sheet(heads, dialect, declared)
    header = find_header(list(enumerate(heads[dialect.sheet], 1)), dialect, source, declared)
    records = islice(enumerate(rows(dialect.sheet), 1), header.data_line - 1, None)
    yield from only_rows(in_blocks(records, header.names, dialect))


def _data_sheet(
    heads: Mapping[str, list[list[str]]], dialect: Dialect, declared: Collection[str]
) -> str:
    def merit(name: str) -> tuple[int, bool]:
        named = max((matches(cells, declared) for cells in heads[name]), default=0)
        return named, sum(span(cells) > 1 for cells in heads[name]) > 1

    def top(name: str) -> list[str]:
        return max(heads[name], key=lambda cells: sum(map(bool, cells)), default=[])

    if not heads:
        raise InputError(f"{dialect.path.name!r} shows no sheet. Set source.sheet.")
    chosen = max(heads, key=merit)
    alike = [name for name in heads if top(name) == top(chosen)]
    if len(alike) > 1 and any(top(chosen)):
        raise InputError(
            f"The sheets {quoted(alike)} of {dialect.path.name!r} have the same columns. "
            "Set source.sheet to one of them, or save each as a file in one folder."
        )
    return chosen


def _json(dialect: Dialect, source: SourceConfig, declared: Collection[str]) -> Iterator[Block]:
    dialect.encoding = encoding_of(dialect, source.encoding)
    objects, keys = _objects(dialect), dict[str, None]()
    while True:
        chunk = []
        for line, row in objects:
            if not row.keys() <= keys.keys():
                keys |= dict.fromkeys(row)
                dialect.check_width(len(keys))
            chunk.append((line, row))
            if len(chunk) * len(keys) >= BLOCK_CELLS:
                break
        if not (chunk and keys):
            break
        arrays = [pa.array([text_of(row.get(k)) for _, row in chunk], pa.string()) for k in keys]
        lines = np.array([line for line, _ in chunk])
        yield Block.of(dialect, column_names(list(keys)), arrays, lines)
    if not keys:
        raise InputError(f"{dialect.path.name!r} is empty. Export it again, or remove it.")


def _objects(dialect: Dialect) -> Iterator[tuple[int, dict[str, Any]]]:
    """Yield the objects of a file that has one on each line, or one array of them."""
    lines = lines_of(dialect)
    for line, text in enumerate(lines, start=1):
        if not text.strip():
            continue
        array = text.lstrip().startswith("[")
        try:
            parsed = json.loads(text + "".join(lines) if array else text)
        except (ValueError, RecursionError) as error:
            raise InputError(
                f"There is no valid JSON in {dialect.place(line)}: {error}. "
                "Write one object on each line, or one array of objects."
            ) from error
        for row in parsed if array else [parsed]:
            if not isinstance(row, dict):
                raise InputError(
                    f"There is a value that is no JSON object in {dialect.place(line)}. "
                    'Write each row as {"column": value, ...}.'
                )
            yield line, row


_READERS = {
    Format.DELIMITED: read_delimited,
    Format.JSON: _json,
    Format.PARQUET: _parquet,
    Format.WORKBOOK: _workbook,
    Format.DUCKDB: _duckdb,
}
