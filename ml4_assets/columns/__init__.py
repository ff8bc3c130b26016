"""Typed arrays: all that steps and models know of data.

From cells to columns, for training and scoring alike:
    frames   a user's frame or record as raw columns, matched by `names`
    values   raw columns as the typed `arrays`, parsing each distinct cell once
    cells    how one cell is parsed, with `durations` and `zones`
    casing   which levels are one word in different cases
    labels   a target's classes and their codes
"""

from ml4_assets.columns.arrays import (
    Bools,
    Column,
    Columns,
    Floats,
    Ints,
    Levels,
    Matrix,
    Strings,
    Times,
    factorize,
    finite,
    is_missing,
)

__all__ = [
    "Bools",
    "Column",
    "Columns",
    "Floats",
    "Ints",
    "Levels",
    "Matrix",
    "Strings",
    "Times",
    "factorize",
    "finite",
    "is_missing",
]
