"""Every metric of some predictions, with intervals that respect groups and time."""

import math
from dataclasses import dataclass

import numpy as np

from ml4_assets.columns import Floats, Ints
from ml4_assets.evaluation.headline import loss_name
from ml4_assets.model.decision import FLOOR, Decision
from ml4_assets.model.metrics import METRICS, Metric, metrics_for
from ml4_assets.planning.dataset import Dataset
from ml4_assets.steps.target import Target

_BLOCKS = 10
LEVEL = 0.95


@dataclass(frozen=True, eq=False)
class Scored:
    """Labelled rows with a model's output for them: rows by classes, or one column."""

    data: Dataset
    scores: Floats
    decision: Decision

    def take(self, rows: Ints) -> "Scored":
        bare = self.data.having(self.data.columns.only([]))
        return Scored(bare.take(rows), self.scores[rows], self.decision)

    def slots(self) -> list[tuple[object, Floats, Floats]]:
        """Return the label, truth and scores of each class: of two classes, the positive alone.

        A regression has one slot, labelled ``None``.
        """
        truths = self.data.y.slots()
        labels = self.data.classes[-len(truths) :] or (None,)
        return list(zip(labels, truths, self.scores.T[-len(truths) :], strict=True))

    def value(self, metric: Metric) -> float:
        return metric.score(self.data.y, self.scores, self.data.weights, self.decision)

    @property
    def loss(self) -> Metric:
        """Log loss or RMSE, which any rows define."""
        return METRICS[loss_name(self.data.y.n_classes > 0)]

    def row_errors(self) -> Floats:
        """Return each row's log loss, or in a regression its absolute error."""
        y = self.data.y
        if not y.n_classes:
            return np.asarray(np.abs(y.values - self.scores[:, 0]))
        stated = self.scores[np.arange(len(y)), y.values.astype(int)]
        return np.asarray(-np.log(np.maximum(stated, FLOOR)))

    def metrics(self) -> dict[str, float]:
        """Return each metric that these rows define: one class alone has no AUC."""
        wanted = metrics_for(self.data.y.n_classes > 0, self.decision)
        values = {name: self.value(metric) for name, metric in wanted.items()}
        return {name: value for name, value in values.items() if not math.isnan(value)}

    def intervals(self) -> dict[str, dict[str, float]]:
        """Return 95% intervals by the jackknife, leaving out blocks of time or of groups."""
        from scipy.special import stdtrit

        parts = self.data.isolation.blocks(_BLOCKS)
        blocks = np.unique(parts)
        if len(blocks) < 2:
            return {}
        replicas = [self.take(np.flatnonzero(parts != block)).metrics() for block in blocks]
        intervals = {}
        for name, value in self.metrics().items():
            if all(name in replica for replica in replicas):
                error = np.std([replica[name] for replica in replicas]) * math.sqrt(len(blocks) - 1)
                reach = float(error * stdtrit(len(blocks) - 1, (1 + LEVEL) / 2))
                low, high = _RANGES.get(name, (0.0, 1.0))
                intervals[name] = {"low": max(value - reach, low), "high": min(value + reach, high)}
        return intervals

    def calibration_error(self) -> float:
        """Return the mean gap between stated and observed rates, over ten equally full bins."""
        weights = self.data.row_weights
        gaps = [
            np.abs(np.bincount(deciles(stated), weights * (stated - truth))).sum()
            for _, truth, stated in self.slots()
        ]
        return float(np.mean(gaps) / weights.sum())


_RANGES = {name: (0.0, math.inf) for name, metric in METRICS.items() if not metric.higher_is_better}
_RANGES["r2"] = (-math.inf, 1.0)


def deciles(scores: Floats) -> Ints:
    """Number ten equally full bins. Ties stay together, or row order would show as error."""
    return np.quantile(scores, np.arange(1, 10) / 10).searchsorted(scores)


def perfect_scores(y: Target) -> Floats:
    """Return the labels as a model would give them: rows by classes, or one column."""
    return np.eye(y.n_classes)[y.values.astype(int)] if y.n_classes else y.values[:, np.newaxis]


def naive(train: Dataset, judged: Dataset, decision: Decision | None = None) -> Scored:
    """Predict the training rows' mean, rate or class shares for every row."""
    train = train.rates()
    average = np.average(perfect_scores(train.y), axis=0, weights=train.weights)
    sizes = np.ones(len(judged)) if judged.exposure is None else judged.exposure
    return Scored(judged, np.outer(sizes, average), decision or Decision())
