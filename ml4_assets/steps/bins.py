"""Numbers to numbered buckets."""

import numpy as np

from ml4_assets.ingest.columns import Floats, Levels


def quantile_edges(numbers: Floats, n_bins: int) -> Floats:
    """Return the inner edges of at most ``n_bins`` equally full bins."""
    present = numbers[~np.isnan(numbers)]
    if not len(present):
        return present
    return np.unique(np.quantile(present, np.linspace(0, 1, n_bins + 1)[1:-1]))


def bucket(numbers: Floats, edges: Floats) -> Levels:
    """Name each number's bin by its position. A number on an edge falls in the lower bin."""
    codes = np.where(np.isnan(numbers), -1, np.searchsorted(edges, numbers))
    return Levels(codes, np.array([str(i) for i in range(len(edges) + 1)], dtype=object))
