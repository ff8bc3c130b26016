"""One trained model, with its view of the engineered columns."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ml4_assets.archive import stored
from ml4_assets.columns import Columns, Floats, Ints, Matrix
from ml4_assets.model.scorers import Scorer

OUTLYING_TAIL = 0.002
"""The share of rows clipped at each end for the models that a few outliers would sway."""


@stored("scaler")
@dataclass(frozen=True, eq=False)
class Scaler:
    """Clips, centres and scales each column, and puts what is missing at the centre."""

    low: Matrix
    high: Matrix
    centre: Matrix
    scale: Matrix

    @classmethod
    def fit(cls, matrix: Matrix, tail: float) -> Self:
        """Learn from a bounded sample. ``tail`` is the share of rows clipped at each end."""
        state = np.array([[0.0], [0], [0], [1]]).repeat(matrix.shape[1], axis=1)
        for i, column in enumerate(matrix.T):
            present = column[~np.isnan(column)]
            if not len(present):
                continue
            sample = present[:: len(present) // 5_000 + 1].astype(np.float64)
            low, high = np.quantile(sample, [tail, 1 - tail])
            if low == high or not tail:
                low, high = present.min(), present.max()
            sample = sample.clip(low, high)
            # A rare flag divided by its tiny deviation would outweigh every other column.
            state[:, i] = low, high, sample.mean(), max(sample.std(), (high - low) / 8) or 1
        return cls(*state.astype(np.float32))

    def apply(self, matrix: Matrix) -> Matrix:
        scaled = (np.minimum(np.maximum(matrix, self.low), self.high) - self.centre) / self.scale
        scaled[np.isnan(scaled)] = 0
        return scaled


@stored("member")
@dataclass(frozen=True, eq=False)
class Member:
    name: str
    features: tuple[str, ...]
    scaler: Scaler | None
    scorer: Scorer
    n_classes: int
    seen: Ints
    """The classes that its training rows held. The others get probability 0."""
    origins: Floats | None = None
    """Taken from the features before they become float32: see `Columns.origins`."""
    target_origin: float = 0
    """Taken from a regression's labels likewise, and given back to its predictions."""

    def matrix(self, columns: Columns) -> Matrix:
        matrix = columns.matrix(self.features, self.origins)
        return matrix if self.scaler is None else self.scaler.apply(matrix)

    def predict(self, columns: Columns) -> Floats:
        """Return rows by classes, or one column for a regression."""
        predicted = self.scorer.predict(self.matrix(columns))
        if not self.n_classes:
            return predicted + self.target_origin
        probabilities = np.zeros((columns.n_rows, self.n_classes))
        if len(self.seen) == 2:
            probabilities[:, self.seen[0]] = 1 - predicted[:, 0]
        probabilities[:, self.seen[-predicted.shape[1] :]] = predicted
        return probabilities
