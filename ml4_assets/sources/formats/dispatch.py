"""Read a file with the reader of its format."""

from collections.abc import Collection, Iterator
from pathlib import Path

import pyarrow as pa

from ml4_assets.config.source import SourceConfig
from ml4_assets.errors import InputError
from ml4_assets.sources.blocks import Block, Dialect
from ml4_assets.sources.files import Format, damaged, format_of
from ml4_assets.sources.formats.columnar import read_duckdb, read_parquet
from ml4_assets.sources.formats.delimited import read_delimited
from ml4_assets.sources.formats.json_rows import read_json
from ml4_assets.sources.formats.workbook import read_workbook

_READERS = {
    Format.DELIMITED: read_delimited,
    Format.JSON: read_json,
    Format.PARQUET: read_parquet,
    Format.WORKBOOK: read_workbook,
    Format.DUCKDB: read_duckdb,
}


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
        raise damaged(path, error) from error
