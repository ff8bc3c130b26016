"""Rows as a look-back reads them, and as a fitted step keeps them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ml4_assets.archive import stored
from ml4_assets.columns import Column, Floats, Ints, Levels
from ml4_assets.steps.timeline import clock

Ids = NDArray[np.uint64]
"""Hashes that stand for levels or numbers. Missing is 0."""


def ids_of(column: Column) -> Ids:
    if isinstance(column, Levels):
        hashes = pd.util.hash_array(column.values, categorize=False)
        return np.append(hashes, np.uint64(0))[column.codes]
    numbers = clock(column) + 0.0  # which makes -0.0 equal to 0.0
    return np.where(np.isnan(numbers), np.uint64(0), ~numbers.view(np.uint64))


@stored("history.log")
@dataclass(frozen=True, eq=False)
class Log:
    """Each row's entity, time and values. The last axis of every array runs over rows."""

    entities: Ids
    times: Floats
    values: Floats
    """The series to look back on."""
    ids: Ids
    """The columns whose distinct values are counted."""
    carried: Floats
    """What rows that were let go leave behind: each series' EWMA and the count of rows, as they
    stood after an entity's oldest kept instant. Missing on all other rows."""

    @classmethod
    def of(cls, entity: Column | None, time: NDArray[Any], values: Any, ids: Any = ()) -> "Log":
        """With no ``entity``, the whole table is one."""
        n_rows = len(time)
        return cls(
            np.ones(n_rows, dtype=np.uint64) if entity is None else ids_of(entity),
            clock(time),
            np.array(values, dtype=np.float64).reshape(len(values), n_rows),
            np.array([ids_of(column) for column in ids], np.uint64).reshape(len(ids), n_rows),
            np.full((len(values) + 1, n_rows), np.nan),
        )

    def __len__(self) -> int:
        return len(self.times)

    def take(self, rows: Ints) -> "Log":
        return Log(*(array.take(rows, axis=-1) for array in vars(self).values()))

    def joined(self, other: "Log") -> "Log":
        if not len(self):
            return other
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return Log(*(np.concatenate(pair, axis=-1) for pair in pairs))
