"""Ragged data as flat arrays: run i lies between ``starts[i]`` and ``starts[i + 1]``."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ml4_assets.columns import Ints


def positions(firsts: Ints, ends: Ints) -> Ints:
    """Return every position from each first up to its end, one run after another."""
    sizes = ends - firsts
    shifts: Ints = (ends - sizes.cumsum()).repeat(sizes)
    return shifts + np.arange(sizes.sum())


def owners(starts: Ints) -> Ints:
    """Return the run that each position belongs to."""
    return np.arange(len(starts) - 1).repeat(starts[1:] - starts[:-1])


def sums(values: NDArray[Any], starts: Ints) -> NDArray[Any]:
    """Add each run up in order, so that it has the same sum alone as among others."""
    if len(starts) == 2 and len(values):
        return np.add.accumulate(values)[-1:]
    totals = np.zeros(len(starts) - 1, values.dtype)
    np.add.at(totals, owners(starts), values)
    return totals
