"""How predictions are scored, in training and in measures alike."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import get_args

import numpy as np

from ml4_assets.columns import Floats
from ml4_assets.config import Ml4Config
from ml4_assets.config.training import Metric as MetricName
from ml4_assets.errors import InputError, quoted
from ml4_assets.model.decision import FLOOR, Decision, binary_costs, cheapest_threshold
from ml4_assets.steps.target import Target

_Function = Callable[[Target, Floats, Floats | None], float]


@dataclass(frozen=True)
class Metric:
    function: _Function
    classifies: bool
    higher_is_better: bool = True
    needs_labels: bool = False
    power: float | None = None
    """A deviance's place in the Tweedie family."""

    def score(self, y: Target, scores: Floats, weights: Floats | None, decision: Decision) -> float:
        """Score rows by classes, or one column of values. NaN where the metric is undefined."""
        if y.exposure is not None:  # rates are judged as the totals that they stand for
            weights = None if weights is None else weights / y.exposure
            scores, y = scores * y.exposure[:, np.newaxis], Target(y.values * y.exposure)
        given = np.eye(y.n_classes)[decision.choose(scores)] if self.needs_labels else scores
        return float(self.function(y, given, weights))


class _Cost(Metric):
    """The mean cost of a row, which is the share of errors when each weighs what it costs."""

    def score(self, y: Target, scores: Floats, weights: Floats | None, decision: Decision) -> float:
        costs = np.take(decision.costs or (1, 1), y.values.astype(int))
        weighed = costs if weights is None else costs * weights
        wrong = 1 - super().score(y, scores, weighed, decision)
        return float(wrong * np.average(costs, weights=weights))


def _per_class(function: Callable[[Floats, Floats, Floats], float]) -> _Function:
    """Score the positive class; of three or more, average over those that can be scored."""

    def metric(y: Target, scores: Floats, weights: Floats | None) -> float:
        slots, weights = y.slots(), np.ones(len(y)) if weights is None else weights
        values = [
            function(truth, given, weights)
            for truth, given in zip(slots, scores.T[-len(slots) :], strict=True)
            if 0 < truth.sum() < len(truth)
        ]
        return float(np.mean(values)) if values else np.nan

    return metric


def _found(truth: Floats, given: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Return the weight of the true and the false positives as the threshold falls, from none.

    Intervals take hundreds of these curves, and scikit-learn's cost ten times as much.
    """
    order = np.argsort(-given)
    ends = np.append(np.flatnonzero(np.diff(given.take(order))), len(order) - 1)
    hits, misses = ((weights * t).take(order).cumsum().take(ends) for t in (truth, 1 - truth))
    return np.append(0, hits), np.append(0, misses)


def _roc_auc(truth: Floats, given: Floats, weights: Floats) -> float:
    hits, misses = _found(truth, given, weights)
    return float(np.trapezoid(hits, misses) / (hits[-1] * misses[-1] or np.nan))


def _pr_auc(truth: Floats, given: Floats, weights: Floats) -> float:
    hits, misses = _found(truth, given, weights)
    precisions = hits / np.where(hits > 0, hits + misses, 1)
    return float(np.diff(hits) @ precisions[1:] / (hits[-1] or np.nan))


def _f1(truth: Floats, given: Floats, weights: Floats) -> float:
    return float(2 * weights @ (truth * given) / (weights @ (truth + given)))


def _of_truth(y: Target, scores: Floats) -> Floats:
    return np.asarray(scores[np.arange(len(y)), y.values.astype(int)])


def _log_loss(y: Target, scores: Floats, weights: Floats | None) -> float:
    return float(-np.average(np.log(np.maximum(_of_truth(y, scores), FLOOR)), weights=weights))


def _accuracy(y: Target, chosen: Floats, weights: Floats | None) -> float:
    return float(np.average(_of_truth(y, chosen), weights=weights))


def _balanced_accuracy(y: Target, chosen: Floats, weights: Floats | None) -> float:
    codes, weights = y.values.astype(int), np.ones(len(y)) if weights is None else weights
    return _accuracy(y, chosen, weights / np.bincount(codes, weights)[codes])


def _rmse(y: Target, scores: Floats, weights: Floats | None) -> float:
    return float(np.sqrt(np.average((y.values - scores[:, 0]) ** 2, weights=weights)))


def _mae(y: Target, scores: Floats, weights: Floats | None) -> float:
    return float(np.average(np.abs(y.values - scores[:, 0]), weights=weights))


def _r2(y: Target, scores: Floats, weights: Floats | None) -> float:
    spread = _rmse(y, np.full((len(y), 1), np.average(y.values, weights=weights)), weights)
    return 1 - (_rmse(y, scores, weights) / spread) ** 2 if spread else np.nan


def _deviance(power: float) -> Metric:
    def deviance(y: Target, scores: Floats, weights: Floats | None) -> float:
        from sklearn.metrics import mean_tweedie_deviance

        if y.values.min() < 0:
            return np.nan
        means = np.maximum(scores[:, 0], FLOOR * (y.values.mean() or 1))
        return float(mean_tweedie_deviance(y.values, means, sample_weight=weights, power=power))

    return Metric(deviance, classifies=False, higher_is_better=False, power=power)


METRICS = {
    "roc_auc": Metric(_per_class(_roc_auc), classifies=True),
    "pr_auc": Metric(_per_class(_pr_auc), classifies=True),
    "log_loss": Metric(_log_loss, classifies=True, higher_is_better=False),
    "accuracy": Metric(_accuracy, classifies=True, needs_labels=True),
    "balanced_accuracy": Metric(_balanced_accuracy, classifies=True, needs_labels=True),
    "f1": Metric(_per_class(_f1), classifies=True, needs_labels=True),
    "cost": _Cost(_accuracy, classifies=True, higher_is_better=False, needs_labels=True),
    "rmse": Metric(_rmse, classifies=False, higher_is_better=False),
    "mae": Metric(_mae, classifies=False, higher_is_better=False),
    "r2": Metric(_r2, classifies=False),
    "poisson_deviance": _deviance(1),
    "tweedie_deviance": _deviance(1.5),
}


def metrics_for(classifies: bool, decision: Decision) -> dict[str, Metric]:
    """Return the metrics worth reporting: costs and deviances only of a model made for them."""
    return {
        name: metric
        for name, metric in METRICS.items()
        if metric.classifies == classifies
        and (name != "cost" or decision.costs)
        and (not metric.power or decision.least_mean is not None)
    }


def plain_decision(cfg: Ml4Config) -> Decision:
    """Return the decision by which to judge scores that come without a model of their own."""
    costs = binary_costs(cfg.training, binary=cfg.data.problem_type == "binary")
    least_mean = 0 if METRICS[metric_name(cfg)].power else None
    return Decision(threshold=cheapest_threshold(costs), costs=costs, least_mean=least_mean)


def metric_name(cfg: Ml4Config) -> str:
    """Return the metric that a resolved config asks for, or its problem type's default."""
    problem = cfg.data.problem_type
    name = cfg.training.eval_metric or {"binary": "roc_auc", "multiclass": "log_loss"}.get(
        str(problem), "poisson_deviance" if cfg.data.exposure_column else "rmse"
    )
    binary_costs(cfg.training, binary=problem == "binary")  # refuses any that do not suit it
    suitable = [
        n for n in get_args(MetricName) if METRICS[n].classifies != (problem == "regression")
    ]
    if name not in suitable:
        raise InputError(
            f"training.eval_metric {name!r} does not suit a {problem} target. "
            f"Choose one of {quoted(suitable)}."
        )
    return name
