"""Numbers to numbered buckets."""

from functools import cache

import numpy as np

from ml4_assets.columns import Floats, Levels, Strings


def quantile_edges(numbers: Floats, n_bins: int) -> Floats:
    """Return the inner edges of at most ``n_bins`` equally full bins."""
    present = numbers[~np.isnan(numbers)]
    if not len(present):
        return present
    return np.unique(np.quantile(present, np.linspace(0, 1, n_bins + 1)[1:-1]))


def bucket(numbers: Floats, edges: Floats) -> Levels:
    """Name each number's bin by its position. A number on an edge falls in the lower bin."""
    codes = edges.searchsorted(numbers)
    codes[np.isnan(numbers)] = -1
    return Levels(codes, _names(len(edges) + 1))


@cache
def _names(n_bins: int) -> Strings:
    """One array for every call, by which a `Vocabulary` knows that it need not look levels up."""
    names = np.array([str(i) for i in range(n_bins)], dtype=object)
    names.flags.writeable = False
    return names
