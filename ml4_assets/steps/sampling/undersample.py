"""Fewer rows of the large classes."""

from dataclasses import dataclass

import numpy as np

from ml4_assets.steps.base import SamplingStep, TrainingRows
from ml4_assets.steps.sampling.rows import by_class, take

# Matching a class of one row would leave nothing to learn from.
_FEWEST_KEPT = 20


@dataclass(kw_only=True)
class Undersample(SamplingStep):
    """Thins each large class until the smallest is `ratio` of it, but never below 20 rows."""

    kind = "undersample"

    ratio: float = 1
    seed: int = 0

    def resample(self, rows: TrainingRows) -> TrainingRows:
        rng, classes = np.random.default_rng(self.seed), by_class(rows)
        most = max(int(min(map(len, classes)) / self.ratio), _FEWEST_KEPT)
        return take(rows, np.sort(np.concatenate([rng.permutation(own)[:most] for own in classes])))
