"""Connects to a database, and words what goes wrong with no secret in it."""

import os
import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

import pyarrow as pa

from ml4_assets.errors import InputError, Ml4Error
from ml4_assets.sources.databases.engine import Engine

if TYPE_CHECKING:
    from sqlalchemy import URL

_SECRET_OPTION = re.compile(r"pass|pwd|secret|token|key|credential|connect$", re.IGNORECASE)


class DatabaseError(InputError):
    """A database cannot be reached, or refuses what it is asked."""


@dataclass(frozen=True)
class Address:
    """A file, or the variable that holds a URL. The URL itself is never kept."""

    variable: str | None = None
    path: Path | None = None
    kind: str = ""
    """For a file, `sqlite` or `duckdb`."""

    def __str__(self) -> str:
        return str(self.path or f"env:{self.variable}")

    def file(self) -> Path | None:
        if self.path:
            return self.path
        url = self._url()
        return Path(url.database or "") if url.get_backend_name() in ("sqlite", "duckdb") else None

    @contextmanager
    def connected(self, writing: bool = False) -> Iterator[Engine]:
        """Yield a connection in a transaction, which is undone unless it is committed."""
        remedy = (
            "Close any program that has it open for writing."
            if self.file()
            else f"Check that the server is up, and the URL and password in {self.variable}."
        )
        # A driver refuses an option in the URL as Python refuses a wrong argument.
        with self._explained(f"Cannot open {self}", remedy, TypeError, ValueError):
            engine = self._connect(writing)
        doing, remedy = "read", "Check the table or the query, which must be one SELECT statement."
        if writing:
            doing, remedy = "write to", "Nothing was written."
        remedy += " If the connection was lost, try again."
        with self._explained(f"Cannot {doing} {self}", remedy), closing(engine):
            yield engine

    def _connect(self, writing: bool) -> Engine:
        """Import a driver only once it is needed, since each takes a while."""
        kind, file = self.kind or self._url().get_backend_name(), self.file()
        if file and not file.is_file():
            raise DatabaseError(f"The URL in {self.variable} names no file. Correct its path.")
        if file and kind == "duckdb":
            from ml4_assets.sources.databases.duck import DuckDB

            return DuckDB(file, writing)
        if file:
            from ml4_assets.sources.databases.sqlite import SQLite

            return SQLite(file, writing)
        if kind in ("postgres", "postgresql"):
            from ml4_assets.sources.databases.postgres import PostgreSQL

            return PostgreSQL(self._url(), writing)
        from sqlalchemy.exc import NoSuchModuleError

        from ml4_assets.sources.databases.alchemy import Alchemy

        try:
            return Alchemy(self._url())
        except (ImportError, NoSuchModuleError) as error:
            raise DatabaseError(
                f"The URL in {self.variable} needs a driver that is not installed ({error}). "
                f"Install SQLAlchemy's driver for {self._url().drivername}."
            ) from None

    def _url(self) -> "URL":
        from sqlalchemy import exc, make_url

        if not (text := os.environ.get(self.variable or "", "").strip()):
            raise DatabaseError(
                f"The environment variable {self.variable} is not set. Set it to the database's "
                "URL, such as postgresql://USER:PASSWORD@HOST/DATABASE."
            )
        try:
            url = make_url(text)
        except (exc.ArgumentError, ValueError):
            url = None
        # What follows an @ in a password would be taken for the host, and be sent to DNS.
        if url is None or (url.password and "@" in f"{url.host}{url.database}"):
            raise DatabaseError(
                f"{self.variable} holds no SQLAlchemy URL. Write it as in "
                "postgresql://USER:PASSWORD@HOST/DATABASE, with an @ in the password as %40."
            )
        return url

    @contextmanager
    def _explained(self, what: str, remedy: str, *others: type[Exception]) -> Iterator[None]:
        try:
            yield
        except (*_driver_errors(), *others) as error:
            if isinstance(error, Ml4Error):
                raise
            said = str(getattr(error, "orig", None) or error)
            explained = DatabaseError(f"{what}: {self._scrubbed(said)}. {remedy}")
            try:
                raise explained from None
            finally:  # Dagster logs even a context that is suppressed
                explained.__context__ = None

    def _scrubbed(self, said: str) -> str:
        """Cut a driver's message down to its cause, and mask whatever is secret."""
        if self.variable:
            url, whole = self._url(), os.environ[self.variable].strip()
            options = url.normalized_query.items()
            secrets = [
                url.password,
                *(v for k, vs in options if _SECRET_OPTION.search(k) for v in vs),
            ]
            secrets += [quote(secret, safe="") for secret in secrets if secret]
            for secret in filter(None, [whole, str(url), *secrets]):
                said = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", "***", said)
        said = re.split(r"\s*(?:LINE \d+:|Query was:)", said)[0]
        return re.sub(r"^[A-Z_]+: (?:\[libpq\] )?", "", " ".join(said.split())).rstrip(".")


def _driver_errors() -> tuple[type[Exception], ...]:
    import adbc_driver_manager
    import duckdb
    from sqlalchemy.exc import SQLAlchemyError

    return adbc_driver_manager.Error, duckdb.Error, SQLAlchemyError, OSError, pa.ArrowException
