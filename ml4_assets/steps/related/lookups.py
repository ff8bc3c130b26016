"""What the steps that read related tables share. A path of several hops is a step for each."""

import warnings
from abc import abstractmethod
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from typing import Self

import numpy as np

from ml4_assets.columns import Columns, Floats, Ints, Levels, Strings
from ml4_assets.columns.values import FEW_CELLS, to_levels
from ml4_assets.errors import InputError, Ml4Warning
from ml4_assets.recipe import FeatureRecipe, Kind, Leakage, Output
from ml4_assets.steps.base import LabelFreeStep, Produced
from ml4_assets.steps.registry import build
from ml4_assets.steps.related.database import Database, Link, Table
from ml4_assets.steps.timeline import clock

_LEAST_STRANGERS, _PROBED_ROWS = 10, 500
# A key is read by the next hop alone, so it gets no twins.
KINDS = {"category": Kind.CATEGORY, "last_level": Kind.CATEGORY}
KINDS |= {"key": Kind.TEXT, "last_key": Kind.TEXT}


@dataclass(kw_only=True)
class Lookup(LabelFreeStep):
    """Learns nothing: a row's outputs come from its key, its time and the tables."""

    leakage = Leakage.ROW_LOCAL
    reads_tables = True

    key: str
    time: str | None
    table: Table
    label: str = ""
    """Ends each name, where several paths lead to the table."""

    def outputs(self) -> list[Output]:
        sources = (self.key, self.time) if self.time else (self.key,)
        return [
            Output(name=name + self.label, sources=sources, kind=KINDS.get(role, Kind.NUMBER))
            for name, role in self._described()
        ]

    def output_names(self) -> list[str]:
        return self._output_names

    def reading(self, database: Database) -> Self:
        """Return a copy that reads these tables. An archive of it leaves them out."""
        for table, column in self.columns_read():
            database.raw(table, column)
        step = copy(self)
        step._open(database)
        return step

    def transform(self, columns: Columns) -> Produced:
        if not self.has_tables:
            raise InputError(
                f"This model reads the table {self.table.name!r}, and a saved model holds no "
                "tables. Score with model.with_tables({name: frame, ...})."
            )
        cutoffs = clock(columns[self.time]) if self.time else np.full(columns.n_rows, np.inf)
        keys = to_levels(columns[self.key])
        if len(keys) >= _LEAST_STRANGERS:
            some = keys[:: len(keys) // _PROBED_ROWS + 1].compact()
            if len(some.values) >= _LEAST_STRANGERS and not self._finds(some[some.codes >= 0]):
                warn(
                    f"The keys in {self.key!r}, such as {some.values[0]!r}, are unknown to the "
                    f"table {self.table.name!r}. Unless all are new, spell the two alike."
                )
        return self._look_up(keys, cutoffs)

    @property
    def has_tables(self) -> bool:
        return "_database" in vars(self)

    @property
    def database(self) -> Database:
        found: Database = vars(self)["_database"]
        return found

    @abstractmethod
    def only(self, names: Collection[str]) -> Self:
        """Return the step with just these of its outputs."""

    @abstractmethod
    def reason(self) -> str:
        """Say in a sentence what it reads."""

    @abstractmethod
    def columns_read(self) -> Iterator[tuple[str, str]]:
        """Yield the table and name of each column that it needs."""

    @abstractmethod
    def _described(self) -> list[tuple[str, str]]: ...

    @abstractmethod
    def _open(self, database: Database) -> None: ...

    @abstractmethod
    def _finds(self, keys: Levels) -> bool: ...

    @abstractmethod
    def _look_up(self, keys: Levels, cutoffs: Floats) -> Produced: ...


def warn(message: str) -> None:
    warnings.warn(message, Ml4Warning, stacklevel=3)


def narrowed(lookups: Sequence[Lookup], names: Collection[str]) -> tuple[Lookup, ...]:
    """Keep the steps and outputs that these columns need."""
    needed, kept = set(names), []
    for step in reversed(lookups):
        if not needed.isdisjoint(step.output_names()):
            kept.append(step.only(needed))
            needed.add(step.key)
    return tuple(reversed(kept))


def columns_needed(lookups: Iterable[Lookup]) -> dict[str, list[str]]:
    """Return the tables that some steps read, each with the columns that they read of it."""
    needed = defaultdict(list)
    for table, column in sorted({read for step in lookups for read in step.columns_read()}):
        needed[table].append(column)
    return dict(needed)


def lookups_of(recipe: FeatureRecipe) -> tuple[Lookup, ...]:
    steps = (build(step) for step in recipe.steps if step.reads_tables)
    return tuple(step for step in steps if isinstance(step, Lookup))


def looked_up(lookups: Sequence[Lookup], columns: Columns, database: Database) -> Columns:
    """Add the steps' outputs to typed rows."""
    for step in lookups:
        columns = columns.updated(step.reading(database).transform(columns))
    return columns


def structure_of(table: Table, links: Sequence[Link] = ()) -> Iterator[tuple[str, str]]:
    """Yield the columns that date a table's rows, and those that its links join."""
    if table.time:
        yield table.name, table.time
    for link in (*table.dated_by, *links):
        yield table.name, link.column
        yield link.parent.name, str(link.parent.key)
        yield from structure_of(link.parent)


def spelled(codes: Ints, values: Strings) -> Levels:
    """List only the values that the rows hold, so that one row costs later steps little."""
    if len(codes) > FEW_CELLS:
        return Levels(codes, values).compact()
    return Levels.of([None if code < 0 else values[code] for code in codes.tolist()])
