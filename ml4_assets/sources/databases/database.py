"""A table or a query as a source, read a time window at a time."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date
from itertools import islice
from pathlib import Path

import pandas as pd
import pyarrow as pa

from ml4_assets.columns.names import name_key
from ml4_assets.errors import InputError, quoted
from ml4_assets.sources.arrow_types import typed_blocks
from ml4_assets.sources.blocks import Block, Dialect, Format
from ml4_assets.sources.databases.address import Address
from ml4_assets.sources.databases.engine import Engine, TableInfo, TableName
from ml4_assets.sources.databases.on_disk import file_stamp
from ml4_assets.sources.source import Cut, UnsettledError, Wanted, stamp_of

# Beyond these lie `infinity` and the dates that stand for none.
_CALENDAR = date(1800, 1, 1), date(2200, 1, 1)
_Day = tuple[int, str]
"""The number of a day's rows, and their checksum."""


@dataclass(frozen=True)
class Part:
    """The rows of one window, or those that are in none."""

    title: str
    where: str
    n_rows: int
    checksum: str


@dataclass(frozen=True)
class Database:
    address: Address
    table: str | None = None
    query: str | None = None
    part: Part | None = None

    @property
    def name(self) -> str:
        details = ["query" if self.query else self.table, self.part.title if self.part else ""]
        shown = ", ".join(filter(None, details))
        return f"{self.address} ({shown})" if shown else str(self.address)

    def blocks(self, wanted: Wanted) -> Iterator[Block]:
        dialect = Dialect(self.name, Path(self.name).name, Format.DATABASE)
        with self.address.connected() as engine:
            relation = self._relation(engine)
            names = wanted.among(list(engine.types(relation)))
            batches = engine.batches(relation, names, self.part.where if self.part else "1 = 1")
            untyped, n_rows = pa.schema((name, pa.null()) for name in names), 0
            for block in typed_blocks(dialect, untyped, filter(len, batches)):
                n_rows += len(block.lines)
                yield block
        # Were they loaded again, the checksum would be the same, and never show them missing.
        if self.part and n_rows < self.part.n_rows:
            raise UnsettledError(f"{self.name} lost rows while it was read. Try again.")

    def stamp(self) -> str:
        if self.part:
            return self.part.checksum
        if (file := self.address.file()) and file.is_file():
            return stamp_of(self.table, self.query, file_stamp(file))
        with self.address.connected() as engine:
            return stamp_of(relation := self._relation(engine), engine.pulse(relation))

    def changed_at(self) -> None:
        return None

    def parts(self, cut: Cut | None, apart: bool) -> list["Database"]:
        """Make a part of each window that has rows. Checksums take one pass over the table."""
        with self.address.connected() as engine:
            relation = self._relation(engine)
            columns = list(engine.types(relation))
            windows = _windows(engine, relation, columns, cut) if cut else {}
            if not windows:
                windows["", "1 = 1"] = [
                    (n, str(total)) for _, n, total in engine.checksums(relation, "0")
                ]
        parts = (
            Part(title, where, sum(n for n, _ in days), stamp_of(relation, columns, sorted(days)))
            for (title, where), days in sorted(windows.items())
        )
        return [replace(self, part=part) for part in parts]

    def describe(self) -> dict[str, TableInfo]:
        """Describe every table and view of the database."""
        with self.address.connected() as engine:
            return {name: engine.describe(table) for name, table in sorted(engine.tables().items())}

    def key_types(self) -> dict[str, str]:
        """Name the SQL type of each column of integers or UUIDs."""
        with self.address.connected() as engine:
            return engine.key_types(self._relation(engine))

    def _relation(self, engine: Engine) -> str:
        if self.query:
            statement = re.sub(r";[\s;]*(?:--[^\n]*\s*)*$", "", self.query)
            return f"({statement}\n) t"
        found = find_table(engine, self.table) if self.table else _only_table(engine)
        if found is None:
            absent = f" has no table {self.table!r}. It" if self.table else ""
            raise InputError(
                f"{self.address}{absent} holds {quoted(sorted(engine.tables())) or 'no table'}. "
                "Set source.table (or --table) to the one to read, or write source.query."
            )
        return f"{engine.spell(found)} t"


def _windows(
    engine: Engine, relation: str, columns: list[str], cut: Cut
) -> dict[tuple[str, str], list[_Day]]:
    """Give the title and the condition of each window its days."""
    windows = defaultdict[tuple[str, str], list[_Day]](list)
    alike = [name for name in columns if name_key(name) == name_key(cut.column)]
    if len(alike) != 1 or not (day := engine.day(relation, column := alike[0])):
        return windows
    day = f"CASE WHEN {engine.between(column, *_CALENDAR)} THEN {day} END"
    for key, n_rows, checksum in engine.checksums(relation, day):
        title, where = "undated", f"{day} IS NULL"
        if key is not None:
            start, end = cut.window(pd.Timestamp(key).date())
            title = f"from {start}"
            where = f"{engine.between(column, start, end)} AND {day} IS NOT NULL"
        windows[title, where].append((n_rows, str(checksum)))
    return windows


def _only_table(engine: Engine) -> TableName | None:
    """Return a database's one table, not counting those that `ml4 predict --into` has added."""
    tables = list(engine.tables().values())
    if len(tables) > 1:
        own = (t for t in tables if {"prediction", "model_id"} - {*engine.types(engine.spell(t))})
        tables = list(islice(own, 2))
    return tables[0] if len(tables) == 1 else None


def find_table(engine: Engine, name: str) -> TableName | None:
    """Look up a name in the catalogue, with or without its schema. Case counts only in a tie."""
    tables = engine.tables(name.rpartition(".")[0])
    tables = {f"{t.schema}.{t.name}": t for t in tables.values() if t.schema} | tables
    alike = {table for shown, table in tables.items() if shown.lower() == name.lower()}
    return tables.get(name) or (alike.pop() if len(alike) == 1 else None)
