"""Strings cut into weighted parts. Nothing is learned here, so every fit can share the work.

The parts of a list are its tokens: `red|sale`, `["red", "sale"]` or `jazz:0.7,rock:0.3`.
"""

import re
import weakref
from collections.abc import Callable, Hashable, Iterable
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
_PADDING = " \t\r\n[]{}\"'"
_WEIGHTED = re.compile(r"(.+):\s*([-+]?\d*[.,]?\d+(?:e[-+]?\d{1,2})?)")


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


def usual_separator(values: Iterable[str]) -> str:
    """Return the first of a bar, a semicolon and a comma to be common, else a space."""
    text = "".join(values)
    counts = {mark: text.count(mark) for mark in "|;,"}
    return next((mark for mark in counts if counts[mark] > sum(counts.values()) / 10), " ")


def split(value: str, separator: str) -> list[str]:
    items = value.casefold().split(None if separator == " " else separator)
    return [token for item in items if (token := item.strip(_PADDING))]


def weighed(item: str) -> tuple[str, float] | None:
    """Read `token:weight`."""
    found = _WEIGHTED.fullmatch(item)
    return (found[1].strip(_PADDING), float(found[2].replace(",", "."))) if found else None


@once_per_column
def tokens_of(values: Strings, separator: str, weighted: bool) -> Bags:
    """Return each string's distinct tokens. One that has no weight gets 1."""
    lists = [
        dict((weighted and weighed(item)) or (item, 1.0) for item in split(value, separator))
        for value in values
    ]
    tokens = Levels.of(token for found in lists for token in found)
    weights = np.array([weight for found in lists for weight in found.values()])
    return Bags(tokens.values, np.cumsum([0, *map(len, lists)]), tokens.codes, weights)


def as_levels(bags: Bags) -> Levels:
    """Return one row per token held."""
    return Levels(bags.columns, bags.keys)
