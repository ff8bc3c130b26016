"""What the steps that turn one string into a fixed number of columns share."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from ml4_assets.columns import Columns, Floats, Ints, Levels
from ml4_assets.recipe import Leakage, Output
from ml4_assets.steps import runs
from ml4_assets.steps.base import LabelFreeStep, Produced, by_name
from ml4_assets.steps.text.bags import Sparse

Vectors = NDArray[np.floating[Any]]

_ITERATIONS = 30
_CHUNK = 512


@dataclass(kw_only=True)
class BlockStep(LabelFreeStep):
    """Keeps its declared width whatever was learned: columns it has nothing for hold zeros."""

    leakage = Leakage.UNSUPERVISED_FITTED
    suffix: ClassVar[str]

    column: str
    width: int

    @abstractmethod
    def encode(self, column: Levels) -> Vectors:
        """Return up to ``width`` numbers for each value that a row holds, in the values' order."""

    def outputs(self) -> list[Output]:
        stem = f"{self.column}_{self.suffix}"
        return [Output(name=f"{stem}_{i}", sources=(self.column,)) for i in range(self.width)]

    def transform(self, columns: Columns) -> Produced:
        column = columns.levels(self.column)
        vectors = self.encode(column)
        # A column per value, and a last one where a missing row's code of -1 points.
        table = np.zeros((self.width, len(vectors) + 1))
        table[: vectors.shape[1], :-1] = vectors.T
        table[:, -1] = np.nan
        return dict(by_name(self._output_names, table.take(column.compact().codes, axis=1)))


def activations(counts: Sparse, topics: Floats, shape: float = 1, rate: float = 0) -> Floats:
    """Fit Poisson counts as mixtures of ``topics`` (columns that sum to 1), under a gamma prior.

    The libraries that learn the topics start and stop by looking at the whole batch, or loop over
    rows in Python. Here a row gets the same values whatever its company.
    """
    mixtures = np.ones((counts.shape[0], topics.shape[1]))
    for first in range(0, len(mixtures), _CHUNK):
        mixture, ratios = mixtures[first : first + _CHUNK], counts[first : first + _CHUNK]
        seen, rows, shares = ratios.data, runs.owners(ratios.indptr), topics[ratios.indices]
        for _ in range(_ITERATIONS):
            ratios.data = seen / (np.einsum("ij,ij->i", mixture[rows], shares) + 1e-10)
            mixture[:] = (mixture * (ratios @ topics) + (shape - 1)) / (1 + rate)
    return mixtures


def some_values(column: Levels, most: int) -> Levels:
    """Return one row for each of at most ``most`` of the values held, to bound a fit's cost."""
    held: Ints = np.flatnonzero(column.counts())
    if len(held) > most:
        held = np.random.default_rng(0).choice(held, most, replace=False)
    return Levels(held, column.values)
