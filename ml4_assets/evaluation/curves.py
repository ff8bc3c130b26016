"""A few points that stand for a model's predictions, so that pictures need none of the rows."""

from collections.abc import Iterator
from typing import TypedDict

import numpy as np

from ml4_assets.columns import Floats, Ints
from ml4_assets.evaluation.metrics import Scored, deciles
from ml4_assets.steps.target import Target

_MOST_CLASSES = 6
_ROC_POINTS = 80
_FLAGGED_QUANTILES = (0.1, 0.25, 0.5, 0.75, 0.9, 0.95, 0.99)
_QUANTILES = {"90th percentile": 0.9, "median": 0.5, "10th percentile": 0.1}


class Curve(TypedDict):
    label: str
    x: list[float]
    y: list[float]


class Threshold(TypedDict):
    threshold: float
    in_use: bool
    flagged: float
    """The share of rows that get the positive class."""
    precision: float
    recall: float


def curves(scored: Scored, classes: list[str]) -> dict[str, list[Curve]]:
    """Trace the positive class, or the commonest of three or more, or a regression's errors."""
    y, weights = scored.data.y, scored.data.row_weights
    found: dict[str, list[Curve]] = {"roc" if classes else "residuals": [], "calibration": []}
    for slot in traced_slots(y):
        label, stated = classes[slot] if classes else "mean", scored.scores[:, slot]
        truth = (y.values == slot) * 1.0 if classes else y.values
        codes = deciles(stated)
        bins: list[Ints] = [np.flatnonzero(codes == code) for code in np.unique(codes)]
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


def traced_slots(y: Target) -> list[int]:
    """Return the columns of the scores to draw: the last, or the commonest of three or more."""
    if y.n_classes <= 2:
        return [max(y.n_classes - 1, 0)]
    return sorted(np.argsort(-y.slots().sum(axis=1), kind="stable")[:_MOST_CLASSES].tolist())


def confusion(scored: Scored) -> list[list[float]]:
    """Return the rows, or their weight, by true class and then by predicted class."""
    y, chosen = scored.data.y, scored.decision.choose(scored.scores)
    cells = y.values.astype(int) * y.n_classes + chosen
    counts = np.bincount(cells, scored.data.weights, minlength=y.n_classes**2)
    return counts.reshape(y.n_classes, -1).astype(float).tolist()  # type: ignore[no-any-return]


def thresholds(scored: Scored) -> list[Threshold]:
    """Return what a binary model flags at each of a few thresholds, its own among them."""
    truth, stated = scored.data.y.values, scored.scores[:, 1]
    weights = scored.data.row_weights
    own = scored.decision.threshold or 0.5
    # Quantiles follow the scores of a rare class, which round numbers would all lie above.
    cuts = {float(f"{cut:.2g}") for cut in np.quantile(stated, _FLAGGED_QUANTILES)}
    table = []
    for cut in sorted({*cuts, *np.round(np.arange(0.1, 1, 0.1), 1).tolist(), own}):
        if truth.any() and (flagged := weights * (stated >= cut)).any():
            hits = float(flagged @ truth)
            table.append(
                Threshold(
                    threshold=cut,
                    in_use=cut == own,
                    flagged=float(flagged.sum() / weights.sum()),
                    precision=hits / float(flagged.sum()),
                    recall=hits / float(weights @ truth),
                )
            )
    return table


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
