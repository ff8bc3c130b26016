"""Cells that hold several numbers."""

import re
from dataclasses import dataclass

import numpy as np

from ml4_assets.columns import Columns, Floats, Strings, finite
from ml4_assets.columns.cells import is_placeholder, number
from ml4_assets.recipe import Leakage, Output
from ml4_assets.steps.base import LabelFreeStep, Produced, by_name
from ml4_assets.steps.text.bags import once_per_column

_SUMMARIES = ("MEAN", "MIN", "MAX", "FIRST", "LAST", "COUNT")
_NUMPY = re.compile(r"np\.\w+|array|tensor|,\s*dtype=[\w.]+")
_UNBRACKET = str.maketrans("[](){}", " " * 6)


@dataclass(kw_only=True)
class Vector(LabelFreeStep):
    """`<COL>_0`, `<COL>_1` and so on. A cell of another length is missing in all of them.

    With no ``length``: `<COL>_MEAN`, `_MIN`, `_MAX`, `_FIRST`, `_LAST` and `_COUNT`.
    """

    kind = "vector"
    leakage = Leakage.ROW_LOCAL

    column: str
    length: int | None = None

    def outputs(self) -> list[Output]:
        parts = range(self.length) if self.length else _SUMMARIES
        return [Output(name=f"{self.column}_{part}", sources=(self.column,)) for part in parts]

    def transform(self, columns: Columns) -> Produced:
        column = columns.levels(self.column)
        vectors = vectors_of(column.values)
        # A row per value, and a last one where a missing row's code of -1 points.
        table = np.full((len(vectors) + 1, len(self._output_names)), np.nan)
        for at in column.counts().nonzero()[0].tolist():
            if self.fits(vector := vectors[at]):
                table[at] = vector if self.length else _summary(vector)
        return dict(by_name(self._output_names, finite(table.T.take(column.codes, axis=1))))

    def fits(self, vector: Floats) -> bool:
        return len(vector) == self.length if self.length else len(vector) > 0


@once_per_column
def vectors_of(values: Strings) -> list[Floats]:
    return list(map(_numbers_in, values))


def _numbers_in(text: str) -> Floats:
    """Read a list as Python, NumPy, JSON or PostgreSQL writes it. Anything else is empty."""
    if "(" in text:
        text = _NUMPY.sub("", text)
    items = text.translate(_UNBRACKET).split(next((mark for mark in "|;," if mark in text), None))
    try:
        return np.array(items, dtype=np.float64)
    except ValueError:
        numbers = np.array(list(map(number, items)))
        gaps = (items[at] for at in np.flatnonzero(np.isnan(numbers)))
        return numbers if all(map(is_placeholder, gaps)) else np.empty(0)


def _summary(vector: Floats) -> list[float]:
    if not len(known := vector[~np.isnan(vector)]):
        return [np.nan] * (len(_SUMMARIES) - 1) + [0]
    return [known.mean(), known.min(), known.max(), known[0], known[-1], len(known)]
