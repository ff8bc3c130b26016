"""From a location to the source that it names."""

import os
import warnings
from os import PathLike
from pathlib import Path
from typing import Any

from ml4_assets.config.source import Location
from ml4_assets.errors import InputError, Ml4Warning
from ml4_assets.sources.databases.address import Address
from ml4_assets.sources.databases.database import Database
from ml4_assets.sources.databases.engine import TableInfo
from ml4_assets.sources.files import Files, database_in, tables_in
from ml4_assets.sources.frames import InMemory
from ml4_assets.sources.source import Source, Wanted

Readable = Any
"""A source, a location, a path, `env:VARIABLE`, or a pandas, Polars or Arrow frame."""


def as_source(given: Readable, layout: Location) -> Source:
    """Open what a caller passed. A path is read with the settings of ``layout``."""
    if isinstance(given, str | PathLike):
        given = layout.at(os.fspath(given))
    if isinstance(given, Location):
        return open_source(given)
    return given if isinstance(given, Source) else InMemory(given)


def open_source(location: Location, home: Path = Path()) -> Source:
    """Return the files or the table at a location. Nothing is read yet."""
    if location.url_env:
        return Database(Address(location.url_env), location.table, location.query)
    if not location.path:
        raise InputError("No data is named. Set source.path, source.url_env or source.asset.")
    path = home / Path(location.path).expanduser()
    if location.table and os.path.isdir(path):  # noqa: PTH112 - pathlib raises on a long name
        path = tables_in(path).get(location.table, path)
    if address := database_in(path):
        return Database(address, location.table, location.query)
    return Files(path, location)


def beside(location: Location, table: str, home: Path = Path()) -> Location:
    """Locate the table of this name in the same database, folder or group of assets."""
    if sibling := location.sibling_asset(table):
        return sibling
    if not location.path:
        return Location(url_env=location.url_env, table=table)
    path = home / Path(location.path).expanduser()
    if database_in(path):
        return Location(path=location.path, table=table)
    folder = path if location.table and path.is_dir() else path.parent
    if (found := tables_in(folder).get(table)) is None:
        raise InputError(f"There is no table {table!r} in {folder}. Add it, or give it a source.")
    return Location(path=str(found.absolute()), encoding=location.encoding)


def list_tables(location: Location, home: Path = Path()) -> dict[str, TableInfo]:
    """Describe the tables of a database, with their keys, or of a folder, which declares none."""
    source = open_source(location.model_copy(update={"table": None, "query": None}), home)
    if isinstance(source, Database):
        return source.describe()
    if not (folder := Path(source.name)).is_dir():
        raise InputError(f"{location} is neither a database nor a folder of tables. Name one.")
    tables = {}
    for name, path in tables_in(folder).items():
        try:
            first = next(Files(path, location).blocks(Wanted()))
        except InputError as error:  # notes and settings lie among tables
            warnings.warn(f"{path.name!r} is left out. {error}", Ml4Warning, stacklevel=2)
        else:
            tables[name] = TableInfo(tuple(first.table.column_names))
    return tables
