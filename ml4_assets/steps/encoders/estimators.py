"""category_encoders' estimators, driven on integer positions and frozen into tables.

This is the only module that uses private names of that library. Tests hold each table to the
library's public `fit`, so an upgrade that changes one is noticed.

Each function takes the training rows' positions in a `Vocabulary`, and returns one value per
entry of it. Entries that no row holds get the estimator's value for an unknown level.
"""

from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from ml4_assets.columns import Floats, Ints

WOE_MIN_ROWS = 20
# The binomial mixed model is dense in rows by levels and cubic in levels: 1,000 levels take
# statsmodels 20 seconds. The linear one loops over levels in Python.
_BINOMIAL_ROWS, _BINOMIAL_LEVELS, _LINEAR_LEVELS = 20_000, 200, 2_000
_TRAINERS = {
    "JamesSteinEncoder": "_train_independent",
    "MEstimateEncoder": "_train",
    "WOEEncoder": "_train",
}


def sigmoid_means(counts: Floats, sums: Floats, min_samples_leaf: int, smoothing: float) -> Floats:
    """Return ``TargetEncoder``'s table for every slot, from `Target.totals`.

    The default recipe fits thousands of these, and the library's own group-by costs far more
    than counting. So rows are counted by us, and the library weighs the counts.
    """
    weight = _target_encoder(min_samples_leaf, smoothing)._weighting(counts) * (counts > 0)
    prior = sums.sum(axis=1, keepdims=True) / counts.sum()
    tables: Floats = prior * (1 - weight) + sums / np.where(counts > 0, counts, 1) * weight
    return tables


@cache
def _target_encoder(min_samples_leaf: int, smoothing: float) -> Any:
    from category_encoders import TargetEncoder

    return TargetEncoder(min_samples_leaf=min_samples_leaf, smoothing=smoothing)


def library_table(
    encoder: str, positions: Ints, levels: Ints | Floats, y: Floats, **params: object
) -> Floats:
    """Fit the named estimator, with ``levels`` naming the entries, then ask it for each."""
    import category_encoders

    fitted = getattr(category_encoders, encoder)(cols=["level"], **params)
    if encoder in _TRAINERS:
        # Four fifths of `fit` go on numbering the levels. So it numbers one row of each, against
        # stand-in labels, and only its statistics then read every row.
        held = np.bincount(positions, minlength=len(levels)) > 0
        once = np.append(levels[held], levels[positions[0]])
        fitted.fit(pd.DataFrame({"level": once}), pd.Series(np.arange(len(once)) % 2))
        numbered = pd.DataFrame({"level": np.cumsum(held)[positions]})
        fitted.mapping = getattr(fitted, _TRAINERS[encoder])(numbered, pd.Series(y))
    else:
        fitted.fit(pd.DataFrame({"level": levels[positions]}), pd.Series(y))
    table = fitted.transform(pd.DataFrame({"level": levels}))
    return np.asarray(table["level"], dtype=np.float64)


def weight_of_evidence(positions: Ints, counts: Ints, y: Floats) -> Floats:
    """Pool the rare levels into one, and shrink each log-odds by ``n / (n + 20)``."""
    if y.min() == y.max():
        return np.zeros(len(counts))
    pool = len(counts)
    pooled = np.where((counts > 0) & (counts < WOE_MIN_ROWS), pool, np.arange(pool))
    sizes = np.bincount(pooled[positions], minlength=pool + 1)
    table = library_table("WOEEncoder", pooled[positions], np.arange(pool + 1), y)
    shrunk: Floats = (table * sizes / (sizes + WOE_MIN_ROWS))[pooled]
    return shrunk


def mixed_effects(positions: Ints, counts: Ints, y: Floats, *, binary: bool, exact: bool) -> Floats:
    """Return each level's random effect, from as full a model as can be afforded."""
    # Levels that tie with the first one over the limit are left out with it.
    least = 0 if exact else np.sort(counts)[::-1][_LINEAR_LEVELS : _LINEAR_LEVELS + 1].sum()
    kept = counts > least
    rows = kept[positions]
    if np.count_nonzero(kept) < 2 or not np.ptp(y[rows]):
        return np.zeros(len(counts))
    binomial = binary and (exact or not mixed_effects_shortfall(counts, binary=True))
    # The optimiser's start depends on the order of levels, in which the library puts missing last.
    levels = np.arange(len(counts), dtype=np.float64)
    levels[-2] = np.nan
    try:
        table = library_table(
            "GLMMEncoder", positions[rows], levels, y[rows], binomial_target=binomial
        )
    except ValueError as error:
        if not isinstance(error.__cause__, np.linalg.LinAlgError):
            raise
        # How statsmodels says that the levels differ by no more than noise.
        return np.zeros(len(counts))
    # To first order, a change in rate over the rate's variance is a change in log-odds.
    return table / y.var() if binary and not binomial else table


def mixed_effects_shortfall(counts: Ints, *, binary: bool) -> str | None:
    """Say how ``mixed_effects`` departs from the full model for these counts, if it does."""
    n_levels = np.count_nonzero(counts)
    if n_levels > _LINEAR_LEVELS:
        return f"GM fits a linear mixed model to at most the {_LINEAR_LEVELS:,} commonest levels"
    if binary and (n_levels > _BINOMIAL_LEVELS or counts.sum() > _BINOMIAL_ROWS):
        return (
            f"over {_BINOMIAL_LEVELS} levels or {_BINOMIAL_ROWS:,} rows, GM approximates log-odds "
            "with a linear mixed model"
        )
    return None
