"""Compare two sets of engineered columns."""

import numpy as np

from ml4_assets.columns import Bools, Column, Columns, Levels, factorize
from ml4_assets.planning.instruments import as_numbers

TOLERANCE = 1e-6


def differing(expected: Columns, actual: Columns) -> list[str]:
    """Name the expected columns that are absent or different.

    Categories are compared by how they group rows, as a keyed hash spells them anew at each fit.
    """

    def same(name: str) -> bool:
        if isinstance(expected[name], Levels):
            return np.array_equal(factorize(expected[name]), factorize(actual[name]))
        return not moved(expected[name], actual[name]).any()

    return [name for name in expected if name not in actual or not same(name)]


def moved(before: Column, after: Column) -> Bools:
    """Mark the rows whose values differ by more than rounding."""
    if isinstance(before, Levels) and isinstance(after, Levels):
        return np.asarray(before.strings() != after.strings())
    a, b = as_numbers(before), as_numbers(after)
    return ~np.isclose(a, b, rtol=TOLERANCE, atol=TOLERANCE * 1e-3, equal_nan=True)
