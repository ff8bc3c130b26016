"""A parent's columns."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from ml4_assets.columns import Column, Floats, Ints, Levels
from ml4_assets.steps.base import Produced
from ml4_assets.steps.related.database import Database, gathered
from ml4_assets.steps.related.lookups import Lookup, spelled, structure_of
from ml4_assets.steps.timeline import DAY

Role = Literal["number", "category", "date", "key"]


@dataclass(kw_only=True)
class ParentColumns(Lookup):
    """The columns of the row that a key points to, once that row is known.

    A date becomes the days since it. One that is not past yet is missing, as it may have been
    filled in since.
    """

    kind = "related.parent"

    columns: tuple[tuple[str, Role], ...]

    def only(self, names: Collection[str]) -> Self:
        pairs = zip(self.columns, self._output_names, strict=True)
        return replace(self, columns=tuple(column for column, name in pairs if name in names))

    def reason(self) -> str:
        known = f", if it was known before {self.time!r}" if self.table.is_timed else ""
        return f"The row of {self.table.name!r} that {self.key!r} points to{known}."

    def columns_read(self) -> Iterator[tuple[str, str]]:
        yield from structure_of(self.table)
        for column in (self.table.key, *(column for column, _ in self.columns)):
            yield self.table.name, str(column)

    def _described(self) -> list[tuple[str, str]]:
        forms = {"date": "days_since({})" if self.time else "day({})", "key": "key({})"}
        return [
            (forms.get(role, "{}").format(f"{self.table.name}.{column}"), role)
            for column, role in self.columns
        ]

    def _open(self, database: Database) -> None:
        self._database, self._keys = database, database.keys(self.table)
        self._known = database.known(self.table) if self.table.is_timed else None

    def _finds(self, keys: Levels) -> bool:
        return bool((self._keys.rows(keys) >= 0).any())

    def _look_up(self, keys: Levels, cutoffs: Floats) -> Produced:
        rows, database, found = self._keys.rows(keys), self._database, list[Column]()
        if self._known is not None:
            rows = np.where(gathered(self._known, rows) < cutoffs, rows, -1)
        for column, role in self.columns:
            if role == "number":
                found.append(database.numbers(self.table, column, rows))
            elif role == "date":
                dates = gathered(database.dates(self.table, column), rows)
                since = np.where(dates < cutoffs, cutoffs - dates, np.nan) if self.time else dates
                found.append(since / DAY)
            else:
                found.append(_levels_at(database.levels(self.table, column), rows))
        return dict(zip(self._output_names, found, strict=True))


def _levels_at(column: Levels, rows: Ints) -> Levels:
    codes = np.where(rows < 0, -1, column.codes.take(rows)) if len(column) else rows
    return spelled(codes, column.values)
