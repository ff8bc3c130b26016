"""Strings cut into weighted parts. Nothing is learned here, so every fit can share the work."""

import weakref
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, Concatenate, ParamSpec, TypeVar

import numpy as np
from numpy.typing import NDArray

from ml4_assets.columns import Ints, Levels, Strings
from ml4_assets.columns.arrays import Level
from ml4_assets.steps import runs

Sparse = Any
"""A SciPy array in CSR form."""
_Options = ParamSpec("_Options")
_Result = TypeVar("_Result")


@dataclass(frozen=True, eq=False)
class Bags:
    """A sparse matrix by rows: string i holds ``keys[columns[starts[i]:starts[i + 1]]]``."""

    keys: NDArray[Any]
    starts: Ints
    columns: Ints
    weights: NDArray[np.floating[Any]]

    def __len__(self) -> int:
        return len(self.starts) - 1

    def take(self, strings: Ints) -> "Bags":
        firsts, ends = self.starts[strings], self.starts[strings + 1]
        entries = runs.positions(firsts, ends)
        starts = np.append(0, np.cumsum(ends - firsts))
        return Bags(self.keys, starts, self.columns[entries], self.weights[entries])

    def held_by(self, column: Levels) -> "Bags":
        """Keep the bags of the values that a row holds."""
        if isinstance(column, Level):
            return self
        held = column.counts().nonzero()[0]
        return self if len(held) == len(self) else self.take(held)


def once_per_column(
    function: Callable[Concatenate[Strings, _Options], _Result],
) -> Callable[Concatenate[Strings, _Options], _Result]:
    """Remember a result for as long as its ``Levels.values`` lives, which all folds share."""
    results: dict[Hashable, _Result] = {}

    def remembered(values: Strings, /, *args: _Options.args, **named: _Options.kwargs) -> _Result:
        if len(values) <= 1:
            return function(values, *args, **named)
        key = (id(values), *args, *named.items())
        if key not in results:
            results[key] = function(values, *args, **named)
            weakref.finalize(values, results.pop, key, None)
        return results[key]

    return remembered
