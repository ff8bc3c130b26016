"""Whether predictions are better than others on the same rows, or a baseline, or only luckier."""

import math
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ml4_assets.columns import Floats, Ints
from ml4_assets.evaluation.metrics import LEVEL, Scored
from ml4_assets.model.metrics import METRICS, Metric
from ml4_assets.splits import Isolation
from ml4_assets.steps.target import Target

BLOCKS = 20
SURE = 0.99
"""The one-sided confidence at which a difference is acted on."""
# With fewer groups or distinct times than this, their spread is too little known to go by.
_FEW_CLUSTERS = 8


@dataclass(frozen=True)
class Difference:
    """Two scores on the same rows, and how far chance could move the gap between them."""

    score: float
    reference: float
    higher_is_better: bool
    error: float
    """The standard error of the gap. Infinite if these rows cannot say."""
    freedom: float
    """The degrees of freedom of that error."""

    @property
    def gain(self) -> float:
        """How much better ``score`` is than ``reference``. Negative if it is worse."""
        return (self.score - self.reference) * (1 if self.higher_is_better else -1)

    @property
    def surely_better(self) -> bool:
        return self.gain > self._reach(SURE)

    @property
    def surely_worse(self) -> bool:
        return -self.gain > self._reach(SURE)

    def interval(self) -> tuple[float, float]:
        """Return the 95% interval of ``score - reference``."""
        gap, reach = self.score - self.reference, self._reach((1 + LEVEL) / 2)
        return gap - reach, gap + reach

    def _reach(self, confidence: float) -> float:
        from scipy.special import stdtrit

        return float(self.error * stdtrit(self.freedom, confidence))


def difference(scored: Scored, reference: Scored, metric: Metric) -> Difference:
    """Compare two outputs for the same rows by the jackknife, leaving out blocks of them.

    Blocks are spans of time or sets of groups. With both keys, the wider interval stands.
    """
    keys = scored.data.isolation
    cuts = [keys]
    if keys.times is not None and keys.groups is not None:
        cuts.append(replace(keys, times=None))
    error, freedom = max(_jackknife(scored, reference, metric, cut.blocks(BLOCKS)) for cut in cuts)
    values = scored.value(metric), reference.value(metric)
    return Difference(*values, metric.higher_is_better, error, freedom)


def row_by_row(scored: Scored) -> Scored:
    """Forget groups and times, so that each row counts as evidence of its own."""
    keys = Isolation(len(scored.data), strata=scored.data.isolation.strata)
    return replace(scored, data=replace(scored.data, isolation=keys))


def _jackknife(
    scored: Scored, reference: Scored, metric: Metric, blocks: Ints
) -> tuple[float, float]:
    """Return the standard error of the gap, and its degrees of freedom."""
    kept = [np.flatnonzero(blocks != block) for block in np.unique(blocks)]
    if len(kept) < 2:
        return math.inf, 1
    gaps = np.array([scored.take(r).value(metric) - reference.take(r).value(metric) for r in kept])
    if np.isnan(gaps).any():
        return math.inf, 1
    squares, freedom = (gaps - gaps.mean()) ** 2, len(gaps) - 1
    if not squares.any():
        return 0.0, freedom
    # A spread that comes from a few blocks, as with a rare class or heavy weights, is known only
    # as well as a few blocks allow (Satterthwaite's approximation).
    unevenness = np.var(squares / squares.mean())
    error = math.sqrt(squares.mean() * freedom)
    return error, min(freedom, 2 * len(gaps) / max(float(unevenness), 1))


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
