"""The two steps that read related tables. A path of several hops is one of them after another."""

import warnings
from abc import abstractmethod
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, Self

import numpy as np

from ml4_assets.columns import Column, Columns, Floats, Ints, Levels, Strings
from ml4_assets.columns.distinct import FEW_CELLS
from ml4_assets.columns.values import to_levels
from ml4_assets.errors import InputError, Ml4Warning
from ml4_assets.recipe import FeatureRecipe, Kind, Leakage, Output
from ml4_assets.steps.base import LabelFreeStep, Produced, by_name
from ml4_assets.steps.registry import build
from ml4_assets.steps.related.database import Database, Link, Table, gathered
from ml4_assets.steps.related.summary import Reader
from ml4_assets.steps.related.terms import Term
from ml4_assets.steps.timeline import DAY, SECOND, clock

Role = Literal["number", "category", "date", "key"]

_LEAST_STRANGERS, _PROBED_ROWS = 10, 500
# A key is read by the next hop alone, so it gets no twins.
_KINDS = {"category": Kind.CATEGORY, "last_level": Kind.CATEGORY}
_KINDS |= {"key": Kind.TEXT, "last_key": Kind.TEXT}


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
            Output(name=name + self.label, sources=sources, kind=_KINDS.get(role, Kind.NUMBER))
            for name, role in self._described()
        ]

    def output_names(self) -> list[str]:
        return self._names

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
                _warn(
                    f"The keys in {self.key!r}, such as {some.values[0]!r}, are unknown to the "
                    f"table {self.table.name!r}. Unless all are new, spell the two alike."
                )
        return self._look_up(keys, cutoffs)

    @property
    def has_tables(self) -> bool:
        return "_database" in vars(self)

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

    @cached_property
    def _names(self) -> list[str]:
        return [output.name for output in self.outputs()]


@dataclass(kw_only=True)
class ParentColumns(Lookup):
    """The columns of the row that a key points to, once that row is known.

    A date becomes the days since it. One that is not past yet is missing, as it may have been
    filled in since.
    """

    kind = "related.parent"

    columns: tuple[tuple[str, Role], ...]

    def only(self, names: Collection[str]) -> Self:
        pairs = zip(self.columns, self._names, strict=True)
        return replace(self, columns=tuple(column for column, name in pairs if name in names))

    def reason(self) -> str:
        known = f", if it was known before {self.time!r}" if self.table.is_timed else ""
        return f"The row of {self.table.name!r} that {self.key!r} points to{known}."

    def columns_read(self) -> Iterator[tuple[str, str]]:
        yield from _structure(self.table)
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
        return dict(zip(self._names, found, strict=True))


@dataclass(kw_only=True)
class EventSummary(Lookup):
    """Statistics of the events that point to a key and were known strictly before the row."""

    kind = "related.events"

    route: tuple[Link, ...]
    """The links that lead from an event to the key."""
    joins: tuple[Link, ...] = ()
    """The events' other links, whose parents' columns the terms read."""
    terms: tuple[Term, ...]
    longest_silence: float | None = None
    """In seconds. A row that comes longer than this after the table's last event is warned of."""
    begins: float | None = None
    """When the table began in training, in seconds."""

    def only(self, names: Collection[str]) -> Self:
        pairs = zip(self.terms, self._names, strict=True)
        terms = tuple(term for term, name in pairs if name in names)
        followed = {field[0] for t in terms for field in (t.column, t.where) if len(field) > 1}
        joins = tuple(link for link in self.joins if link.column in followed)
        return replace(self, terms=terms, joins=joins)

    def reason(self) -> str:
        way = "".join(f" through {link.parent.name!r}" for link in self.route[:-1])
        timed = self.table.is_timed or any(link.parent.is_timed for link in self.route[:-1])
        known = f", as known strictly before {self.time!r}" if timed else ""
        return f"The rows of {self.table.name!r} that point{way} to {self.key!r}{known}."

    def columns_read(self) -> Iterator[tuple[str, str]]:
        yield from _structure(self.table, self.joins)
        children = [self.table, *(link.parent for link in self.route)]
        for child, link in zip(children, self.route, strict=False):
            yield from _structure(child, [link])
        parents = {link.column: link.parent.name for link in self.joins}
        for field in (field for term in self.terms for field in (term.column, term.where) if field):
            yield parents[field[0]] if len(field) > 1 else self.table.name, field[-1]

    def _described(self) -> list[tuple[str, str]]:
        return [(t.name(self.table.name, self.table.dated), t.statistic) for t in self.terms]

    def _open(self, database: Database) -> None:
        self._database = database
        self._reader = Reader(database, self.table, self.route, self.joins, self.terms)
        self._earliest, self._latest = self._covered()
        self._spellings = {
            name: database.sorted_levels(self._reader.owner(t.column), t.column[-1]).values
            for name, t in zip(self._names, self.terms, strict=True)
            if t.statistic in _KINDS
        }

    def _look_up(self, keys: Levels, cutoffs: Floats) -> Produced:
        if (cutoffs > self._latest).any():
            _warn(
                f"The table {self.table.name!r} ends long before the time of some rows, so they "
                "look idle. Give the model its later events."
            )
        elif self._earliest > -np.inf and (cutoffs < self._earliest).any():
            _warn(
                f"The table {self.table.name!r} begins later than it did in training, so some "
                "rows seem to have less of a past. Give the model its earlier events too."
            )
        found: dict[str, Column] = dict(by_name(self._names, self._reader.read(keys, cutoffs)))
        for name, values in self._spellings.items():
            found[name] = _spelled(np.fmax(np.asarray(found[name]), -1).astype(np.int32), values)
        return found

    def _finds(self, keys: Levels) -> bool:
        events = self._reader.events
        return bool((events.entities(keys) < events.n_entities - 1).any())

    def _covered(self) -> tuple[float, float]:
        """Return the cutoffs between which the table holds as much of the past as in training."""
        if self.longest_silence is None:
            return -np.inf, np.inf
        events, silence = self._reader.events, self.longest_silence * SECOND
        is_cut = self.begins is not None and events.oldest > self.begins * SECOND + silence
        reach = max(term.reach for term in self.terms) * SECOND
        return events.oldest + reach if is_cut else -np.inf, events.newest + silence


def _warn(message: str) -> None:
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


def _structure(table: Table, links: Sequence[Link] = ()) -> Iterator[tuple[str, str]]:
    """Yield the columns that date a table's rows, and those that its links join."""
    if table.time:
        yield table.name, table.time
    for link in (*table.dated_by, *links):
        yield table.name, link.column
        yield link.parent.name, str(link.parent.key)
        yield from _structure(link.parent)


def _levels_at(column: Levels, rows: Ints) -> Levels:
    codes = np.where(rows < 0, -1, column.codes.take(rows)) if len(column) else rows
    return _spelled(codes, column.values)


def _spelled(codes: Ints, values: Strings) -> Levels:
    """List only the values that the rows hold, so that one row costs later steps little."""
    if len(codes) > FEW_CELLS:
        return Levels(codes, values).compact()
    return Levels.of([None if code < 0 else values[code] for code in codes.tolist()])
