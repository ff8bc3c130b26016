"""A skewed quantity, learned as its logarithm so that effects multiply."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ml4_assets.archive import stored
from ml4_assets.ingest.columns import Floats
from ml4_assets.model.scorers import Matrix, Scorer
from ml4_assets.steps.base import TrainingRows

# Added before the logarithm, as a share of the mean, so that values near zero do not dominate.
_CUSHION = 0.1
_SAMPLE_ROWS = 5_000


@stored("log_scale")
@dataclass(frozen=True)
class LogScale:
    offset: float
    low: float
    high: float
    """The range of the training labels, which bounds what is learned and predicted."""

    @classmethod
    def of(cls, labels: Floats) -> Self:
        floor = min(labels.min(), 0)
        offset = _CUSHION * (labels.mean() - floor) - floor
        return cls(float(offset), float(labels.min()), float(labels.max()))

    def apply(self, labels: Floats) -> Floats:
        return np.asarray(np.log(labels.clip(self.low) + self.offset))

    def exp(self, logs: Floats) -> Floats:
        """Return values that still hold the offset."""
        return np.exp(np.minimum(logs, np.log(self.high + self.offset)))


@stored("exponential")
@dataclass(eq=False)
class Exponential(Scorer):
    logarithm: Scorer
    scale: LogScale
    lift: float
    """A mean logarithm stands for less than the mean. This factor makes up the difference."""

    @classmethod
    def fit(cls, logarithm: Scorer, scale: LogScale, rows: TrainingRows) -> Self:
        some = slice(None, None, len(rows.y) // _SAMPLE_ROWS + 1)
        weights = None if rows.weights is None else rows.weights[some]
        predicted = scale.exp(logarithm.predict(rows.matrix[some])[:, 0])
        truth = rows.y.values[some] + scale.offset
        lift = np.average(truth, weights=weights) / np.average(predicted, weights=weights)
        return cls(logarithm, scale, float(lift))

    def predict(self, matrix: Matrix) -> Floats:
        return self._values(self.logarithm.predict(matrix))

    def contributions(self, matrix: Matrix) -> Floats | None:
        """Share out the distance from the base value as the logarithm's is shared."""
        if (shares := self.logarithm.contributions(matrix)) is None:
            return None
        base, moved = shares[..., -1:], shares[..., :-1].sum(axis=2, keepdims=True)
        moved = np.where(np.abs(moved) < 1e-6, 1e-6, moved)
        slope = (self._values(base + moved) - self._values(base)) / moved
        return np.concatenate([shares[..., :-1] * slope, self._values(base)], axis=2)

    def _values(self, logs: Floats) -> Floats:
        return self.lift * self.scale.exp(logs) - self.scale.offset
