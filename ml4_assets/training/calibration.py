"""Fit a model's decision rules on out-of-fold predictions."""

import math
from dataclasses import replace

import numpy as np
from scipy.optimize import minimize

from ml4_assets.columns import Floats
from ml4_assets.config import Ml4Config
from ml4_assets.model.decision import FLOOR, Decision
from ml4_assets.model.metrics import METRICS, metric_name
from ml4_assets.model.scorers import softmax
from ml4_assets.planning.dataset import Dataset

# Pulls the correction toward none, as much as this many rows that needed none would.
_PRIOR_ROWS = 20


def fit_decision(blended: Floats, data: Dataset, cfg: Ml4Config) -> Decision:
    settings, y = cfg.training, data.y
    if not y.n_classes:
        return Decision(radius=_conformal(np.abs(y.values - blended[:, 0]), settings.coverage))
    resampled = bool(cfg.sampling.method or cfg.sampling.outlier_fraction)
    decision = _scaling(blended, data, resampled) if settings.calibrate or resampled else Decision()
    probabilities = decision.calibrate(blended)
    doubts = 1 - probabilities[np.arange(len(y)), y.values.astype(int)]
    threshold = _threshold(probabilities, data, cfg) if y.n_classes == 2 else None
    return replace(decision, threshold=threshold, radius=_conformal(doubts, settings.coverage))


def _scaling(blended: Floats, data: Dataset, with_offsets: bool) -> Decision:
    """Minimise log loss over a temperature and, after resampling, an offset per class."""
    logs, truth = (
        np.log(np.maximum(blended, FLOOR)),
        np.eye(data.y.n_classes)[data.y.values.astype(int)],
    )
    weights = np.ones(len(data)) if data.weights is None else data.weights

    def loss(params: Floats) -> tuple[float, Floats]:
        probabilities = softmax(logs * params[0] + params[1:])
        errors = (probabilities - truth) * weights[:, np.newaxis]
        fit = -weights @ np.log((probabilities * truth).sum(axis=1))
        slope = np.sum(errors * logs) + _PRIOR_ROWS * (params[0] - 1)
        value = fit + _PRIOR_ROWS * (params[0] - 1) ** 2 / 2
        return value / len(data), np.append(slope, errors.sum(axis=0)) / len(data)

    # The temperature stays positive, so that calibration never reorders rows.
    bounds = [(0.2, 3), *[(-10, 10) if with_offsets else (0, 0)] * data.y.n_classes]
    best = minimize(loss, np.append(1, np.zeros(data.y.n_classes)), jac=True, bounds=bounds).x
    return Decision(float(best[0]), tuple(best[1:].tolist()))


def _threshold(probabilities: Floats, data: Dataset, cfg: Ml4Config) -> float | None:
    metric = METRICS[cfg.training.decision_metric or metric_name(cfg)]
    if cfg.training.decision_threshold or not metric.needs_labels:
        return cfg.training.decision_threshold
    cuts = [0.5, *np.unique(np.quantile(probabilities[:, 1], np.linspace(0.01, 0.995, 60)))]

    def score(cut: float) -> float:
        return metric.score(data.y, probabilities, data.weights, Decision(threshold=cut))

    return float(max(cuts, key=score))


def _conformal(scores: Floats, coverage: float) -> float:
    """Return the split-conformal quantile, or the largest score when there are too few."""
    rank = min(math.ceil((len(scores) + 1) * coverage), len(scores))
    return float(np.partition(scores, rank - 1)[rank - 1])
