"""Any database that SQLAlchemy has a driver for. Its rows pass through Python objects."""

from collections.abc import Iterator, Sequence
from datetime import date, datetime, time
from typing import Any

import pyarrow as pa
import sqlalchemy as sa

from ml4_assets.columns.foreign import array_of
from ml4_assets.sources.databases.engine import Engine, TableInfo, TableName

_ROWS = 20_000
_AS_WRITTEN = {"no_parameters": True}  # so that a percent sign is no placeholder


class Alchemy(Engine):
    def __init__(self, url: sa.URL | str, **options: Any) -> None:
        # The parameters of a failed INSERT are the user's rows.
        engine = sa.create_engine(url, poolclass=sa.NullPool, hide_parameters=True, **options)
        self._connection, self._dialect = engine.connect(), engine.dialect

    def close(self) -> None:
        self._connection.close()

    def commit(self) -> None:
        self._connection.commit()

    def execute(self, sql: str) -> None:
        self._run(sql)

    def rows(self, sql: str) -> list[tuple[Any, ...]]:
        return [tuple(row) for row in self._run(sql)]

    def quote(self, name: str) -> str:
        if self._dialect.requires_name_normalize:  # Oracle and Snowflake store `id` as ID
            name = self._dialect.denormalize_name(name) or name
        preparer = self._dialect.identifier_preparer
        close = preparer.final_quote
        return preparer.initial_quote + name.replace(close, 2 * close) + close

    def midnight(self, day: date) -> str:
        return str(
            sa.literal(datetime.combine(day, time())).compile(
                dialect=self._dialect, compile_kwargs={"literal_binds": True}
            )
        )

    def type_name(self, kind: pa.DataType) -> str:
        return _sql_type(kind).compile(self._dialect)

    def tables(self, schema: str | None = None) -> dict[str, TableName]:
        inspector = sa.inspect(self._connection)
        schemas = [None, schema] if schema and schema in inspector.get_schema_names() else [None]
        return {
            f"{place}.{name}" if place else name: TableName(place, name)
            for place in schemas
            for name in (*inspector.get_table_names(place), *inspector.get_view_names(place))
        }

    def describe(self, table: TableName) -> TableInfo:
        inspector = sa.inspect(self._connection)
        primary = inspector.get_pk_constraint(table.name, table.schema)["constrained_columns"]
        keys: list[tuple[Any, ...]] = [(primary, None, ())]
        for key in inspector.get_foreign_keys(table.name, table.schema):
            parent = ".".join(filter(None, [key["referred_schema"], key["referred_table"]]))
            keys.append((key["constrained_columns"], parent, key["referred_columns"]))
        return self._with_keys(table, keys)

    def types(self, relation: str) -> dict[str, str]:
        with self._run(f"SELECT * FROM {relation} WHERE 1 = 0") as result:
            return dict.fromkeys(result.keys(), "")

    def key_types(self, relation: str) -> dict[str, str]:
        with self._run(f"SELECT * FROM {relation}", stream_results=True) as result:
            first = dict(zip(result.keys(), result.first() or (), strict=False))
        return {n: self.type_name(pa.int64()) for n, cell in first.items() if type(cell) is int}

    def batches(
        self, relation: str, names: Sequence[str], where: str = "1 = 1"
    ) -> Iterator[pa.RecordBatch]:
        select = f"SELECT {self.listed(names)} FROM {relation} WHERE {where}"
        with self._run(select, stream_results=True) as result:
            for rows in result.partitions(_ROWS):
                yield pa.record_batch([*map(array_of, zip(*rows, strict=True))], names=list(names))

    def insert(self, table: TableName, batches: pa.RecordBatchReader) -> None:
        columns = [sa.column(field.name, _sql_type(field.type)) for field in batches.schema]
        statement = sa.table(table.name, *columns, schema=table.schema).insert()
        for batch in filter(len, batches):
            self._connection.execute(statement, batch.to_pylist())

    def _run(self, sql: str, **options: bool) -> sa.CursorResult[Any]:
        return self._connection.exec_driver_sql(sql, execution_options=_AS_WRITTEN | options)


def _sql_type(kind: pa.DataType) -> sa.types.TypeEngine[Any]:
    if pa.types.is_timestamp(kind):
        return sa.DateTime(timezone=bool(kind.tz))
    types: dict[pa.DataType, sa.types.TypeEngine[Any]] = {
        pa.int64(): sa.BigInteger(),
        pa.float64(): sa.Double(),
        pa.bool_(): sa.Boolean(),
    }
    return types.get(kind, sa.UnicodeText())
