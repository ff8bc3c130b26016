"""Which files a source names, and what each of them is."""

import glob
import os
import re
from enum import StrEnum
from pathlib import Path
from typing import BinaryIO, cast
from urllib.parse import unquote

import pyarrow as pa

from ml4_assets.errors import InputError

Source = str | os.PathLike[str]

_TABLES = {".csv", ".tsv", ".tab", ".psv", ".parquet", ".pq", ".jsonl", ".ndjson"}
_WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
# Beside real tables these are notes and settings.
_PERHAPS_TABLES = {".txt", ".dat", ".json", ".duckdb", ""}
_PACKED = {".gz", ".bz2", ".zst"}
_UNFINISHED = {".tmp", ".temp", ".part", ".partial", ".crdownload", ".lock", ".swp", ".bak", ".wal"}
_CODECS = {b"\x1f\x8b": "gzip", b"BZh91AY": "bz2", b"\x28\xb5\x2f\xfd": "zstd"}


class Format(StrEnum):
    DELIMITED = "delimited text"
    JSON = "JSON"
    PARQUET = "Parquet"
    WORKBOOK = "workbook"
    DUCKDB = "DuckDB"


def find_files(source: Source) -> list[Path]:
    """List a file, the tables under a folder, or the matches of a glob, in name order."""
    path = Path(source).expanduser()
    if os.path.isfile(path):  # noqa: PTH113 - pathlib raises on a name that is too long
        return [path]
    if os.path.isdir(path):  # noqa: PTH112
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
    hidden = any(part.startswith((".", "~", "_")) for part in parts)
    unfinished = file.suffix.lower() in _UNFINISHED or file.name.endswith("~")
    return not hidden and not unfinished and file.is_file()


def _suffix(file: Path) -> str:
    return (file.with_suffix("") if file.suffix.lower() in _PACKED else file).suffix.lower()


def format_of(path: Path) -> Format:
    """Tell by the first bytes, since exports named .xls are often text."""
    with open_bytes(path) as stream:
        start = stream.read(64)
    if start.startswith(b"PAR1"):
        return Format.PARQUET
    if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return Format.WORKBOOK
    if start[8:12] == b"DUCK" and b"\0" in start:
        return Format.DUCKDB
    if start.lstrip().lower().startswith((b"<html", b"<!doctype", b"<?xml", b"<table", b"%pdf")):
        raise InputError(f"{path.name!r} is a web page or a document. Save its table as CSV.")
    if _suffix(path) in (".json", ".jsonl", ".ndjson") or start.startswith(b'{"'):
        return Format.JSON
    return Format.DELIMITED


def damaged(path: Path, error: Exception) -> InputError:
    return InputError(
        f"{path.name!r} cannot be read: {str(error).strip().rstrip('.')}. Check that it is "
        "complete and open to you, or export it again as CSV, Parquet, JSON Lines or Excel."
    )


def open_bytes(path: Path) -> BinaryIO:
    """Open a file, unpacking it on the way if it is compressed."""
    file = path.open("rb")
    start = file.peek(8)
    for magic, codec in _CODECS.items():
        if start.startswith(magic):
            return cast(BinaryIO, pa.CompressedInputStream(file, codec))
    return file


def folder_columns(path: Path, source: Source) -> dict[str, str]:
    """Return the columns that Spark and its kind write as folders: ``year=2026/part.parquet``."""
    below = [part for part in path.parent.parts if part not in Path(source).expanduser().parts]
    pairs = (part.partition("=") for part in below if "=" in part[1:])
    return {
        name: unquote(value).replace("__HIVE_DEFAULT_PARTITION__", "") for name, _, value in pairs
    }
