"""Whether one set of predictions is better than another on the same rows, or only luckier."""

import math
from dataclasses import dataclass, replace

import numpy as np

from ml4_assets.columns import Ints
from ml4_assets.evaluation.metrics import LEVEL, Scored
from ml4_assets.model.metrics import Metric
from ml4_assets.splits import Isolation

BLOCKS = 20
SURE = 0.99
"""The one-sided confidence at which a difference is acted on."""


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
