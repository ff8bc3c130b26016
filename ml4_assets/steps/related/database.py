"""Related tables: how a recipe describes them, and their rows, typed and indexed on demand."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from ml4_assets.archive import stored
from ml4_assets.columns import Floats, Ints, Levels
from ml4_assets.columns.frames import frame_columns, named
from ml4_assets.columns.values import Raw, to_levels, to_numbers, to_times, unreadable
from ml4_assets.errors import InputError, quoted
from ml4_assets.steps.timeline import SECOND, clock, in_order
from ml4_assets.steps.vocabulary import fold

ALWAYS = -1e300
"""When a row with no time of its own became known."""

_T = TypeVar("_T")


@stored("related.table")
@dataclass(frozen=True)
class Table:
    name: str
    key: str | None = None
    time: str | None = None
    known_after: float = 0
    """In seconds."""
    dated: bool = True
    """Whether its times are dates, and not plain numbers."""
    zone: str | None = None
    """The clock of those of its dates that state none."""
    spellings: tuple[tuple[str, str], ...] = ()
    """The date format or decimal mark of the columns that are held as text."""
    dated_by: tuple["Link", ...] = ()
    """A row with no time of its own is known once all of these parents are."""

    @property
    def is_timed(self) -> bool:
        return bool(self.time or self.dated_by)


@stored("related.link")
@dataclass(frozen=True)
class Link:
    column: str
    parent: Table


class Keys:
    """Numbers a parent's keys by their rows. Keys match as levels do: `17`, `17.0` and `"17"`."""

    def __init__(self, table: Table, keys: Levels) -> None:
        if len(repeated := keys.values[keys.counts() > 1]):
            raise InputError(
                f"The key {table.key!r} of the table {table.name!r} repeats: "
                f"{quoted(repeated, 3)}. Keep one row for each key, or remove the key and give the "
                "table a time_column."
            )
        rows, self.n_rows = np.flatnonzero(keys.codes >= 0), len(keys)
        self._rows = dict(zip(keys[rows].strings().tolist(), rows.tolist(), strict=True))

    def rows(self, keys: Levels) -> Ints:
        """Return each key's row, or -1."""
        return _numbered(keys, self.rows_of)

    def rows_of(self, keys: list[str]) -> list[int]:
        rows = list(map(self._rows.get, keys))
        return [
            self._folded.get(fold(key), -1) if row is None else row
            for key, row in zip(keys, rows, strict=True)
        ]

    @cached_property
    def _folded(self) -> dict[str, int]:
        """Empty if keys differ only in spelling, since then spelling has meaning."""
        if all(map(str.isdigit, self._rows)):
            return self._rows
        folded = {fold(key): row for key, row in self._rows.items()}
        return folded if len(folded) == len(self._rows) else {}


class Events:
    """A table's rows in order of entity and time.

    Entities are the parent's rows, then the keys that it lacks, then one with no events, which
    stands for every other key.
    """

    def __init__(self, parent: Keys, keys: Levels, times: Floats) -> None:
        rows = np.array([*parent.rows_of(keys.values.tolist()), -1], dtype=np.int32)
        orphans = np.flatnonzero(rows[:-1] < 0)
        rows[orphans] = parent.n_rows + np.arange(len(orphans))
        self._parent = parent
        self._orphans = dict(zip(keys.values[orphans], rows[orphans].tolist(), strict=True))
        self.n_entities = parent.n_rows + len(orphans) + 1
        entities = rows.take(keys.codes)
        self.rows: Ints = in_order(entities, times).astype(np.uint32)
        self.times: Floats = times.take(self.rows)
        self.starts: Ints = entities.take(self.rows).searchsorted(
            np.arange(self.n_entities + 1, dtype=entities.dtype)
        )
        self.most = int(np.diff(self.starts).max())
        """The events of the entity that has the most."""
        self.oldest = float(self.times.min(initial=np.inf))
        self.newest = float(self.times.max(initial=-np.inf))

    def entities(self, keys: Levels) -> Ints:
        """Return each key's entity, or -1 where the key is missing."""
        return _numbered(keys, self._entities_of)

    def _entities_of(self, keys: list[str]) -> list[int]:
        return [
            row if row >= 0 else self._orphans.get(key, self.n_entities - 1)
            for key, row in zip(keys, self._parent.rows_of(keys), strict=True)
        ]


def _numbered(keys: Levels, number: Callable[[list[str]], list[int]]) -> Ints:
    if len(keys) < len(keys.values):
        keys = keys.compact()
    return np.array([*number(keys.values.tolist()), -1], dtype=np.int32).take(keys.codes)


class Database:
    """Frames by name. Only the columns that are asked for are read, and each of them once."""

    def __init__(self, frames: Mapping[str, Any]) -> None:
        if not isinstance(frames, Mapping):
            raise InputError(
                f"Expected the tables by name, not a {type(frames).__name__}. "
                'Pass a dict, such as {"sales": frame}.'
            )
        self._frames = frames
        self._cache: dict[Hashable, Any] = {}

    @property
    def names(self) -> list[str]:
        return list(self._frames)

    def frame(self, name: str) -> pd.DataFrame:
        if name not in self._frames:
            raise InputError(
                f"The table {name!r} is needed, and those given are "
                f"{quoted(self._frames) or 'none'}. Add it, or correct the name."
            )
        return self._once(("frame", name), lambda: named(self._frames[name]))

    def raw(self, table: str, column: str) -> Raw:
        frame = self.frame(table)
        try:
            return frame_columns(frame, [column])[column]
        except InputError as error:
            raise InputError(f"In the related table {table!r}: {error}") from error

    def levels(self, table: Table, column: str) -> Levels:
        return self._once(
            ("levels", table.name, column), lambda: to_levels(self.raw(table.name, column))
        )

    def sorted_levels(self, table: Table, column: str) -> Levels:
        """Return the levels with their values in order, which does not depend on the rows'."""

        def sort() -> Levels:
            levels = self.levels(table, column)
            order = np.argsort(levels.values)
            ranks = np.append(np.argsort(order), -1).astype(np.int32)
            return Levels(ranks.take(levels.codes), levels.values[order])

        return self._once(("sorted", table.name, column), sort)

    def numbers(self, table: Table, column: str, rows: Ints) -> Floats:
        """Return a column at some rows. A row of -1 is missing."""
        mark = dict(table.spellings).get(column, ".")

        def read() -> Raw:
            raw = self.raw(table.name, column)
            # A copy of a long column as floats would double the memory that it takes.
            plain = isinstance(raw, pd.arrays.NumpyExtensionArray) and raw.dtype.kind in "biuf"
            return (
                np.asarray(raw) if plain else _readable(table, column, raw, to_numbers(raw, mark))
            )

        return gathered(self._once(("numbers", table.name, column, mark), read), rows, to_numbers)

    def dates(self, table: Table, column: str) -> Floats:
        spelling = dict(table.spellings).get(column)

        def read() -> Floats:
            raw = self.raw(table.name, column)
            is_instants = isinstance(raw.dtype, pd.DatetimeTZDtype)
            if is_instants and column == table.time and not table.zone:
                raise InputError(
                    f"{column!r} of the table {table.name!r} has a time zone, and had none in "
                    "training. Remove the zone, keeping the clock that training saw."
                )
            return clock(np.asarray(to_times(raw, spelling, None if is_instants else table.zone)))

        return self._once(("dates", table.name, column, spelling, table.zone), read)

    def known(self, table: Table) -> Floats:
        """Return when each row became known. One that lacks its time never does."""
        if table.time and table.dated:
            times = self.dates(table, table.time)
        elif table.time:
            times = clock(self.numbers(table, table.time, np.arange(len(self.frame(table.name)))))
        else:
            times = np.full(len(self.frame(table.name)), ALWAYS)
        for link in table.dated_by:
            times = np.maximum(times, gathered(self.known(link.parent), self.parents(table, link)))
        return times + round(table.known_after * SECOND) if table.known_after else times

    def keys(self, table: Table) -> Keys:
        key = str(table.key)
        return self._once(("keys", table.name, key), lambda: Keys(table, self.levels(table, key)))

    def parents(self, table: Table, link: Link) -> Ints:
        """Return each row's row in a parent, or -1."""
        return self._once(
            ("parents", table.name, link.column, link.parent.name),
            lambda: self.keys(link.parent).rows(self.levels(table, link.column)),
        )

    def events(self, table: Table, route: tuple[Link, ...]) -> Events:
        """Index a table by the entity that its links lead to. An event is known once every row on
        the way is."""

        def index() -> Events:
            keys, times = self.levels(table, route[0].column), self.known(table)
            for link, onward in pairwise(route):
                rows = self.keys(link.parent).rows(keys)
                times = np.maximum(times, gathered(self.known(link.parent), rows))
                keys = self.levels(link.parent, onward.column)
                keys = Levels(np.append(keys.codes, np.int32(-1)).take(rows), keys.values)
            return Events(self.keys(route[-1].parent), keys, times)

        return self._once(("events", table, route), index)

    def _once(self, key: Hashable, make: Callable[[], _T]) -> _T:
        # Two threads may both make a value, and then agree on it.
        value: _T = self._cache[key] if key in self._cache else self._cache.setdefault(key, make())
        return value


def _readable(table: Table, column: str, raw: Raw, numbers: Floats) -> Floats:
    """A few unreadable cells count as missing; most mean that the column is spelled otherwise."""
    if (n_lost := len(unreadable(raw, numbers))) > np.count_nonzero(~np.isnan(numbers)):
        raise InputError(
            f"{column!r} of the table {table.name!r} does not hold numbers as expected: "
            f"{n_lost:,} cells cannot be read. Convert it, or read it with ml4.read_table."
        )
    return numbers


def gathered(column: Raw, rows: Ints, typed: Callable[[Raw], Floats] = np.asarray) -> Floats:
    """Return numbers at some rows. A row of -1 is missing."""
    if not len(column):
        return np.full(len(rows), np.nan)
    values = typed(column.take(rows))
    values[rows < 0] = np.nan
    return values
