"""A bounded stand-in for a numeric column, so that costly fits do not grow with the table."""

import numpy as np

from ml4_assets.columns import Floats


def ordered_numbers(numbers: Floats) -> Floats:
    return np.sort(numbers[~np.isnan(numbers)])


def sketch_of(ordered: Floats, size: int) -> Floats:
    """Return at most ``size`` evenly spaced order statistics."""
    if len(ordered) <= size:
        return ordered
    return ordered.take(np.arange(1, 2 * size, 2) * len(ordered) // (2 * size))
