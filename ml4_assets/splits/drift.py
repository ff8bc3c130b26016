"""Which columns move with time, and so will not mean later what they mean in training."""

import numpy as np
import pandas as pd

from ml4_assets.columns import Bools, Columns
from ml4_assets.splits.isolation import Isolation

_BLOCKS = 12
_SAMPLE_ROWS = 5_000
# The share of a column's variance, in ranks, that the blocks of time may explain.
_MOST_EXPLAINED = 0.3


def drifts(numbers: Columns, isolation: Isolation) -> Bools:
    """Mark each numeric column whose level differs much between spans of time."""
    if isolation.times is None or not numbers:
        return np.zeros(len(numbers), dtype=bool)
    rows = isolation.sample(_SAMPLE_ROWS)
    ranks = pd.DataFrame(dict(numbers.take(rows))).rank()
    levels = ranks.groupby(isolation.take(rows).blocks(_BLOCKS)).transform("mean")
    return np.asarray(levels.where(ranks.notna()).var() > _MOST_EXPLAINED * ranks.var())
