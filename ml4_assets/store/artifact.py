"""The format of one stored file: a manifest, real rows, and binary files with their hashes."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

import duckdb
import pandas as pd
import pyarrow as pa

from ml4_assets.archive import unpack
from ml4_assets.errors import CheckFailedError, FormatError
from ml4_assets.store import frames
from ml4_assets.store.database import Connection, created, literal, opened
from ml4_assets.store.manifest import Manifest

FORMAT_VERSION = 2
"""Format 1 is read as it is: format 2 only added kinds of column, and checks that did not run."""


class BrokenChainError(CheckFailedError):
    """A stored file is not what was published."""

    def __init__(self, path: Path, fault: str) -> None:
        super().__init__(path, fault)
        self.path, self.fault = path, fault

    def __str__(self) -> str:
        return f"{self.path} {self.fault}. It will not be used. Run again to rebuild it."


@dataclass(frozen=True, eq=False)
class Artifact:
    manifest: Manifest
    rows: pd.DataFrame
    files: Mapping[str, bytes]

    @classmethod
    def of(cls, rows: pd.DataFrame, files: Mapping[str, bytes], **fields: Any) -> Self:
        """Describe ``rows`` and ``files`` in a manifest that has the given fields."""
        return cls(Manifest(**fields | _hashes(rows, files)), rows, files)

    def value(self) -> Any:
        """Return the fitted value or else the rows, or ``None`` if it was skipped or pruned."""
        if self.manifest.skipped or self.manifest.pruned:
            return None
        return unpack(self.files) if self.files else self.rows

    def write(self, path: Path, partition: str | Sequence[str]) -> None:
        """Replace ``path``. The partition is one key for all rows, or one for each."""
        table, layout = frames.to_table(self.rows)
        keys = pa.repeat(partition, len(self.rows)) if isinstance(partition, str) else partition
        names = [*table.column_names, frames.PARTITION_COLUMN]
        tables = {
            "manifest": pa.table(
                {
                    "format_version": [FORMAT_VERSION],
                    "build_key": [self.manifest.build_key],
                    "document": [self.manifest.model_dump_json()],
                    "layout": [layout],
                }
            ),
            "rows": pa.table([*table.columns, pa.array(keys, pa.string())], names=names),
            "files": pa.table(
                {
                    "name": pa.array(self.files, pa.string()),
                    "sha256": pa.array(map(self.manifest.file_hashes.get, self.files), pa.string()),
                    "content": pa.array(self.files.values(), pa.large_binary()),
                }
            ),
        }
        with created(path) as connection:
            for name, content in tables.items():
                connection.from_arrow(content).create(name)

    @classmethod
    def read(cls, path: Path) -> Self:
        """Read a file, recomputing every hash from what is there."""
        with _reading(path) as connection:
            manifest, rows = _manifest(path, connection), _rows(connection)
            files = dict(connection.execute("SELECT name, content FROM files").fetchall())
        found = _hashes(rows, files)
        if found["content_hash"] != manifest.content_hash:
            raise BrokenChainError(path, "holds rows that do not match their hash")
        if found["file_hashes"] != manifest.file_hashes:
            raise BrokenChainError(path, "holds a fitted value that does not match its SHA-256")
        return cls(manifest, rows, files)


def read_manifest(path: Path, verify: bool = False) -> Manifest:
    """Read a manifest, and if asked check the whole file, once for each version of the file."""
    stat = path.stat()
    return _cached_manifest(path, verify, (stat.st_ino, stat.st_size, stat.st_ctime_ns))


def find_manifest(path: Path) -> Manifest | None:
    """Read a manifest, unless its file is missing or damaged."""
    with suppress(FileNotFoundError, BrokenChainError):
        return read_manifest(path)
    return None


@lru_cache(maxsize=50_000)
def _cached_manifest(path: Path, verify: bool, _version: tuple[int, int, int]) -> Manifest:
    if verify:
        return Artifact.read(path).manifest
    with _reading(path) as connection:
        return _manifest(path, connection)


def read_partition(path: Path, partition: str) -> pd.DataFrame:
    """Read one partition's rows from a file that holds several."""
    with _reading(path) as connection:
        return _rows(connection, f"WHERE {frames.PARTITION_COLUMN} = {literal(partition)}")


def read_columns(path: Path, names: Sequence[str]) -> pd.DataFrame:
    """Read each row's partition and those of ``names`` that are there, in DuckDB's own types."""
    with _reading(path) as connection:
        [(layout,)] = connection.execute("SELECT layout FROM manifest").fetchall()
        places = {n: f"#{at}" for at, n in enumerate(frames.names_in(layout), 1) if n in names}
        selected = ", ".join([*places.values(), frames.PARTITION_COLUMN])
        table = connection.sql(f'SELECT {selected} FROM "rows"').to_arrow_table()
    return table.rename_columns([*places, frames.PARTITION_COLUMN]).to_pandas()


@contextmanager
def _reading(path: Path) -> Iterator[Connection]:
    try:
        with opened(path) as connection:
            yield connection
    except FormatError:
        raise
    except (duckdb.OutOfMemoryException, duckdb.InterruptException, MemoryError):
        raise  # no fault of the file's
    except (duckdb.Error, pa.ArrowException, ValueError) as error:
        raise BrokenChainError(path, f"cannot be read ({str(error).splitlines()[0]})") from error


def _manifest(path: Path, connection: Connection) -> Manifest:
    [(version,)] = connection.execute("SELECT format_version FROM manifest").fetchall()
    if version not in range(1, FORMAT_VERSION + 1):
        raise FormatError.unknown_version(str(path), version, FORMAT_VERSION)
    [(key, document)] = connection.execute("SELECT build_key, document FROM manifest").fetchall()
    manifest = Manifest.model_validate_json(document)
    if manifest.build_key != key:
        raise BrokenChainError(path, "names other inputs than it was built from")
    return manifest


def _rows(connection: Connection, where: str = "") -> pd.DataFrame:
    [(layout,)] = connection.execute("SELECT layout FROM manifest").fetchall()
    table = connection.sql(f'FROM "rows" {where}').to_arrow_table()
    return frames.to_frame(table, layout)


def _hashes(rows: pd.DataFrame, files: Mapping[str, bytes]) -> dict[str, Any]:
    return {
        "content_hash": frames.content_hash(rows),
        "n_rows": len(rows),
        "file_hashes": {name: hashlib.sha256(files[name]).hexdigest() for name in sorted(files)},
    }
