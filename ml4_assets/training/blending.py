"""Weigh the members, from their out-of-fold predictions."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import rel_entr, softmax

from ml4_assets.columns import Floats
from ml4_assets.config import Ml4Config
from ml4_assets.model.metrics import METRICS, metric_name
from ml4_assets.planning.dataset import Dataset
from ml4_assets.steps.target import Target

_ROWS = 20_000
# What it costs, in log likelihood, to move the weights a nat away from equal shares.
_PRIOR = 10
# Later rows will differ from the folds' by more than sampling explains, so however many rows
# the folds hold, they count as no more than these.
_MOST_EVIDENCE, _MOST_FORWARD_EVIDENCE = 10_000, 350
_FORWARD_SPANS = 5
# A member with less weight than this is not worth fitting and scoring.
_LEAST_SHARE = 0.07


def blend(
    predictions: list[Floats], judged: Dataset, cfg: Ml4Config, families: Sequence[str] = ()
) -> Floats:
    """Return the weights that best trade the likelihood of the labels against equal shares.

    Few rows cannot tell close members apart, and leave the weights nearly equal. Given each
    member's family, the shares are equal between families, or many boosters would outvote the rest.
    """
    rows = judged.isolation.sample(_ROWS)
    prior = np.array([1 / families.count(name) for name in families] or [1.0] * len(predictions))
    prior /= prior.sum()
    judged, scores = judged.take(rows), np.array([predicted[rows] for predicted in predictions])
    row_weights = judged.row_weights
    forward = judged.isolation.times is not None
    evidence = min(
        row_weights.sum() ** 2 / (row_weights @ row_weights),
        _MOST_FORWARD_EVIDENCE if forward else _MOST_EVIDENCE,
    )
    # Each span of time has a noise level of its own, or the wildest would decide for all.
    blocks = judged.isolation.blocks(_FORWARD_SPANS) if forward else np.zeros(len(rows))
    spans = [np.flatnonzero(blocks == block) for block in np.unique(blocks)]
    parts = [(judged.y[span], scores[:, span], row_weights[span]) for span in spans]

    def cost(logits: Floats) -> float:
        shares = softmax(logits)
        surprise = sum(
            weights.sum() * _surprise(y, np.tensordot(shares, part, axes=1), weights, cfg)
            for y, part, weights in parts
        )
        departure = rel_entr(shares, prior).sum()
        return float(evidence * surprise / row_weights.sum() + _PRIOR * departure)

    # A wide step for the slope, since a target far from zero leaves its errors few digits.
    found = minimize(cost, np.log(prior / prior.max()), method="L-BFGS-B", options={"eps": 1e-4})
    shares = softmax(found.x)
    shares[shares < np.minimum(_LEAST_SHARE, prior / 2)] = 0
    return np.asarray(shares / shares.sum())


def _surprise(y: Target, blended: Floats, weights: Floats, cfg: Ml4Config) -> float:
    """Return the mean negative log likelihood under the noise that the metric stands for.

    Every metric of classes is served by good probabilities and a threshold, which comes later.
    """
    if y.n_classes:
        return METRICS["log_loss"].function(y, blended, weights)
    name = metric_name(cfg)
    metric = METRICS["rmse" if name == "r2" else name]
    log_error = np.log(max(metric.function(y, blended, weights), np.finfo(float).tiny))
    return float(log_error / 2 if metric.power else log_error)
