"""A smooth function: a sum of bumps around centres that stand for the training rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ml4_assets.archive import stored
from ml4_assets.columns import Floats, Matrix
from ml4_assets.model.scorers import Scorer, probabilities

_PAIRS_AT_ONCE = 16_000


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
        scores = np.empty((len(matrix), len(self.intercepts)))
        step = _PAIRS_AT_ONCE // len(self.centres) + 1
        for start in range(0, len(matrix), step):
            rows = slice(start, start + step)
            np.dot(bumps(_apart(points[rows], self._terms)), self.heights, scores[rows])
        scores += self.intercepts
        return probabilities(scores) if self.logistic else scores

    @cached_property
    def _terms(self) -> Floats:
        return _terms_of(self.centres)


def drawn_in(matrix: Matrix, medians: Floats, spreads: Floats) -> Floats:
    """Leave the middle of each column as it is, and take about the logarithm of its tails."""
    return np.asarray(np.arcsinh((matrix - medians) / spreads))


def distances(points: Floats, centres: Floats) -> Floats:
    return _apart(points, _terms_of(centres))


def bumps(apart: Floats) -> Floats:
    """The Matérn 3/2 kernel. It is worked out in place, where memory is the cost."""
    falls = np.negative(apart)
    apart += 1
    apart *= np.exp(falls, out=falls)
    return apart


def _terms_of(centres: Floats) -> Floats:
    """With these, |p - c|² = -2 p·c + |p|² + |c|² is one product of matrices."""
    return np.vstack([-2 * centres.T, np.ones(len(centres)), np.vecdot(centres, centres)])


def _apart(points: Floats, terms: Floats) -> Floats:
    padded = np.empty((len(points), len(terms)))
    padded[:, :-2], padded[:, -2], padded[:, -1] = points, np.vecdot(points, points), 1
    squares: Floats = padded.dot(terms)
    np.sqrt(np.abs(squares, out=squares), out=squares)
    return squares
