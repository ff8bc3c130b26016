"""How far the truth may lie from a regression's prediction, row by row."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ml4_assets.archive import stored
from ml4_assets.columns import Columns, Floats, Matrix
from ml4_assets.errors import InputError
from ml4_assets.model.scorers import Scorer
from ml4_assets.steps.chain import Chain

_POINTS = 401


def summarise(values: Floats) -> Floats:
    """Return evenly spaced quantiles, placed so that a new value falls below each at its rate."""
    return np.asarray(np.quantile(values, np.linspace(0, 1, _POINTS), method="weibull"))


def quantile_of(summary: Floats, level: float) -> float:
    return float(np.interp(level, np.linspace(0, 1, len(summary)), summary))


def quantile_levels(asked: Sequence[float]) -> list[float]:
    """Return the distinct levels that a user asked for, in their order."""
    levels = np.atleast_1d(asked)
    if not len(levels) or levels.dtype.kind != "f" or not np.all((levels > 0) & (levels < 1)):
        raise InputError(
            f"Quantiles must lie between 0 and 1, as in [0.1, 0.5, 0.9], and {asked!r} do not."
        )
    return list(dict.fromkeys(levels.tolist()))


@dataclass(frozen=True, eq=False)
class Estimate:
    """A regression's predictions for some rows."""

    columns: Columns
    """Engineered."""
    values: Floats
    exposure: Floats | None = None

    @property
    def noise(self) -> Floats | float:
        """Errors add up as chance does: over four times the exposure they are twice as large."""
        return 1 if self.exposure is None else np.sqrt(self.exposure)


@stored("error_size")
@dataclass(frozen=True, eq=False)
class ErrorSize:
    """Predicts the size of a row's error, relative to the average row's."""

    encoder: Chain
    """Gives each category the mean size of its errors."""
    features: tuple[str, ...]
    scorer: Scorer

    def matrix(self, columns: Columns, predicted: Floats) -> Matrix:
        return np.column_stack([columns.matrix(self.features), predicted]).astype(np.float32)

    def predict(self, columns: Columns, predicted: Floats) -> Floats:
        return self.scorer.predict(self.matrix(self.encoder.transform(columns), predicted))[:, 0]


@stored("spread")
@dataclass(frozen=True, eq=False)
class Spread:
    """Out-of-fold errors, in units of their predicted size, for bands of the prediction.

    The size follows whatever column makes a row uncertain. The bands follow the errors' shape,
    which is seldom the same for low and high predictions.
    """

    size: ErrorSize | None
    """``None`` where no column tells it."""
    centres: Floats
    """Each band's median prediction. Rows between two take from both."""
    errors: Floats
    """A summary of each band."""
    zeros: Floats
    """The share of each band's labels that are 0."""

    def quantiles(self, estimate: Estimate, levels: Sequence[float]) -> Floats:
        """Return rows by levels. A higher level never gets a lower value."""
        predicted, size = estimate.values, estimate.noise
        if self.size is not None:
            size = size * self.size.predict(estimate.columns, predicted)
        by_band = ([quantile_of(summary, level) for summary in self.errors] for level in levels)
        errors = [size * np.interp(predicted, self.centres, values) for values in by_band]
        return np.asarray((predicted + np.array(errors)).T)

    def zero_share(self, predicted: Floats) -> Floats:
        return np.asarray(np.interp(predicted, self.centres, self.zeros))
