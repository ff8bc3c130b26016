"""CatBoost's symmetric trees as plain arrays, which score and explain without CatBoost."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ml4_assets.archive import stored
from ml4_assets.columns import Floats, Ints, Matrix
from ml4_assets.model.scorers import Scorer, probabilities, rescaled
from ml4_assets.model.trees import by_column, compiled_kernels

MOST_LEVELS = 8
"""The depth up to which a leaf's number fits in a byte."""
_PAIRS_AT_ONCE = 200_000


@stored("symmetric_trees")
@dataclass(eq=False)
class SymmetricTrees(Scorer):
    """Each level of a tree puts one test to every row. The answers are the bits of its leaf."""

    columns: Ints
    lows: NDArray[np.float32]
    highs: NDArray[np.float32]
    """For each test: it is passed by a value of its column above `low` and up to `high`."""
    fills: NDArray[np.float32]
    """What a missing value is taken for, in each column."""
    tests: Ints
    """Levels by trees."""
    values: Floats
    """Slots by trees by leaves."""
    sizes: Floats
    """Trees by leaves: the weight of the training rows in each."""
    bias: Floats
    classifies: bool
    in_logs: bool

    def predict(self, matrix: Matrix) -> Floats:
        sums = self._sums(matrix) + self.bias
        if self.classifies:
            return probabilities(sums)
        return np.exp(sums) if self.in_logs else sums

    def contributions(self, matrix: Matrix) -> Floats:
        """Credit each test on a row's path with the change that it made to the estimate."""
        shares = np.zeros((len(matrix), len(self.bias), matrix.shape[1] + 1))
        shares[..., -1] = self.bias + self._estimates[0][:, :, 0].sum(axis=1)
        leaves, trees = self._leaves(matrix), np.arange(len(self.sizes))
        for level, tests in enumerate(self.tests):
            changes = self._estimates[level + 1] - self._estimates[level]
            credit = np.zeros((len(trees), matrix.shape[1] + 1))
            credit[trees, self.columns[tests]] = 1
            for slot, change in enumerate(changes):
                shares[:, slot] += change.take(leaves).T @ credit
        return rescaled(shares, np.exp) if self.in_logs else shares

    def _sums(self, matrix: Matrix) -> Floats:
        """Add the leaves up in the order of the trees, so that both ways agree to the bit."""
        sums, n_trees = np.zeros((len(matrix), len(self.bias))), len(self.sizes)
        if kernels := compiled_kernels(len(matrix) // 10, n_trees):  # NumPy is good at these
            arrays = self.columns, self.lows, self.highs, self.fills, self.tests, self.values
            kernels.add_symmetric_leaves(by_column(matrix), sums, *arrays)
            return sums
        step = _PAIRS_AT_ONCE // n_trees + 1
        for start in range(0, len(matrix), step):
            leaves = self._leaves(matrix[start : start + step])
            for slot, values in enumerate(self.values):
                sums[start : start + step, slot] = values.take(leaves).cumsum(axis=0)[-1]
        return sums

    def _leaves(self, matrix: Matrix) -> Ints:
        """Return trees by rows: positions among the leaves of all trees."""
        cells = np.where(np.isnan(matrix), self.fills, matrix).T[self.columns]
        passed = ((cells > self.lows[:, None]) & (cells <= self.highs[:, None])).view(np.uint8)
        leaves = passed.take(self.tests[-1], axis=0)
        for tests in self.tests[-2::-1]:
            leaves += leaves
            leaves += passed.take(tests, axis=0)
        return np.asarray(leaves + self._first_leaves)

    @cached_property
    def _first_leaves(self) -> Ints:
        return np.arange(0, self.sizes.size, self.sizes.shape[1])[:, None]

    @cached_property
    def _estimates(self) -> list[Floats]:
        """For each number of levels, the mean value of the leaves that share so many low bits."""
        estimates = []
        for known in range(len(self.tests) + 1):
            shape = (len(self.sizes), -1, 2**known)
            sizes, values = (
                self.sizes.reshape(shape) + 1e-9,
                self.values.reshape(len(self.bias), *shape),
            )
            means = (values * sizes).sum(axis=2) / sizes.sum(axis=1)
            estimates.append(np.tile(means, sizes.shape[1]))
        return estimates
