"""SQL views over the store: a schema for each experiment, and a view for each asset."""

import glob
from contextlib import suppress
from pathlib import Path

import duckdb

from ml4_assets.store.database import Connection, connect, created, identifier, literal, opened
from ml4_assets.store.disk import locked

STORE = "store"
FILE = "catalogue.duckdb"

View = tuple[str, str]


def open_views(home: Path) -> Connection:
    """Query the store without opening the catalogue file, which a notebook may have locked."""
    connection = connect()
    _define(connection, _views(home), literal(glob.escape(str(home))))
    return connection


def refresh(home: Path) -> None:
    """Rewrite the catalogue file if assets have come or gone. New partitions need no rewrite."""
    with locked(home / STORE / ".catalogue.lock"):
        views, here = _views(home), literal(glob.escape(str(home)))
        if _defined(home) == (str(home), views):
            return
        # A view cannot ask where its own file is. The default temporary folder lies beside that
        # file, and gives it away: so a home that was moved or copied reads its own store.
        spill = "current_setting('temp_directory')"
        beside = rf"regexp_replace(parse_dirpath({spill}), '[\[*?]', '[\0]', 'g')"
        root = f"CASE WHEN {spill} LIKE '%_{FILE}.tmp' THEN {beside} "
        root += f"WHEN {spill} = '{FILE}.tmp' THEN '.' ELSE {here} END"
        with created(home / FILE) as connection:
            _define(connection, views, root)
            connection.execute("CREATE TABLE home AS SELECT ? AS path", [str(home)])


def _views(home: Path) -> set[View]:
    folders = (home / STORE).glob("[!.]*/[!.]*/")
    return {(path.parent.name, path.name) for path in folders if any(path.glob("*.duckdb"))}


def _defined(home: Path) -> tuple[str, set[View]] | None:
    with suppress(duckdb.Error), opened(home / FILE) as connection:
        [(path,)] = connection.execute("FROM home").fetchall()
        views = "SELECT schema_name, view_name FROM duckdb_views WHERE database_name = 'file'"
        return path, set(connection.execute(views).fetchall())
    return None


def _define(connection: Connection, views: set[View], root: str) -> None:
    for experiment, asset in sorted(views):
        files = literal(f"/{STORE}/{glob.escape(experiment)}/{glob.escape(asset)}/*.duckdb")
        # Bound at each query, so that one damaged file spoils only the view that reads it.
        connection.execute(
            f"CREATE SCHEMA IF NOT EXISTS {identifier(experiment)}; "
            f"CREATE VIEW {identifier(experiment)}.{identifier(asset)} WITH (defer_binding) AS "
            f"FROM read_duckdb({root} || {files}, table_name = 'rows', union_by_name = true)"
        )
