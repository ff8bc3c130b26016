"""Files as a source: which ones a path names, and what each of them is."""

import glob
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa

from ml4_assets.config.source import Location
from ml4_assets.errors import InputError
from ml4_assets.sources.blocks import Block, Dialect, Format
from ml4_assets.sources.databases.address import Address
from ml4_assets.sources.databases.database import Database
from ml4_assets.sources.databases.on_disk import file_stamp, is_open_in_sqlite
from ml4_assets.sources.formats.delimited import read_delimited
from ml4_assets.sources.formats.json_rows import read_json
from ml4_assets.sources.formats.parquet import read_parquet
from ml4_assets.sources.formats.text import open_bytes
from ml4_assets.sources.formats.workbook import read_workbook
from ml4_assets.sources.source import Cut, Wanted, stamp_of

_READERS = {
    Format.DELIMITED: read_delimited,
    Format.JSON: read_json,
    Format.PARQUET: read_parquet,
    Format.WORKBOOK: read_workbook,
}
_TABLES = {".csv", ".tsv", ".tab", ".psv", ".parquet", ".pq", ".jsonl", ".ndjson"}
_WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
# Beside real tables these are notes and settings.
_PERHAPS_TABLES = {".txt", ".dat", ".json", ".duckdb", ".sqlite", ".sqlite3", ""}
_HIDDEN = (".", "~", "_")
_PACKED = {".gz", ".bz2", ".zst"}
# A table in one of these is refused, where passing over it would lose its rows in silence.
_ARCHIVES = {".zip", ".xz", ".7z"}
_TABLE_LOGS = ("_delta_log", ".hoodie", "metadata/*.metadata.json")
_UNFINISHED = {".tmp", ".temp", ".part", ".partial", ".crdownload", ".lock", ".swp", ".bak", ".wal"}


@dataclass(frozen=True)
class Files:
    """A file, a folder or a glob."""

    path: Path
    layout: Location
    root: Path | None = None
    """The folder or glob that this file is a part of."""

    @property
    def name(self) -> str:
        return str(self.path)

    def blocks(self, wanted: Wanted) -> Iterator[Block]:
        for path in find_files(self.path):
            folders = _folder_columns(path, self.root or self.path)
            for block in self._read(path, wanted):
                table = block.table
                for name in (name for name in folders if name not in table.column_names):
                    table = table.append_column(name, pa.repeat(folders[name], len(table)))
                yield replace(block, table=table)
            if not wanted.only:  # one file's header helps to find the next one's
                wanted = Wanted({*wanted.names, *table.column_names})

    def stamp(self) -> str:
        files = [(str(file), file_stamp(file)) for file in find_files(self.path)]
        return stamp_of(self.layout.model_dump(exclude={"path"}), files)

    def changed_at(self) -> float:
        return max(file.stat().st_ctime for file in find_files(self.path))

    def parts(self, cut: Cut | None, apart: bool) -> list["Files"]:
        files = find_files(self.path)
        return [replace(self, path=file, root=self.path) for file in files] if apart else [self]

    def _read(self, path: Path, wanted: Wanted) -> Iterator[Block]:
        dialect = Dialect(str(path), path.name, Format.DELIMITED)
        try:
            if address := database_in(path):
                yield from Database(address, self.layout.table, self.layout.query).blocks(wanted)
                return
            dialect.format = format_of(path)
            yield from _READERS[dialect.format](dialect, self.layout, wanted)
        except UnicodeError as error:
            raise InputError(
                f"{path.name!r} is not in one text encoding throughout ({error}). Save it as UTF-8."
            ) from error
        except (OSError, pa.ArrowException) as error:
            if isinstance(error, MemoryError):
                raise
            raise dialect.damaged(error) from error


def tables_in(folder: Path) -> dict[str, Path]:
    """Name each file or subfolder of a folder that may be a table, without its suffixes."""
    return {
        entry.name if entry.is_dir() else _unpacked(entry).stem: entry
        for entry in sorted(folder.iterdir())
        if not entry.name.startswith(_HIDDEN)
        and (entry.is_dir() or _suffix(entry) in {*_TABLES, *_WORKBOOKS, ".json"})
    }


def find_files(source: str | os.PathLike[str]) -> list[Path]:
    """List a file, the tables under a folder, or the matches of a glob, in name order."""
    path = Path(source).expanduser()
    if os.path.isfile(path):  # noqa: PTH113 - pathlib raises on a name that is too long
        return [path]
    if os.path.isdir(path):  # noqa: PTH112
        if any(any(path.glob(log)) for log in _TABLE_LOGS):
            raise InputError(
                f"{str(source)!r} is a Delta, Iceberg or Hudi table, whose files also hold rows "
                "that were since changed or deleted. Export it, or give it as a Dagster asset."
            )
        found = [file for file in path.rglob("*") if _in_use(file, file.relative_to(path).parts)]
        tables = [file for file in found if _suffix(file) in _TABLES | _WORKBOOKS]
        files = tables or [file for file in found if _suffix(file) in _PERHAPS_TABLES]
    else:
        # A folder that exists is meant as it is written, brackets and all.
        base = next((p for p in path.parents if os.path.isdir(p)), Path())  # noqa: PTH112
        matches = glob.glob(str(path.relative_to(base)), root_dir=base, recursive=True)  # noqa: PTH207
        files = [base / match for match in matches if _in_use(base / match, Path(match).parts)]
    if not files:
        raise InputError(
            f"There is no table at {str(source)!r}. Name a file, a folder of tables or a glob."
        )
    return sorted(files, key=lateness)


def lateness(path: str | Path) -> list[list[str | int]]:
    """Return a key that sorts files by name, with digits as numbers: `9.csv` before `10.csv`.

    Modification times would not do, since a copy or a touch changes them.
    """
    split = [re.split(r"(\d+)", part) for part in Path(path).with_suffix("").parts]
    runs = [[int(run) if at % 2 else run for at, run in enumerate(part)] for part in split]
    return [*runs, [str(path)]]


def _in_use(file: Path, parts: tuple[str, ...]) -> bool:
    hidden = any(part.startswith(_HIDDEN) for part in parts)
    unfinished = file.suffix.lower() in _UNFINISHED or file.name.endswith(("~", "-wal", "-shm"))
    extracted = file.suffix.lower() in _ARCHIVES and file.with_suffix("").exists()
    return not (hidden or unfinished or extracted) and file.is_file()


def _unpacked(file: Path) -> Path:
    return file.with_suffix("") if file.suffix.lower() in _PACKED | _ARCHIVES else file


def _suffix(file: Path) -> str:
    return _unpacked(file).suffix.lower()


def database_in(path: Path) -> Address | None:
    """Return the address of a file that is a database."""
    if not os.path.isfile(path):  # noqa: PTH113
        return None
    if is_open_in_sqlite(path):
        return Address(path=path, kind="sqlite")
    with path.open("rb") as file:
        start = file.read(16)
    kind = {start == b"SQLite format 3\0": "sqlite", start[8:12] == b"DUCK": "duckdb"}.get(True)
    return Address(path=path, kind=kind) if kind and b"\0" in start else None


def format_of(path: Path) -> Format:
    """Tell by the first bytes, since exports named .xls are often text."""
    if path.suffix.lower() in _ARCHIVES:
        raise InputError(f"{path.name!r} is an archive. Extract its table, or pack it with gzip.")
    with open_bytes(path) as stream:
        start = stream.read(64)
    if start.startswith(b"PAR1"):
        return Format.PARQUET
    if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return Format.WORKBOOK
    if start.lstrip().lower().startswith((b"<html", b"<!doctype", b"<?xml", b"<table", b"%pdf")):
        raise InputError(f"{path.name!r} is a web page or a document. Save its table as CSV.")
    if _suffix(path) in (".json", ".jsonl", ".ndjson") or start.startswith(b'{"'):
        return Format.JSON
    return Format.DELIMITED


def _folder_columns(path: Path, root: Path) -> dict[str, str]:
    """Return the columns that Spark and its kind write as folders: ``year=2026/part.parquet``."""
    below = [part for part in path.parent.parts if part not in root.parts]
    pairs = (part.partition("=") for part in below if "=" in part[1:])
    return {
        name: unquote(value).replace("__HIVE_DEFAULT_PARTITION__", "") for name, _, value in pairs
    }
