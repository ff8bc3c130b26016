"""The plain arrays that steps transform: numbers, times, and factorised strings."""

from collections.abc import Callable, ItemsView, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ml4_assets.columns.zones import offset_name, offsets_of

Floats = NDArray[np.float64]
"""Numbers. Missing is NaN."""
Times = NDArray[np.datetime64]
"""Microseconds, with no zone: times that had one are in UTC (see `zones`). Missing is NaT."""
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Strings = NDArray[np.object_]
Matrix = NDArray[np.float32]
"""Rows by columns, as a model reads them."""

_FLOAT32_MAX = float(np.finfo(np.float32).max)
_ORIGIN_ROWS = 1_000
FAR_FROM_ZERO = 1_000
"""Numbers this many times their spread from zero keep only four digits of it in float32."""


@dataclass(frozen=True, eq=False)
class Levels:
    """A string column, factorised: row i holds ``values[codes[i]]``, or is missing at code -1.

    A slice shares ``values`` with the whole, so it may list values that none of its rows holds.
    Whatever a step learns must come from the codes.

    Look codes up with ``table.take(codes)``: for 32-bit codes it is twice as quick as indexing.

    Parameters
    ----------
    codes : ndarray of int
        One for each row.
    values : ndarray of str
        The distinct strings.

    Examples
    --------
    >>> shops = Levels.of(["north", None, "east", "north"])
    >>> shops.numbers([len(value) for value in shops.values]).tolist()
    [5.0, nan, 4.0, 5.0]
    """

    codes: Ints
    values: Strings

    @classmethod
    def of(cls, strings: Iterable[str | None]) -> Self:
        """Factorise strings as they are, with ``None`` as missing."""
        index: dict[str, int] = {}
        codes = [-1 if s is None else index.setdefault(s, len(index)) for s in strings]
        return cls(np.array(codes, dtype=np.int32), np.array(list(index), dtype=object))

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Ints | Bools | slice) -> "Levels":
        return Levels(self.codes[rows], self.values)

    @property
    def first(self) -> str | None:
        """The first row's string."""
        return None if self.codes[0] < 0 else str(self.values[self.codes[0]])

    def counts(self) -> Ints:
        """Count the rows of each value."""
        return np.bincount(self.codes + 1, minlength=len(self.values) + 1)[1:]

    def n_levels(self) -> int:
        return int(np.count_nonzero(self.counts()))

    def compact(self) -> "Levels":
        """Drop the values that no row holds, so that work per value is not wasted on them."""
        counts = self.counts()
        if np.count_nonzero(counts) == len(counts):
            return self
        held = counts > 0
        return Levels(np.append(np.cumsum(held) - 1, -1).take(self.codes), self.values[held])

    def numbers(
        self, per_value: Sequence[float | None] | Floats, missing: float = np.nan
    ) -> Floats:
        """Spread one number per value over the rows."""
        return np.concatenate((np.asarray(per_value, dtype=np.float64), [missing])).take(self.codes)

    def relabel(self, per_value: Iterable[str | None]) -> "Levels":
        """Replace each value, merging those that become equal."""
        new = Levels.of([*per_value, None])
        return Levels(new.codes.take(self.codes), new.values)

    def map(self, function: Callable[[str], str | None]) -> "Levels":
        return self.relabel(map(function, self.values.tolist()))

    def strings(self) -> Strings:
        """Return one string, or ``None``, per row."""
        return np.concatenate([self.values, np.array([None])]).take(self.codes)


class Level(Levels):
    """The `Levels` of a lone row, for which making an array costs more than any step's work."""

    first: str | None = None

    def __init__(self, first: str | None) -> None:
        self.__dict__["first"] = first

    def __len__(self) -> int:
        return 1

    @property
    def codes(self) -> Ints:
        return np.array([-(self.first is None)], np.int32)

    @cached_property
    def values(self) -> Strings:
        return np.array([] if self.first is None else [self.first], object)

    def compact(self) -> Levels:
        return self

    def numbers(
        self, per_value: Sequence[float | None] | Floats, missing: float = np.nan
    ) -> Floats:
        return np.array([missing] if self.first is None else per_value, np.float64)

    def relabel(self, per_value: Iterable[str | None]) -> Levels:
        return Level(next(iter(per_value), None))


Column = Floats | Times | Levels


class Columns(Mapping[str, Any]):
    """Named columns of one length."""

    __slots__ = ("_columns", "n_rows")

    def __init__(self, columns: Mapping[str, Any], n_rows: int | None = None) -> None:
        self._columns = dict(columns)
        self.n_rows = len(next(iter(columns.values()))) if n_rows is None else n_rows

    def __getitem__(self, name: str) -> Any:
        return self._columns[name]

    def __contains__(self, name: object) -> bool:
        return name in self._columns

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns)

    def __len__(self) -> int:
        return len(self._columns)

    def items(self) -> ItemsView[str, Any]:
        return self._columns.items()

    def numbers(self, name: str) -> Floats:
        column: Floats = self._columns[name]
        return column

    def times(self, name: str) -> Times:
        column: Times = self._columns[name]
        return column

    def levels(self, name: str) -> Levels:
        column: Levels = self._columns[name]
        return column

    def only(self, names: Iterable[str]) -> Self:
        return type(self)({name: self._columns[name] for name in names}, self.n_rows)

    def take(self, rows: Ints | slice) -> Self:
        n_rows = len(range(self.n_rows)[rows] if isinstance(rows, slice) else rows)
        return type(self)({name: column[rows] for name, column in self.items()}, n_rows)

    def updated(self, added: Mapping[str, Any]) -> "Columns":
        return Columns({**self._columns, **added}, self.n_rows)

    def origins(self, names: Sequence[str]) -> Floats | None:
        """Return what to take from each column for float32 to tell its numbers apart, if any."""
        some = slice(None, None, self.n_rows // _ORIGIN_ROWS + 1)
        origins = np.array([_origin(self._columns[name][some]) for name in names])
        return origins if origins.any() else None

    @np.errstate(over="ignore")
    def matrix(self, names: Sequence[str], origins: Floats | None = None) -> Matrix:
        """Stack numeric columns for a model, less ``origins``. What overflows is missing."""
        columns = list(map(self._columns.__getitem__, names))
        if origins is not None:
            for at in origins.nonzero()[0].tolist():
                columns[at] = columns[at] - origins[at]
        if self.n_rows == 1:  # in half of what `concatenate` spends on each column
            stacked = np.fromiter(map(np.ndarray.item, columns), np.float32, len(columns))
        else:
            stacked = np.concatenate(columns or [[]], dtype=np.float32)
        stacked[np.isinf(stacked)] = np.nan
        return stacked.reshape(len(names), self.n_rows).T

    def to_frame(self) -> pd.DataFrame:
        """Return the rows. Zoned times are in UTC, with a column of their offsets beside them."""
        arrays: dict[str, Any] = {}
        for name, column in self._columns.items():
            if isinstance(column, Levels):
                levels = pd.Index(column.values, dtype=object)
                arrays[name] = pd.Categorical.from_codes(column.codes, levels)
                continue
            arrays[name] = np.asarray(column)
            if (offsets := offsets_of(column)) is not None:
                arrays[offset_name(name)] = offsets
        return pd.DataFrame(arrays, index=pd.RangeIndex(self.n_rows))


def _origin(numbers: Floats) -> float:
    ordered = np.sort(numbers[np.abs(numbers) <= _FLOAT32_MAX])
    if not len(ordered):
        return 0.0
    low, middle, high = ordered[np.arange(1, 4) * len(ordered) // 4].tolist()
    # Codes, flags and years are left alone: float32 holds them exactly.
    close = abs(middle) > FAR_FROM_ZERO * (high - low)
    return float(middle) if close and np.any(ordered.astype(np.float32) != ordered) else 0.0


def seconds(times: Times) -> Floats:
    """Count from 1970. Missing is NaN."""
    return np.asarray((times - np.datetime64(0, "us")) / np.timedelta64(1, "s"))


def finite(numbers: Floats) -> Floats:
    """Make infinities, and what would become one in float32, missing."""
    if numbers.shape == (1,):  # for a lone row, each call to NumPy costs more than its work
        return finite_cell(numbers.item())
    kept = numbers.astype(np.float64)
    kept[np.abs(kept) > _FLOAT32_MAX] = np.nan
    return kept


def finite_cell(number: float) -> Floats:
    return np.array([float(number) if abs(number) <= _FLOAT32_MAX else np.nan])


def is_missing(column: Column) -> Bools:
    missing: Bools = column.codes < 0 if isinstance(column, Levels) else np.isnan(column)
    return missing


def factorize(column: Column) -> Ints:
    """Number a column's distinct values in order of appearance, with missing as one of them."""
    values = column.codes if isinstance(column, Levels) else column
    codes: Ints = pd.factorize(values, use_na_sentinel=False)[0]
    return codes
