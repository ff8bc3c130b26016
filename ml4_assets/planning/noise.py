"""Compare each column with random numbers. This reports, and never removes anything."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from ml4_assets.config import Ml4Config
from ml4_assets.planning.dataset import Dataset
from ml4_assets.planning.instruments import Table, boost

REPEATS = 3
NOISE_COLUMNS = 3
_ROWS = 5_000
_ROUNDS = 20


def noise_losses(data: Dataset, names: Sequence[str], cfg: Ml4Config) -> dict[str, int]:
    """Count the repeats in which a column gained no more than the best noise column."""
    data, rng = data.sample(_ROWS), np.random.default_rng(cfg.training.seed)
    table, losses = Table(data.columns, names), Counter[str]()
    real = table.matrix
    for _ in range(REPEATS):
        table.matrix = np.hstack([real, rng.random((len(data), NOISE_COLUMNS), dtype=np.float32)])
        gains = boost(table, data.y, cfg, _ROUNDS, num_leaves=15).feature_importance("gain")
        bar = gains[-NOISE_COLUMNS:].max()
        losses.update(name for name, gain in zip(names, gains, strict=False) if gain <= bar)
    return dict(sorted(losses.items()))
