"""How much of each topic a bag of counts holds."""

import numpy as np

from ml4_assets.columns import Floats
from ml4_assets.steps import runs
from ml4_assets.steps.text.bags import Sparse

_ITERATIONS = 30
_CHUNK = 512


def activations(counts: Sparse, topics: Floats, shape: float = 1, rate: float = 0) -> Floats:
    """Fit Poisson counts as mixtures of ``topics`` (columns that sum to 1), under a gamma prior.

    The libraries that learn the topics start and stop by looking at the whole batch, or loop over
    rows in Python. Here a row gets the same values whatever its company.
    """
    mixtures = np.ones((counts.shape[0], topics.shape[1]))
    for first in range(0, len(mixtures), _CHUNK):
        mixture, ratios = mixtures[first : first + _CHUNK], counts[first : first + _CHUNK]
        seen, rows, shares = ratios.data, runs.owners(ratios.indptr), topics[ratios.indices]
        for _ in range(_ITERATIONS):
            ratios.data = seen / (np.einsum("ij,ij->i", mixture[rows], shares) + 1e-10)
            mixture[:] = (mixture * (ratios @ topics) + (shape - 1)) / (1 + rate)
    return mixtures
