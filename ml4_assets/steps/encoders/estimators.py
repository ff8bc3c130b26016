"""category_encoders' estimators, driven on integer positions and frozen into tables.

Each function takes the training rows' positions in a vocabulary of ``size`` entries, and returns
one value per entry. Entries that no row holds get the estimator's value for an unknown level.
"""

from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from ml4_assets.ingest.columns import Floats, Ints

WOE_MIN_ROWS = 20


def sigmoid_means(
    positions: Ints, counts: Ints, slots: Floats, min_samples_leaf: int, smoothing: float
) -> Floats:
    """Return ``TargetEncoder``'s table for every slot.

    The default recipe fits thousands of these, and the library's own group-by costs 30 times more
    than counting. So rows are counted here, and the library weighs the counts.
    """
    weight = _target_encoder(min_samples_leaf, smoothing)._weighting(counts) * (counts > 0)
    sums = np.array([np.bincount(positions, slot, minlength=len(counts)) for slot in slots])
    prior = sums.sum(axis=1, keepdims=True) / len(positions)
    tables: Floats = prior * (1 - weight) + sums / np.maximum(counts, 1) * weight
    return tables


@cache
def _target_encoder(min_samples_leaf: int, smoothing: float) -> Any:
    from category_encoders import TargetEncoder

    return TargetEncoder(min_samples_leaf=min_samples_leaf, smoothing=smoothing)


def library_table(encoder: str, positions: Ints, size: int, y: Floats, **params: object) -> Floats:
    """Fit the named estimator, then ask it for every entry."""
    import category_encoders

    fitted = getattr(category_encoders, encoder)(cols=["level"], **params)
    fitted.fit(pd.DataFrame({"level": positions}), pd.Series(y))
    table = fitted.transform(pd.DataFrame({"level": np.arange(size)}))
    return np.asarray(table["level"], dtype=np.float64)


def weight_of_evidence(positions: Ints, counts: Ints, y: Floats) -> Floats:
    """Pool the rare levels into one, and shrink each log-odds by ``n / (n + 20)``."""
    if y.min() == y.max():
        return np.zeros(len(counts))
    pool = len(counts)
    pooled = np.where((counts > 0) & (counts < WOE_MIN_ROWS), pool, np.arange(pool))
    sizes = np.bincount(pooled[positions], minlength=pool + 1)
    table = library_table("WOEEncoder", pooled[positions], pool + 1, y)
    shrunk: Floats = (table * sizes / (sizes + WOE_MIN_ROWS))[pooled]
    return shrunk
