"""Weigh the members, from their out-of-fold predictions."""

import numpy as np
from autogluon.core.metrics import get_metric
from autogluon.core.models.greedy_ensemble.ensemble_selection import EnsembleSelection

from ml4_assets.config import Ml4Config
from ml4_assets.ingest.columns import Floats
from ml4_assets.model.metrics import metric_name
from ml4_assets.planning.dataset import Dataset

_STEPS = 12
_ROWS = 50_000
_RANKING = {"roc_auc": "roc_auc", "pr_auc": "average_precision"}
# A member whose error is within this factor of the best one's is a contender.
_CONTENDING = 1.07


def blend(predictions: list[Floats], judged: Dataset, cfg: Ml4Config) -> Floats:
    """Give half the weight by AutoGluon's greedy selection, and half evenly to the contenders.

    A few folds cannot tell close members apart, least of all when the data shifts.
    """
    rows, y, name = judged.isolation.sample(_ROWS), judged.y, metric_name(cfg)
    problem = {0: "regression", 2: "binary"}.get(y.n_classes, "multiclass")
    # A metric on labels is served by good probabilities and a threshold, which comes later.
    ranks = name in _RANKING and problem == "binary" and np.ptp(y.values[rows]) > 0
    metric = get_metric(_RANKING[name] if ranks else "log_loss" if y.n_classes else name, problem)
    unit = 1 if y.n_classes else y.values.std() or 1
    columns = slice(None) if problem == "multiclass" else -1
    scores = [predicted[rows][:, columns] / unit for predicted in predictions]
    truth = y.values[rows].astype(int) if y.n_classes else y.values[rows] / unit
    weights = None if judged.weights is None else judged.weights[rows]
    greedy = EnsembleSelection(_STEPS, problem, metric).fit(scores, truth, sample_weight=weights)
    errors = np.array([metric.error(truth, score, sample_weight=weights) for score in scores])
    contenders = errors <= _CONTENDING * errors.min()
    return np.asarray((greedy.weights_ + contenders / contenders.sum()) / 2, dtype=np.float64)
