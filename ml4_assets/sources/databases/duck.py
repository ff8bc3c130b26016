"""DuckDB files, opened with no access to other files or to the network."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

from ml4_assets.sources.arrow_types import BATCH_ROWS
from ml4_assets.sources.databases.engine import Engine, TableInfo, TableName

# Arrow would get these rounded, or as their bytes.
_AS_TEXT = {"UHUGEINT", "HUGEINT", "BIGNUM", "BIT", "TIME WITH TIME ZONE"}


class DuckDB(Engine):
    def __init__(self, path: Path, writing: bool) -> None:
        offline = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
        self._connection = duckdb.connect(path, read_only=not writing, config=dict(offline))
        self.execute("SET TimeZone = 'UTC'; SET enable_external_access = false; BEGIN")

    def close(self) -> None:
        self._connection.close()

    def execute(self, sql: str) -> None:
        self._connection.execute(sql)

    def rows(self, sql: str) -> list[tuple[Any, ...]]:
        return list(self._connection.execute(sql).fetchall())

    def tables(self, schema: str | None = None) -> dict[str, TableName]:
        listed = self.rows("SELECT table_schema, table_name FROM information_schema.tables")
        return {".".join(parts).removeprefix("main."): TableName(*parts) for parts in listed}

    def describe(self, table: TableName) -> TableInfo:
        keys = self._connection.execute(
            "SELECT constraint_column_names, referenced_table, referenced_column_names "
            "FROM duckdb_constraints() WHERE schema_name = ? AND table_name = ? "
            "AND constraint_type IN ('PRIMARY KEY', 'FOREIGN KEY')",
            list(table),
        ).fetchall()
        place = f"{table.schema}.".removeprefix("main.")
        return self._with_keys(table, [(own, to and place + to, its) for own, to, its in keys])

    def types(self, relation: str) -> dict[str, str]:
        return {name: kind for name, kind, *_ in self.rows(f"DESCRIBE SELECT * FROM {relation}")}

    def batches(
        self, relation: str, names: Sequence[str], where: str = "1 = 1"
    ) -> Iterator[pa.RecordBatch]:
        types = self.types(relation)
        cells = (
            f"{self.quote(n)}{'::VARCHAR' * (types[n] in _AS_TEXT)} AS {self.quote(n)}"
            for n in names
        )
        rows = self._connection.sql(f"SELECT {', '.join(cells)} FROM {relation} WHERE {where}")
        yield from rows.to_arrow_reader(BATCH_ROWS)

    def day(self, relation: str, column: str) -> str | None:
        is_time = self.types(relation)[column].startswith(("DATE", "TIMESTAMP"))
        return f"CAST({self.quote(column)} AS DATE)" if is_time else None

    def checksums(self, relation: str, day: str) -> Iterable[tuple[Any, ...]]:
        row = f"row({self.listed(self.types(relation))})"
        # Hashes of separate columns are combined in a way that lets changes cancel out.
        total = f"sum(hash({row}::VARCHAR))"
        return self.rows(f"SELECT {day}, count(*), {total} FROM {relation} GROUP BY 1")

    def insert(self, table: TableName, batches: pa.RecordBatchReader) -> None:
        self._connection.register("ml4_scores", batches)
        self.execute(f"INSERT INTO {self.spell(table)} BY NAME FROM ml4_scores")
