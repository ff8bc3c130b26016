"""SQLite files, in which any cell may be of any type."""

import sqlite3
from collections.abc import Generator, Iterator, Sequence
from datetime import date
from pathlib import Path
from typing import cast

import pyarrow as pa
from adbc_driver_sqlite import StatementOptions, dbapi

from ml4_assets.sources.databases.alchemy import Alchemy
from ml4_assets.sources.databases.engine import TableName
from ml4_assets.sources.databases.on_disk import file_stamp, is_open_in_sqlite
from ml4_assets.sources.source import UnsettledError

_ROWS = 8192
_PATIENCE_SECONDS = 30


class SQLite(Alchemy):
    def __init__(self, path: Path, writing: bool) -> None:
        self._path, self._uri = path, f"{path.absolute().as_uri()}?mode={'rw' if writing else 'ro'}"
        super().__init__(
            "sqlite://", creator=lambda: sqlite3.connect(self._uri, _PATIENCE_SECONDS, uri=True)
        )
        if writing:  # Python would begin only after CREATE TABLE
            self.execute("BEGIN IMMEDIATE")

    def midnight(self, day: date) -> str:
        return f"'{day}'"

    def day(self, relation: str, column: str) -> str:
        """Times are text here, and those that do not start in ISO 8601 have no day."""
        start = f"substr({self.quote(column)}, 1, 10)"
        return f"CASE WHEN date({start}, '+0 days') = {start} THEN {start} END"

    def batches(
        self, relation: str, names: Sequence[str], where: str = "1 = 1"
    ) -> Iterator[pa.RecordBatch]:
        before, done = file_stamp(self._path), cast(int | None, 0)
        # Arrow's driver has its own copy of SQLite, which cannot see the locks of this process.
        if not is_open_in_sqlite(self._path):
            done = yield from self._uniform(relation, names, where)
        if done and file_stamp(self._path) != before:
            raise UnsettledError(f"{self._path.name!r} changed while it was read. Try again.")
        if done is not None:
            yield from super().batches(relation, names, f"{where} LIMIT -1 OFFSET {done}")

    def insert(self, table: TableName, batches: pa.RecordBatchReader) -> None:
        """Spare SQLAlchemy's work on each row, unless there are times for it to spell."""
        names = batches.schema.names
        if any(map(pa.types.is_temporal, batches.schema.types)):
            super().insert(table, batches)
            return
        marks = ", ".join("?" * len(names))
        statement = f"INSERT INTO {self.spell(table)} ({self.listed(names)}) VALUES ({marks})"
        for batch in filter(len, batches):
            rows = zip(*(column.to_pylist() for column in batch.columns), strict=True)
            self._connection.exec_driver_sql(statement, list(rows))

    def _uniform(
        self, relation: str, names: Sequence[str], where: str
    ) -> Generator[pa.RecordBatch, None, int | None]:
        """Read through Arrow while each column keeps to one type. Return where that ends.

        The driver takes its types from the first batch, whose cells it would round to fit them.
        """
        select, done = f"SELECT {self.listed(names)} FROM {relation} WHERE {where}", 0
        counts = ", ".join(
            f"count(DISTINCT nullif(typeof({self.quote(n)}), 'null'))" for n in names
        )
        with dbapi.connect(self._uri) as connection, connection.cursor() as cursor:
            cursor.execute(f"PRAGMA busy_timeout = {1000 * _PATIENCE_SECONDS}").fetchall()
            [n_types] = cursor.execute(f"SELECT {counts} FROM ({select} LIMIT {_ROWS})").fetchall()
            if max(n_types) > 1:
                return 0
            cursor.adbc_statement.set_options(**{StatementOptions.BATCH_ROWS.value: str(_ROWS)})
            try:
                for batch in cursor.execute(select).fetch_record_batch():
                    yield batch
                    done += len(batch)
            except OSError as error:
                if "Type mismatch" not in str(error):
                    raise
                return done
        return None
