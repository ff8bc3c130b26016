"""Opening and creating DuckDB files."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb

from ml4_assets.store.disk import WriteError, replacing

Connection = duckdb.DuckDBPyConnection

# Small blocks keep a tiny file tiny, and the old storage version lets 1.x clients read it.
_NEW_FILE = "BLOCK_SIZE 16384, STORAGE_VERSION 'v1.2.0'"
_threads = threading.local()


def connect() -> Connection:
    """Start an in-memory database that fetches no extensions."""
    return duckdb.connect(
        config={"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    )


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


@contextmanager
def opened(path: Path, options: str = "READ_ONLY") -> Iterator[Connection]:
    """Make a file the default database.

    Attaching sees a file that was replaced, where ``duckdb.connect`` would hand back the old one.
    Connecting costs twenty times as much as attaching, so each thread keeps its connection.
    """
    connection: Connection = vars(_threads).pop("connection", None) or connect()
    connection.execute(f"ATTACH {literal(str(path))} AS file (TYPE duckdb, {options}); USE file")
    try:
        yield connection
    except BaseException:
        connection.close()
        raise
    connection.execute("USE memory; DETACH file")
    _threads.connection = connection


@contextmanager
def created(path: Path) -> Iterator[Connection]:
    """Fill a new database, which takes the place of ``path`` only once it is complete."""
    try:
        with replacing(path) as aside, opened(aside, _NEW_FILE) as connection:
            connection.begin()
            yield connection
            connection.commit()
            # Detaching would checkpoint too, but may keep quiet about a full disk.
            connection.execute("CHECKPOINT file")
    except (duckdb.IOException, duckdb.TransactionException, duckdb.FatalException) as error:
        raise WriteError.at(path, error) from error
