"""A smooth function: a sum of bumps around centres that stand for the training rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ml4_assets.archive import stored
from ml4_assets.columns import Floats, Matrix
from ml4_assets.model.scorers import Scorer, probabilities

_PAIRS_AT_ONCE = 30_000


@stored("kernel")
@dataclass(eq=False)
class Kernel(Scorer):
    medians: Floats
    spreads: Floats
    stretches: Floats
    """With these, a column's tails are drawn in, and it counts in distances as it matters."""
    centres: Floats
    """Each is the mean of several rows."""
    heights: Floats
    """Centres by slots."""
    intercepts: Floats
    logistic: bool

    def predict(self, matrix: Matrix) -> Floats:
        points = drawn_in(matrix, self.medians, self.spreads) * self.stretches
        scores = np.tile(self.intercepts, (len(matrix), 1))
        step = _PAIRS_AT_ONCE // len(self.centres) + 1
        for start in range(0, len(matrix), step):
            apart = distances(points[start : start + step], self.centres, self._lengths)
            scores[start : start + step] += bumps(apart) @ self.heights
        return probabilities(scores) if self.logistic else scores

    @cached_property
    def _lengths(self) -> Floats:
        return _squared_lengths(self.centres)


def drawn_in(matrix: Matrix, medians: Floats, spreads: Floats) -> Floats:
    """Leave the middle of each column as it is, and take about the logarithm of its tails."""
    return np.asarray(np.arcsinh((matrix - medians) / spreads))


def distances(points: Floats, centres: Floats, lengths: Floats | None = None) -> Floats:
    squares = (-2 * points) @ centres.T
    squares += _squared_lengths(points)[:, np.newaxis]
    squares += _squared_lengths(centres) if lengths is None else lengths
    return np.asarray(np.sqrt(np.abs(squares, out=squares), out=squares))


def bumps(apart: Floats) -> Floats:
    """The Matérn 3/2 kernel."""
    return np.asarray((1 + apart) * np.exp(-apart))


def _squared_lengths(points: Floats) -> Floats:
    return np.asarray(np.einsum("ij,ij->i", points, points))
