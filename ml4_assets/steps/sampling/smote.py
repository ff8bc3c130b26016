"""More rows of the small classes, by interpolation."""

import math
from dataclasses import dataclass

import numpy as np

from ml4_assets.columns import Ints, Matrix
from ml4_assets.steps.base import SamplingStep, TrainingRows
from ml4_assets.steps.sampling.rows import shortfalls, standardised, take

# The search is quadratic, so a larger class is searched in random blocks of this size.
_BLOCK = 5000


@dataclass(kw_only=True)
class Smote(SamplingStep):
    """Adds rows between a small class's rows and their neighbours, to `ratio` of the largest.

    A new row takes its discrete columns, its weight and any cell that either parent lacks from
    the nearer parent. A class of one row is repeated.
    """

    kind = "smote"

    ratio: float = 1
    neighbors: int = 5
    seed: int = 0

    def resample(self, rows: TrainingRows) -> TrainingRows:
        rng, n_rows = np.random.default_rng(self.seed), len(rows.y)
        pairs = []
        for members, lacking in shortfalls(rows, self.ratio):
            shuffled = rng.permutation(members)
            nearest = self._nearest(standardised(take(rows, shuffled)))
            seeds = np.arange(lacking) % len(shuffled)
            partners = nearest[seeds, rng.integers(nearest.shape[1], size=lacking)]
            pairs.append(rng.permuted(shuffled[np.array([seeds, partners])], axis=0))
        if not pairs:
            return rows
        near, far = np.hstack(pairs)
        grown = take(rows, np.append(np.arange(n_rows), near))
        share = rng.random((len(near), 1), dtype=np.float32) / 2
        between = (1 - share) * rows.matrix[near] + share * rows.matrix[far]
        # Values between those of a discrete column, such as a category's twin, would mark a row
        # as new, and so as one of a small class.
        discrete = [len(np.unique(column)) < n_rows / 2 for column in rows.matrix.T]
        between[:, discrete] = between[:, list(rows.codes)] = np.nan
        np.copyto(grown.matrix[n_rows:], between, where=~np.isnan(between))
        return grown

    def _nearest(self, points: Matrix) -> Ints:
        """Return each point's nearest others, or itself if there is nothing to compare."""
        from sklearn.neighbors import NearestNeighbors

        everyone = np.arange(len(points))
        if len(points) < 2 or not points.shape[1]:
            return everyone[:, np.newaxis]
        blocks = np.array_split(everyone, math.ceil(len(points) / _BLOCK))
        search = NearestNeighbors(
            n_neighbors=min(self.neighbors, len(blocks[-1]) - 1), algorithm="brute"
        )
        return np.vstack(
            [b[search.fit(points[b]).kneighbors(return_distance=False)] for b in blocks]
        )
