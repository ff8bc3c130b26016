"""One connection to a database. The methods written here hold for any, and may be made quicker."""

import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any, NamedTuple

import pandas as pd
import pyarrow as pa

_KEY = re.compile(r"u?(?:tiny|small|big|huge)?int(?:eger|\d)?|uuid", re.IGNORECASE)


class TableName(NamedTuple):
    schema: str | None
    name: str


@dataclass(frozen=True)
class ForeignKey:
    columns: tuple[str, ...]
    table: str
    referred: tuple[str, ...]


@dataclass(frozen=True)
class TableInfo:
    columns: tuple[str, ...]
    primary_key: tuple[str, ...] = ()
    foreign_keys: tuple[ForeignKey, ...] = ()


class Engine(ABC):
    """A ``relation`` is SQL that can follow FROM, and that gives the rows the name `t`."""

    @abstractmethod
    def close(self) -> None:
        """End the connection, undoing whatever was not committed."""

    @abstractmethod
    def execute(self, sql: str) -> None: ...

    @abstractmethod
    def rows(self, sql: str) -> list[tuple[Any, ...]]: ...

    @abstractmethod
    def tables(self, schema: str | None = None) -> dict[str, TableName]:
        """List tables and views by the names that users write, with those of ``schema``."""

    @abstractmethod
    def describe(self, table: TableName) -> TableInfo: ...

    @abstractmethod
    def types(self, relation: str) -> dict[str, str]:
        """Name each column's SQL type, or give an empty name where it is not known."""

    @abstractmethod
    def batches(
        self, relation: str, names: Sequence[str], where: str = "1 = 1"
    ) -> Iterator[pa.RecordBatch]:
        """Yield the rows in order."""

    @abstractmethod
    def insert(self, table: TableName, batches: pa.RecordBatchReader) -> None: ...

    def key_types(self, relation: str) -> dict[str, str]:
        """Name the SQL type of each column of integers or UUIDs, which we may hold as text."""
        return {name: kind for name, kind in self.types(relation).items() if _KEY.fullmatch(kind)}

    def _with_keys(self, table: TableName, keys: Sequence[tuple[Any, ...]]) -> TableInfo:
        """Describe a table. A key is its columns and, if foreign, the other table and its own."""
        links = (
            ForeignKey(tuple(own), other, tuple(theirs)) for own, other, theirs in keys if other
        )
        primary = next((own for own, other, _ in keys if not other), ())
        return TableInfo(tuple(self.types(self.spell(table))), tuple(primary), tuple(links))

    def commit(self) -> None:
        self.execute("COMMIT")

    def quote(self, name: str) -> str:
        return '"' + name.replace('"', '""') + '"'

    def spell(self, table: TableName) -> str:
        return ".".join(self.quote(part) for part in table if part)

    def listed(self, names: Iterable[str]) -> str:
        return ", ".join(map(self.quote, names))

    def midnight(self, day: date) -> str:
        return f"'{day}'"

    def type_name(self, kind: pa.DataType) -> str:
        if pa.types.is_timestamp(kind):
            return "TIMESTAMPTZ" if kind.tz else "TIMESTAMP"
        names = {pa.int64(): "BIGINT", pa.float64(): "DOUBLE PRECISION", pa.bool_(): "BOOLEAN"}
        return names.get(kind, "TEXT")

    def clear(self, table: TableName) -> None:
        self.execute(f"DELETE FROM {self.spell(table)}")

    def between(self, column: str, start: date, end: date) -> str:
        """Write a range of days as a condition that an index on the column can serve."""
        name = self.quote(column)
        return f"{name} >= {self.midnight(start)} AND {name} < {self.midnight(end)}"

    def day(self, relation: str, column: str) -> str | None:
        """Write the day of a row's time in SQL, or give ``None`` unless the column holds times."""
        name = self.quote(column)
        [(latest,)] = self.rows(f"SELECT max({name}) FROM {relation}")
        return f"CAST({name} AS DATE)" if isinstance(latest, date) else None

    def pulse(self, relation: str) -> object:
        """Return something that costs little, and tends to change when the rows do."""
        return self.rows(f"SELECT count(*) FROM {relation}")

    def checksums(self, relation: str, day: str) -> Iterable[tuple[Any, ...]]:
        """Give each value of ``day`` its rows' count, and their checksum in any order."""
        counts, sums = Counter[Any](), Counter[Any]()
        dated = f"(SELECT {day} AS ml4_day, t.* FROM {relation}) t"
        for batch in self.batches(dated, list(self.types(dated))):
            rows = batch.to_pandas(types_mapper={pa.int64(): pd.Int64Dtype()}.get)
            hashes = pd.util.hash_pandas_object(rows, index=False, categorize=False)
            for key, of_day in hashes.groupby(rows.iloc[:, 0], dropna=False):
                key = None if pd.isna(key) else key
                counts[key] += len(of_day)
                sums[key] += int(of_day.sum())
        return [(key, counts[key], total % 2**64) for key, total in sums.items()]
