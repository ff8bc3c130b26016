"""Scores for given labels, with no model behind them."""

from ml4_assets.columns import Columns
from ml4_assets.evaluation.metrics import Scored
from ml4_assets.model.decision import Decision
from ml4_assets.planning.dataset import Dataset
from ml4_assets.splits import Isolation
from ml4_assets.steps.target import Target


def scored(y, scores, n_classes=0, weights=None, **keys):
    data = Dataset(
        Columns({}, len(y)), Target(y * 1.0, n_classes), Isolation(len(y), **keys), (), weights
    )
    return Scored(data, scores, Decision())
