"""Whether a model has learned anything, or was lucky on the holdout."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd

from ml4_assets.columns import Floats, Ints
from ml4_assets.evaluation.metrics import Scored
from ml4_assets.evaluation.paired import Difference, difference, row_by_row
from ml4_assets.model.metrics import METRICS, Metric
from ml4_assets.steps.target import Target

# With fewer groups or distinct times than this, their spread is too little known to go by.
_FEW_CLUSTERS = 8


def surely_beats(scored: Scored, baseline: Scored) -> bool:
    """Say whether predictions beat the baseline's by more than chance, in loss or in ranking.

    Neither is enough alone: a few outliers hide a gain in loss, and a rare class one in ranking.
    """
    clusters = _clusters(scored)
    if clusters is None or clusters.max() + 1 >= _FEW_CLUSTERS:
        return _wins(scored, baseline)
    if difference(scored, baseline, scored.loss).surely_better:
        return True
    # A few groups fall into order by luck too often, but their rows can show skill within them.
    level = pd.DataFrame(scored.scores).groupby(clusters).transform("mean").to_numpy()
    return _wins(row_by_row(scored), replace(scored, scores=level))


def _wins(scored: Scored, rival: Scored) -> bool:
    in_loss = difference(scored, rival, scored.loss)
    return in_loss.surely_better or _ranking(scored, rival).surely_better


def _ranking(scored: Scored, rival: Scored) -> Difference:
    """The jackknife sees no spread in a few rows that fall into order, so chance's is a floor."""
    y, n_rows = scored.data.y, len(scored.data)
    found = difference(scored, rival, METRICS["roc_auc"] if y.n_classes else _RANK_CORRELATION)
    chance = 1 / math.sqrt(max(n_rows - 1, 1))
    if y.n_classes:
        sizes = np.array([size for size in y.slots().sum(axis=1) if 0 < size < n_rows])
        variances = (n_rows + 1) / (12 * sizes * (n_rows - sizes))
        chance = math.sqrt(variances.sum()) / max(len(sizes), 1)
    if (weights := scored.data.weights) is not None:
        chance *= math.sqrt(np.mean(weights**2)) / weights.mean()
    return replace(found, error=max(found.error, chance))


def _clusters(scored: Scored) -> Ints | None:
    """Number the rows' groups or times, whichever are fewer."""
    keys = scored.data.isolation
    found: list[Ints] = [pd.factorize(k)[0] for k in (keys.groups, keys.times) if k is not None]
    return min(found, key=lambda codes: int(codes.max()), default=None)


def _rank_correlation(y: Target, scores: Floats, weights: Floats | None) -> float:
    ranks = pd.DataFrame({"truth": y.values, "given": scores[:, 0]}).rank().to_numpy()
    if not np.ptp(ranks, axis=0).all():
        return 0.0
    (truth, both), (_, given) = np.cov(ranks.T, aweights=weights, bias=True)
    return float(both / math.sqrt(truth * given))


_RANK_CORRELATION = Metric(_rank_correlation, classifies=False)
