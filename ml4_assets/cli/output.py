"""Tables out: scores a batch at a time, so that size is no concern, and figures for a terminal."""

import json
import re
from collections.abc import Iterable, Mapping
from itertools import chain
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ml4_assets.errors import InputError
from ml4_assets.sources.blocks import text_bytes
from ml4_assets.sources.databases.database import Database
from ml4_assets.sources.databases.writing import write_rows
from ml4_assets.spreadsheet import inert
from ml4_assets.store.disk import replacing

_NEEDS_QUOTES = re.compile(r'[",\r\n]').search


def write_table(batches: Iterable[pd.DataFrame], path: Path) -> int:
    """Write CSV or Parquet, all of it or nothing, and return the number of rows."""
    writers = {".csv": write_csv, ".parquet": _write_parquet, ".pq": _write_parquet}
    if path.suffix.lower() not in writers:
        raise InputError(f"Cannot tell what to write to {path}. End its name in .csv or .parquet.")
    with replacing(path) as aside, aside.open("wb") as file:
        return writers[path.suffix.lower()](batches, file)


def write_into(
    batches: Iterable[pd.DataFrame], database: Database, table: str, append: bool
) -> int:
    """Write to a table in one transaction, which begins only once every row is scored."""
    with TemporaryFile() as file:
        n_rows = _write_parquet(batches, file)
        held = pq.ParquetFile(file)
        rows = pa.RecordBatchReader.from_batches(held.schema_arrow, held.iter_batches())
        write_rows(database.address, table, rows, database.key_types(), append)
    return n_rows


def write_csv(batches: Iterable[pd.DataFrame], file: BinaryIO) -> int:
    """Write as pandas does, only faster. Arrow's own writer would quote all text."""
    n_rows = 0
    for number, batch in enumerate(batches):
        if number == 0:
            file.write(
                ",".join(_quoted(inert(str(name))) for name in batch.columns).encode() + b"\n"
            )
        # An empty line would be passed over.
        blank = "" if batch.shape[1] > 1 else '""'
        cells = [_cells(column).fill_null(blank) for _, column in batch.items()]
        lines = pc.binary_join_element_wise(pc.binary_join_element_wise(*cells, ","), "", "\n")
        file.write(text_bytes(lines).data)
        n_rows += len(batch)
    return n_rows


def _cells(column: pd.Series) -> pa.Array:
    kind = column.dtype.kind
    if kind in "iuf":
        text = pa.array(column, from_pandas=True).cast(pa.string())
        has_wholes = kind == "f" and (column == column.round()).any()
        return pc.replace_substring_regex(text, r"^-?\d+$", r"\0.0") if has_wholes else text
    text = pa.array(column.astype(str), pa.string(), mask=column.isna().to_numpy())
    levels = text.dictionary_encode()
    words = levels.dictionary.to_pylist()
    safe = map(_quoted, map(inert, words) if kind == "O" else words)
    return pa.array(safe, pa.string()).take(levels.indices)


def _quoted(cell: str) -> str:
    return '"' + cell.replace('"', '""') + '"' if _NEEDS_QUOTES(cell) else cell


def _write_parquet(batches: Iterable[pd.DataFrame], file: BinaryIO) -> int:
    tables = (pa.Table.from_pandas(batch, preserve_index=False) for batch in batches)
    first, n_rows = next(tables), 0
    schema = pa.schema([(field.name, _lasting(field.type)) for field in first.schema])
    with pq.ParquetWriter(file, schema) as writer:
        for table in chain([first], tables):
            try:
                writer.write_table(table.cast(schema))
            except (pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
                raise InputError(
                    f"A kept column changes type ({error}). Write CSV instead."
                ) from error
            n_rows += len(table)
    return n_rows


def _lasting(kind: pa.DataType) -> pa.DataType:
    """Widen a type that fits only the first batch."""
    if pa.types.is_dictionary(kind):
        return _lasting(kind.value_type)
    return pa.string() if pa.types.is_null(kind) else kind


def as_text(table: pd.DataFrame) -> str:
    return str(table.map(_cell).to_string(index=False))


def records(tables: Mapping[str, pd.DataFrame]) -> dict[str, Any]:
    """Return each table's rows as plain data, with null for what is missing."""
    texts = {name: t.to_json(orient="records", date_format="iso") for name, t in tables.items()}
    return {name: json.loads(text) for name, text in texts.items()}


def _cell(value: Any) -> str:
    if not isinstance(value, float):
        return "".join(c if c.isprintable() else " " for c in str(value))
    return "" if np.isnan(value) else f"{value:,.0f}" if abs(value) >= 1e4 else f"{value:.4g}"
