"""A few points that stand for a model's predictions, so that pictures need none of the rows."""

from collections.abc import Iterator
from typing import TypedDict

import numpy as np

from ml4_assets.columns import Floats, Ints
from ml4_assets.evaluation.metrics import Scored

_MOST_CLASSES = 6
_ROC_POINTS = 80
_BINS = 10
_QUANTILES = {"90th percentile": 0.9, "median": 0.5, "10th percentile": 0.1}


class Curve(TypedDict):
    label: str
    x: list[float]
    y: list[float]


def curves(scored: Scored, classes: list[str]) -> dict[str, list[Curve]]:
    """Trace the positive class, or the commonest of three or more, or a regression's errors."""
    y, weights = scored.data.y, scored.data.weights
    weights = np.ones(len(y)) if weights is None else weights
    truths = y.slots()
    slots = list(zip(classes or ["mean"], scored.scores.T, strict=True))[-len(truths) :]
    found: dict[str, list[Curve]] = {"roc" if classes else "residuals": [], "calibration": []}
    for slot in np.sort(np.argsort(-truths.sum(axis=1), kind="stable")[:_MOST_CLASSES]):
        (label, stated), truth = slots[slot], truths[slot]
        bins = _bins(stated)
        x, seen = (
            [float(np.average(values[rows], weights=weights[rows])) for rows in bins]
            for values in (stated, truth)
        )
        found["calibration"].append(Curve(label=label, x=x, y=seen))
        if not classes:
            found["residuals"] += _residuals(x, bins, truth - stated, weights)
        elif 0 < truth.sum() < len(truth):
            found["roc"].append(_roc(label, truth, stated, weights))
    return found


def _bins(stated: Floats) -> list[Ints]:
    """Cut the rows into equally full bins. Ties stay together, or row order would show as error."""
    edges = np.quantile(stated, np.arange(1, _BINS) / _BINS)
    codes = np.searchsorted(edges, stated)
    return [np.flatnonzero(codes == code) for code in np.unique(codes)]


def _roc(label: str, truth: Floats, stated: Floats, weights: Floats) -> Curve:
    from sklearn.metrics import roc_curve

    false, true, _ = roc_curve(truth.astype(bool), stated, sample_weight=weights)
    # Even steps along the curve keep its steep start as sharp as its flat end.
    kept = np.unique(np.searchsorted(false + true, np.linspace(0, 2, _ROC_POINTS)))
    return Curve(label=label, x=false[kept].tolist(), y=true[kept].tolist())


def _residuals(
    x: list[float], bins: list[Ints], errors: Floats, weights: Floats
) -> Iterator[Curve]:
    for label, share in _QUANTILES.items():
        y = [np.quantile(errors[r], share, weights=weights[r], method="inverted_cdf") for r in bins]
        yield Curve(label=label, x=x, y=list(map(float, y)))
