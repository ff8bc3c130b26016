"""Ragged data as flat arrays: run i lies between ``starts[i]`` and ``starts[i + 1]``."""

import numpy as np

from ml4_assets.columns import Ints


def positions(firsts: Ints, ends: Ints) -> Ints:
    """Return every position from each first up to its end, one run after another."""
    sizes = ends - firsts
    shifts: Ints = (ends - sizes.cumsum()).repeat(sizes)
    return shifts + np.arange(sizes.sum())


def owners(starts: Ints) -> Ints:
    """Return the run that each position belongs to."""
    return np.arange(len(starts) - 1).repeat(starts[1:] - starts[:-1])
