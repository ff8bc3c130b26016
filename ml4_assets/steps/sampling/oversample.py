"""More rows of the small classes, by repetition."""

from dataclasses import dataclass

import numpy as np

from ml4_assets.steps.base import SamplingStep, TrainingRows
from ml4_assets.steps.sampling.rows import shortfalls, take


@dataclass(kw_only=True)
class Oversample(SamplingStep):
    """Repeats each small class's rows, evenly, until it is `ratio` of the largest."""

    kind = "oversample"

    ratio: float = 1
    seed: int = 0

    def resample(self, rows: TrainingRows) -> TrainingRows:
        rng = np.random.default_rng(self.seed)
        repeats = [np.resize(rng.permutation(own), n) for own, n in shortfalls(rows, self.ratio)]
        return take(rows, np.concatenate([np.arange(len(rows.y)), *repeats]))
