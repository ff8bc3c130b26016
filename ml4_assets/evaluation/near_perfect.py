"""The fewest columns behind a holdout score that is too good to take on trust."""

from collections.abc import Collection

import numpy as np

from ml4_assets.evaluation.importance import permutation_importance
from ml4_assets.evaluation.metrics import Scored
from ml4_assets.model import Model
from ml4_assets.model.metrics import METRICS

NEAR_PERFECT = 0.99
"""In ROC AUC, or R²."""
_ROWS = 2_000
_MOST_COLUMNS = 12
# Shuffled columns add noise, so the ones that are kept need not give quite the whole score.
_SLACK = 0.03


def yardstick(classifies: bool) -> str:
    return "roc_auc" if classifies else "r2"


def fewest_columns(model: Model, holdout: Scored) -> list[str] | None:
    """Name the columns that keep a near-perfect score when all others are shuffled.

    The list is empty if it takes more than a dozen, and ``None`` if the score is not near perfect.
    """
    metric = METRICS[yardstick(bool(holdout.data.y.n_classes))]
    if not holdout.value(metric) >= NEAR_PERFECT:
        return None
    data = holdout.data.sample(_ROWS)
    order = np.random.default_rng(model.config.training.seed).permutation(len(data))
    shuffled = data.columns.only(model.input_names).take(order)

    def score(kept: Collection[str]) -> float:
        scores = model.predict_columns(shuffled.updated(data.columns.only(kept)))
        return Scored(data, scores, model.decision).value(metric)

    bar = score(model.input_names) - _SLACK
    columns = list(permutation_importance(model, data)[0])[:_MOST_COLUMNS]
    if not score(columns) >= bar:
        return []
    for name in reversed(columns.copy()):
        if score(rest := [other for other in columns if other != name]) >= bar:
            columns = rest
    return columns
