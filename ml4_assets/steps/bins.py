"""Numbers to numbered buckets, and to sketches that bound the cost of fitting those."""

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


def ordered_numbers(numbers: Floats) -> Floats:
    return np.sort(numbers[~np.isnan(numbers)])


def sketch_of(ordered: Floats, size: int) -> Floats:
    """Return at most ``size`` evenly spaced order statistics."""
    if len(ordered) <= size:
        return ordered
    return ordered.take(np.arange(1, 2 * size, 2) * len(ordered) // (2 * size))


@cache
def _names(n_bins: int) -> Strings:
    """One array for every call, by which a `Vocabulary` knows that it need not look levels up."""
    names = np.array([str(i) for i in range(n_bins)], dtype=object)
    names.flags.writeable = False
    return names
