"""Statistics of the target that leave out what time does to all rows alike."""

from dataclasses import dataclass, replace

import numpy as np

from ml4_assets.columns import Columns
from ml4_assets.steps.base import InnerFolds, Produced, TargetAwareStep
from ml4_assets.steps.target import Target


@dataclass(kw_only=True)
class RelativeStep(TargetAwareStep):
    """A statistic that can be taken of each label's difference from its own period's mean.

    In a forward run a plain statistic is a running mean. It rises and falls with the season, so
    trees read the season from it, and are then misled when scoring freezes it.
    """

    relative: bool = False

    def fit_transform(self, columns: Columns, y: Target, inner: InnerFolds) -> Produced:
        return super().fit_transform(columns, self._by_period(y, inner), inner)

    def _by_period(self, y: Target, inner: InnerFolds) -> Target:
        """Take the rows that one fold encodes for a period."""
        if not self.relative:
            return y
        periods = np.zeros(len(y), dtype=np.intp)
        for number, fold in enumerate(inner.folds, start=1):
            periods[fold.valid] = number
        return replace(y, periods=periods)
