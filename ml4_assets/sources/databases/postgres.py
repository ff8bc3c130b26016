"""PostgreSQL, through Arrow's own driver whichever one the URL names."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from typing import Any

import pyarrow as pa
import sqlalchemy as sa
from adbc_driver_postgresql import StatementOptions, dbapi

from ml4_assets.sources.arrow_types import BATCH_ROWS, numbers_of
from ml4_assets.sources.databases.engine import Engine, TableInfo, TableName

# Without these a server that has gone is waited for, for hours.
_DEFAULTS = {
    "application_name": "ml4",
    "connect_timeout": 15,
    "keepalives_idle": 30,
    "keepalives_interval": 10,
    "keepalives_count": 3,
}
_TIMES = {"date", "timestamp", "timestamptz"}
_NUMBERS = {"int2", "int4", "int8", "float4", "float8", "numeric"}
_NATIVE = {*_TIMES, *_NUMBERS, "bool", "interval", "text", "varchar"}
_CASTS = {"money": "{}::numeric", "vector": "array_to_string({}::real[], '|')"}
_SHOWN_NAME = "CASE WHEN pg_table_is_visible(c.oid) THEN '' ELSE n.nspname || '.' END || c.relname"
_CLASSES = "pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace"


class PostgreSQL(Engine):
    def __init__(self, url: sa.URL, writing: bool) -> None:
        given = url.translate_connect_args(username="user", database="dbname")
        given |= {key: ",".join(values) for key, values in url.normalized_query.items()}
        escaped = {k: re.sub(r"['\\]", r"\\\g<0>", str(v)) for k, v in (_DEFAULTS | given).items()}
        self._connection = dbapi.connect(" ".join(f"{k}='{v}'" for k, v in escaped.items()))
        self._cursor = self._connection.cursor()
        self.execute(f"SET TRANSACTION READ {'WRITE' if writing else 'ONLY'}")

    def close(self) -> None:
        self._cursor.close()
        self._connection.close()

    def commit(self) -> None:
        self._connection.commit()

    def execute(self, sql: str) -> None:
        self._cursor.execute(sql)

    def rows(self, sql: str, *parameters: str) -> list[tuple[Any, ...]]:
        with self._connection.cursor() as cursor:
            cursor.adbc_statement.set_options(**{StatementOptions.USE_COPY.value: "false"})
            return list(cursor.execute(sql, parameters or None).fetchall())

    def midnight(self, day: date) -> str:
        return f"'{day} 00:00+00'"  # a column without zones ignores the offset

    def tables(self, schema: str | None = None) -> dict[str, TableName]:
        listed = self.rows(
            f"SELECT {_SHOWN_NAME}, n.nspname::text, c.relname::text FROM {_CLASSES} "
            "WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') "
            "AND n.nspname !~ '^pg_|^information_schema$'"
        )
        return {shown: TableName(*parts) for shown, *parts in listed}

    def describe(self, table: TableName) -> TableInfo:
        # Not from information_schema, which hides keys from a user who may only read.
        names = (
            "ARRAY(SELECT attname::text FROM unnest({}) WITH ORDINALITY u(number, place) "
            "JOIN pg_attribute ON attrelid = {} AND attnum = number ORDER BY place)"
        )
        keys = self.rows(
            f"SELECT {names.format('conkey', 'conrelid')}, "
            f"(SELECT {_SHOWN_NAME} FROM {_CLASSES} WHERE c.oid = confrelid), "
            f"{names.format('confkey', 'confrelid')} FROM pg_constraint "
            "WHERE conrelid = to_regclass($1) AND contype IN ('p', 'f') AND conparentid = 0",
            self.spell(table),
        )
        return self._with_keys(table, keys)

    def types(self, relation: str) -> dict[str, str]:
        schema = self._cursor.adbc_execute_schema(f"SELECT * FROM {relation}")
        return {f.name: (f.metadata or {}).get(b"POSTGRESQL:type", b"").decode() for f in schema}

    def batches(
        self, relation: str, names: Sequence[str], where: str = "1 = 1"
    ) -> Iterator[pa.RecordBatch]:
        types = self.types(relation)
        cells = ", ".join(_readable(types[name]).format(self.quote(name)) for name in names)
        # Either would give the rows in another order each time, and so another holdout.
        self.execute("SET LOCAL max_parallel_workers_per_gather = 0")
        self.execute("SET LOCAL synchronize_seqscans = off")
        self.execute(f"SELECT {cells} FROM {relation} WHERE {where}")
        for batch in self._cursor.fetch_record_batch():
            arrays = [
                numbers_of(array.storage) if types[name] in ("numeric", "money") else array
                for name, array in zip(names, batch.columns, strict=True)
            ]
            yield from pa.table(arrays, names=list(names)).to_batches(BATCH_ROWS)

    def day(self, relation: str, column: str) -> str | None:
        kind = self.types(relation)[column]
        zone = " AT TIME ZONE 'UTC'" if kind == "timestamptz" else ""
        return f"({self.quote(column)}{zone})::date" if kind in _TIMES else None

    def pulse(self, relation: str) -> object:
        """Return the server's counts of writes to the tables that the query's plan reads."""
        [(plan,)] = self.rows(f"EXPLAIN (FORMAT JSON) SELECT * FROM {relation}")
        read = map(json.loads, re.findall(r'"Relation Name": (".*")', plan))
        # TRUNCATE gives a table a new file, and a standby counts no writes but replays its log.
        return self.rows(
            "SELECT concat_ws(' ', pg_relation_filenode(relid), n_tup_ins, n_tup_upd, n_tup_del, "
            "pg_last_wal_replay_lsn()) FROM pg_stat_user_tables "
            "WHERE relname IN (SELECT json_array_elements_text($1::json)) ORDER BY relid",
            json.dumps(list(read)),
        )

    def checksums(self, relation: str, day: str) -> Iterable[tuple[Any, ...]]:
        total = "sum(hashtextextended(ROW(t.*)::text, 0))::text"
        return self.rows(f"SELECT {day}, count(*), {total} FROM {relation} GROUP BY 1")

    def clear(self, table: TableName) -> None:
        # Readers go on, but two writers at once would each keep the other's rows.
        self.execute(f"LOCK TABLE {self.spell(table)} IN EXCLUSIVE MODE")
        super().clear(table)

    def insert(self, table: TableName, batches: pa.RecordBatchReader) -> None:
        """Copy into a temporary table first, since a binary COPY converts no types."""
        names, target = batches.schema.names, self.spell(table)
        # With NULL for -1, `char(8)` would be named `character`, a cast to which keeps one letter.
        described = "SELECT attname::text, format_type(atttypid, -1) FROM pg_attribute"
        types = dict(self.rows(f"{described} WHERE attrelid = to_regclass($1)", target))
        self._cursor.adbc_ingest("ml4_scores", batches, temporary=True)
        cells = ", ".join(f"{self.quote(name)}::{types[name]}" for name in names)
        self.execute(
            f"INSERT INTO {target} ({self.listed(names)}) SELECT {cells} FROM pg_temp.ml4_scores"
        )
        self.execute("DROP TABLE pg_temp.ml4_scores")


def _readable(kind: str) -> str:
    """Have the server write as text whatever the driver would hand over as bytes."""
    if kind.startswith("_"):
        return "array_to_string({}, '|', '')"
    return "{}" if kind in _NATIVE else _CASTS.get(kind, "concat({})")
