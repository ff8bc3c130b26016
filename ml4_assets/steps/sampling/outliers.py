"""Training without the strangest rows."""

from dataclasses import dataclass

import numpy as np

from ml4_assets.steps.base import SamplingStep, TrainingRows
from ml4_assets.steps.sampling.rows import by_class, standardised, take


@dataclass(kw_only=True)
class RemoveOutliers(SamplingStep):
    """Drops the `fraction` of rows that an isolation forest finds strangest.

    Each class loses the same share, since a rare class is often strange as a whole.
    """

    kind = "remove_outliers"

    fraction: float
    seed: int = 0

    def resample(self, rows: TrainingRows) -> TrainingRows:
        from sklearn.ensemble import IsolationForest

        points = np.ascontiguousarray(standardised(rows))
        if not points.shape[1]:
            return rows
        rng = np.random.default_rng(self.seed)
        # Each tree reads 256 rows, but drawing them costs a pass over all that it is given.
        forest = IsolationForest(random_state=self.seed)
        forest.fit(points[rng.permutation(len(points))[:20_000]])
        normality = forest.score_samples(points)
        kept = [
            own[np.argsort(normality[own], kind="stable")[int(self.fraction * len(own)) :]]
            for own in by_class(rows)
        ]
        return take(rows, np.sort(np.concatenate(kept)))
