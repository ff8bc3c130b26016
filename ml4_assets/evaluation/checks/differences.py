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
        return bool(close(expected[name], actual[name]).all())

    return [name for name in expected if name not in actual or not same(name)]


def close(expected: Column, actual: Column) -> Bools:
    a, b = as_numbers(expected), as_numbers(actual)
    return np.isclose(a, b, rtol=TOLERANCE, atol=TOLERANCE * 1e-3, equal_nan=True)
