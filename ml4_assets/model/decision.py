"""From a blend's output to what a user is told: probabilities and labels, or values and bounds."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ml4_assets.archive import stored
from ml4_assets.columns import Bools, Floats, Ints
from ml4_assets.config.training import TrainingConfig
from ml4_assets.errors import InputError
from ml4_assets.model.scorers import rescaled, softmax
from ml4_assets.model.spread import Estimate, Spread, quantile_of

# Keeps a class that a member never saw, or gave no vote, from costing an infinite log loss.
FLOOR = 1e-6


@stored("decision")
@dataclass(frozen=True, eq=False)
class Decision:
    """It is learned from out-of-fold predictions, and sums them up well enough to be retaken."""

    sharpness: float = 1
    """Multiplies the log probabilities: the inverse of a temperature."""
    offsets: tuple[float, ...] = (0,)
    """Added to each class's log probability, to undo resampling."""
    threshold: float | None = None
    radius: float = 0
    """The conformal bound: on |error|, or on 1 minus the true class's probability."""
    coverage: float = 0.9
    costs: tuple[float, float] | None = None
    """Of a false positive, and of a false negative."""
    limits: tuple[float, float] = (-math.inf, math.inf)
    """What a regression's target never passes."""
    least_mean: float | None = None
    """The lowest prediction of a model that is judged by a deviance, which needs it above 0."""
    balance: float = 1
    """Multiplies such a model's predictions, which would otherwise add up to too little."""
    doubts: Floats | None = None
    """A summary of what ``radius`` bounds."""
    cuts: dict[str, float] | None = None
    """A binary model's best threshold for each metric on labels."""
    spread: Spread | None = None

    def under(self, settings: TrainingConfig) -> "Decision":
        """Take the decisions that these settings ask for."""
        if self.doubts is None:
            raise _too_old("decide anew")
        costs = binary_costs(settings, binary=self.cuts is not None)
        tuned = (self.cuts or {}).get(settings.decision_metric or settings.eval_metric or "")
        threshold = settings.decision_threshold or cheapest_threshold(costs) or tuned
        return replace(
            self,
            threshold=threshold if self.cuts else None,
            radius=quantile_of(self.doubts, settings.coverage),
            coverage=settings.coverage,
            costs=costs,
        )

    def calibrate(self, blended: Floats) -> Floats:
        if blended.shape[1] == 1:
            return self._possible(blended * self.balance)
        return softmax(np.log(np.maximum(blended, FLOOR)) * self.sharpness + self.offsets)

    def limit_reasons(self, shares: Floats) -> Floats:
        """Scale a regression's contributions, the base last, as `calibrate` moves their sum."""
        shares = shares * self.balance
        totals = shares.sum(axis=1, keepdims=True)
        return np.where(self._possible(totals) == totals, shares, rescaled(shares, self._possible))

    def choose(self, probabilities: Floats) -> Ints:
        if self.threshold is None:
            return np.asarray(probabilities.argmax(axis=1))
        return (probabilities[:, 1] >= self.threshold).astype(np.intp)

    def plausible(self, probabilities: Floats) -> Bools:
        """Mark the classes in each row's conformal set."""
        return 1 - probabilities <= self.radius

    def quantiles(self, estimate: Estimate, levels: Sequence[float]) -> Floats:
        """Return rows by levels."""
        if self.spread is None:
            raise _too_old("give quantiles")
        values = self.spread.quantiles(estimate, levels).clip(*self.limits)
        return np.where(np.array(levels) < self._zero_share(estimate.values), 0, values)

    def interval(self, estimate: Estimate) -> Floats:
        """Return each row's lower and upper bound, which have its prediction between them."""
        predicted = estimate.values
        if self.spread is None:
            return np.add.outer(predicted, [-self.radius, self.radius])
        tail = (1 - self.coverage) / 2
        lower, upper, short = self.quantiles(estimate, [tail, 1 - tail, self.coverage]).T
        # Where 0 is common nothing falls below the interval, so all its misses may be above.
        upper = np.where(tail < self._zero_share(predicted)[:, 0], short, upper)
        return np.column_stack([np.minimum(lower, predicted), np.maximum(upper, predicted)])

    def _possible(self, values: Floats) -> Floats:
        return np.minimum(np.maximum(values, self.least_mean or self.limits[0]), self.limits[1])

    def _zero_share(self, predicted: Floats) -> Floats:
        assert self.spread is not None
        return (self.spread.zero_share(predicted) * (self.limits[0] == 0))[:, np.newaxis]


def binary_costs(settings: TrainingConfig, *, binary: bool) -> tuple[float, float] | None:
    if settings.costs is None:
        return None
    if not binary:
        raise InputError("training.costs needs a target of two classes. Remove the setting.")
    return settings.costs.false_positive, settings.costs.false_negative


def cheapest_threshold(costs: tuple[float, float] | None) -> float | None:
    """Return the probability past which a yes is expected to cost less than a no."""
    return costs and costs[0] / sum(costs)


def _too_old(action: str) -> InputError:
    return InputError(f"This model was trained before 0.3.0, and cannot {action}. Train it again.")
