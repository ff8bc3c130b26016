"""How predictions are scored, in training and in measures alike."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ml4_assets.columns import Floats
from ml4_assets.config import Ml4Config
from ml4_assets.errors import InputError, quoted
from ml4_assets.model.decision import FLOOR, Decision
from ml4_assets.steps.target import Target

_Function = Callable[[Target, Floats, Floats | None], float]


@dataclass(frozen=True)
class Metric:
    function: _Function
    classifies: bool
    higher_is_better: bool = True
    needs_labels: bool = False

    def score(self, y: Target, scores: Floats, weights: Floats | None, decision: Decision) -> float:
        """Score rows by classes, or one column of values. NaN where the metric is undefined."""
        given = np.eye(y.n_classes)[decision.choose(scores)] if self.needs_labels else scores
        return float(self.function(y, given, weights))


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


def _roc_auc(truth: Floats, given: Floats, weights: Floats) -> float:
    from sklearn.metrics import roc_auc_score

    return float(roc_auc_score(truth.astype(bool), given, sample_weight=weights))


def _pr_auc(truth: Floats, given: Floats, weights: Floats) -> float:
    from sklearn.metrics import average_precision_score

    return float(average_precision_score(truth.astype(bool), given, sample_weight=weights))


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


METRICS = {
    "roc_auc": Metric(_per_class(_roc_auc), classifies=True),
    "pr_auc": Metric(_per_class(_pr_auc), classifies=True),
    "log_loss": Metric(_log_loss, classifies=True, higher_is_better=False),
    "accuracy": Metric(_accuracy, classifies=True, needs_labels=True),
    "balanced_accuracy": Metric(_balanced_accuracy, classifies=True, needs_labels=True),
    "f1": Metric(_per_class(_f1), classifies=True, needs_labels=True),
    "rmse": Metric(_rmse, classifies=False, higher_is_better=False),
    "mae": Metric(_mae, classifies=False, higher_is_better=False),
    "r2": Metric(_r2, classifies=False),
}


def metrics_for(classifies: bool) -> dict[str, Metric]:
    return {name: metric for name, metric in METRICS.items() if metric.classifies == classifies}


def metric_name(cfg: Ml4Config) -> str:
    """Return the metric that a resolved config asks for, or its problem type's default."""
    problem = cfg.data.problem_type
    name = cfg.training.eval_metric or {"binary": "roc_auc", "multiclass": "log_loss"}.get(
        str(problem), "rmse"
    )
    if name not in (suitable := metrics_for(problem != "regression")):
        raise InputError(
            f"training.eval_metric {name!r} does not suit a {problem} target. "
            f"Choose one of {quoted(suitable)}."
        )
    return name
