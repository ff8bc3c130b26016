"""Weigh the members, from their out-of-fold predictions."""

from functools import partial
from typing import Any

import numpy as np
from autogluon.core.metrics import get_metric, make_scorer
from autogluon.core.models.greedy_ensemble.ensemble_selection import EnsembleSelection
from sklearn.metrics import log_loss

from ml4_assets.columns import Floats
from ml4_assets.config import Ml4Config
from ml4_assets.model.metrics import METRICS, metric_name
from ml4_assets.planning.dataset import Dataset
from ml4_assets.steps.target import Target, problem_type

_STEPS = 12
_ROWS = 50_000
_RANKING = {"roc_auc": "roc_auc", "pr_auc": "average_precision"}
# A member whose error is within this factor of the best one's is a contender.
_CONTENDING = 1.07


def blend(predictions: list[Floats], judged: Dataset, cfg: Ml4Config) -> Floats:
    """Give half the weight by AutoGluon's greedy selection, and half evenly to the contenders.

    A few folds cannot tell close members apart, least of all when the data shifts.
    """
    rows, y = judged.isolation.sample(_ROWS), judged.y
    problem = problem_type(y.n_classes)
    metric = _metric(metric_name(cfg), y[rows], weighted=judged.weights is not None)
    # AutoGluon rounds errors to six decimals, so a regression's are put in standard deviations.
    zero, unit = (0, 1) if y.n_classes else (y.values.mean(), y.values.std() or 1)
    zero = 0 if METRICS[metric_name(cfg)].power else zero
    columns = slice(None) if problem == "multiclass" else -1
    scores = [(predicted[rows][:, columns] - zero) / unit for predicted in predictions]
    truth = y.values[rows].astype(int) if y.n_classes else (y.values[rows] - zero) / unit
    weights = None if judged.weights is None else judged.weights[rows]
    greedy = EnsembleSelection(_STEPS, problem, metric).fit(scores, truth, sample_weight=weights)
    errors = np.array([metric.error(truth, score, sample_weight=weights) for score in scores])
    # Rounding can put a perfect member's error just under zero.
    contenders = errors <= _CONTENDING * max(errors.min(), 0)
    return np.asarray((greedy.weights_ + contenders / contenders.sum()) / 2, dtype=np.float64)


def _metric(name: str, y: Target, *, weighted: bool) -> Any:
    """Return the AutoGluon metric that stands for the configured one."""
    problem = problem_type(y.n_classes)
    if METRICS[name].power:

        def deviance(truth: Floats, means: Floats, sample_weight: Floats | None = None) -> float:
            return METRICS[name].function(Target(truth), means[:, np.newaxis], sample_weight)

        return make_scorer(name, deviance, optimum=0, greater_is_better=False)
    if not y.n_classes:
        return get_metric(name, problem)
    if name in _RANKING and problem == "binary" and np.ptp(y.values) > 0:
        return get_metric(_RANKING[name], problem)
    # A metric on labels is served by good probabilities and a threshold, which comes later.
    if not weighted:
        return get_metric("log_loss", problem)
    # AutoGluon's own log loss takes no weights.
    loss = partial(log_loss, labels=np.arange(y.n_classes))
    return make_scorer("log_loss", loss, optimum=0, greater_is_better=False, needs_proba=True)
