"""A skewed quantity, learned as its logarithm so that effects multiply."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ml4_assets.archive import stored
from ml4_assets.columns import Floats, Matrix
from ml4_assets.model.scorers import Scorer, rescaled
from ml4_assets.steps.base import TrainingRows

# Added before the logarithm, as a share of the mean, so that values near zero do not dominate.
_CUSHION = 0.1
_SAMPLE_ROWS = 5_000


@stored("log_scale")
@dataclass(frozen=True)
class LogScale:
    """Takes a label to `log(label + offset)`."""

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
        """Undo the logarithm, but not the offset, up to the highest training label."""
        return np.exp(np.minimum(logs, np.log(self.high + self.offset)))


@stored("exponential")
@dataclass(eq=False)
class Exponential(Scorer):
    """Turns a scorer of logarithms back into one of values."""

    logarithm: Scorer
    scale: LogScale
    lift: float
    """`exp(mean(log y))` is less than `mean(y)`. This factor makes up the difference."""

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
        shares = self.logarithm.contributions(matrix)
        return None if shares is None else rescaled(shares, self._values)

    def _values(self, logs: Floats) -> Floats:
        return self.lift * self.scale.exp(logs) - self.scale.offset
