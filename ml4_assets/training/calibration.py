"""Fit a model's decision rules on out-of-fold predictions."""

import math
from dataclasses import replace
from typing import get_args

import numpy as np
from scipy.optimize import minimize

from ml4_assets.columns import Floats
from ml4_assets.config import Ml4Config
from ml4_assets.config.training import LabelMetric
from ml4_assets.model.decision import FLOOR, Decision
from ml4_assets.model.metrics import METRICS, metric_name
from ml4_assets.model.scorers import softmax
from ml4_assets.model.spread import Estimate, summarise
from ml4_assets.planning.dataset import Dataset
from ml4_assets.steps.target import Target
from ml4_assets.training.spread import fit_spread

# Pulls the correction toward none, as much as this many rows that needed none would.
_PRIOR_ROWS = 20
# As a share of the mean. A deviance is infinite where 0 is predicted and something happens.
_LEAST_MEAN = 1e-3


def fit_decision(blended: Floats, data: Dataset, cfg: Ml4Config) -> Decision:
    """``data`` holds the rows that were predicted, with the columns that intervals may read."""
    fit = _for_classes if data.y.n_classes else _for_values
    return fit(blended, data, cfg).under(cfg.training)


def limited(decision: Decision, y: Target, cfg: Ml4Config) -> Decision:
    """Keep a regression to the sign of these labels, and a share to at most 1."""
    if y.n_classes:
        return decision
    low, high = y.values.min(), y.values.max()
    if METRICS[metric_name(cfg)].power:
        least_mean = float(_LEAST_MEAN * np.average(y.values, weights=y.exposure))
        return replace(decision, limits=(0, math.inf), least_mean=least_mean)
    is_share = 0 <= low < high <= 1 and y.exposure is None
    most = 1 if is_share else 0 if low < high <= 0 else math.inf
    return replace(decision, limits=(0 if low >= 0 else -math.inf, most))


def _for_values(blended: Floats, data: Dataset, cfg: Ml4Config) -> Decision:
    decision = limited(Decision(), data.y, cfg)
    # In a forward run the gap between the totals is a trend's or a season's, and may not last.
    if decision.least_mean and data.isolation.times is None:
        both = np.column_stack([data.y.values, decision.calibrate(blended)])
        actual, expected = np.average(both, axis=0, weights=data.weights)
        decision = replace(decision, balance=float(actual / expected))
    exposure = np.ones(len(data)) if data.y.exposure is None else data.y.exposure
    truth, predicted = data.y.values * exposure, decision.calibrate(blended)[:, 0] * exposure
    spread = fit_spread(
        replace(data, y=Target(truth)), Estimate(data.columns, predicted, exposure), cfg
    )
    return replace(decision, doubts=summarise(np.abs(truth - predicted)), spread=spread)


def _for_classes(blended: Floats, data: Dataset, cfg: Ml4Config) -> Decision:
    y, resampled = data.y, bool(cfg.sampling.method or cfg.sampling.outlier_fraction)
    scaled = cfg.training.calibrate or resampled
    decision = _scaling(blended, data, resampled) if scaled else Decision()
    probabilities = decision.calibrate(blended)
    doubts = summarise(1 - probabilities[np.arange(len(y)), y.values.astype(int)])
    cuts = _best_cuts(probabilities[:, 1], data) if y.n_classes == 2 else None
    return replace(decision, doubts=doubts, cuts=cuts)


def _scaling(blended: Floats, data: Dataset, with_offsets: bool) -> Decision:
    """Minimise log loss over a temperature and, after resampling, an offset per class."""
    logs, weights = np.log(np.maximum(blended, FLOOR)), data.row_weights
    truth = np.eye(data.y.n_classes)[data.y.values.astype(int)]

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


def _best_cuts(positive: Floats, data: Dataset) -> dict[str, float]:
    """Tune a threshold for every metric on labels, so that the choice of one needs no rows."""
    tried = [0.5, *np.unique(np.quantile(positive, np.linspace(0.01, 0.995, 60)))]
    edges = np.unique([0, *tried])
    # Rows of one class between two cuts are all decided alike, so one weighted row stands for them.
    cells = 2 * (np.searchsorted(edges, positive, "right") - 1) + data.y.values.astype(int)
    weights = np.bincount(cells, data.weights).astype(np.float64)
    held = np.flatnonzero(weights)
    y, stated = Target((held % 2).astype(float), 2), np.column_stack([1 - edges, edges])[held // 2]

    def best(name: str) -> float:
        score = METRICS[name].score
        scores = {cut: score(y, stated, weights[held], Decision(threshold=cut)) for cut in tried}
        return float(max(scores, key=scores.__getitem__))

    return {name: best(name) for name in get_args(LabelMetric)}
