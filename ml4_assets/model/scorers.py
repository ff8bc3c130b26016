"""Trained estimators, called directly on a matrix and stored in forms that outlive upgrades."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ml4_assets.archive import extensible, stored
from ml4_assets.columns import Floats, Matrix

_SURE = 700.0
"""The highest log-odds whose odds do not overflow."""


@extensible
class Scorer(ABC):
    """A trained estimator.

    Its outputs are called slots: one for each class of a multiclass model, or else a single one,
    for the positive class or a regression's value. A saved model holds its attributes, which must
    be arrays, bytes or plain data; those that start with an underscore are caches.

    Examples
    --------
    >>> class Total(Scorer):
    ...     def predict(self, matrix):
    ...         return matrix.sum(axis=1, keepdims=True)
    >>> Total().predict(np.ones((2, 3))).tolist()
    [[3.0], [3.0]]
    """

    @abstractmethod
    def predict(self, matrix: Matrix) -> Floats:
        """Return probabilities or values, as rows by slots."""

    def contributions(self, matrix: Matrix) -> Floats | None:
        """Split raw scores, if that can be done: rows by slots by columns, the base last."""
        return None

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name[0] != "_"}


@stored("constant")
@dataclass(eq=False)
class Constant(Scorer):
    """Stands in when a fold has one class, or no column that varies."""

    values: Floats

    def predict(self, matrix: Matrix) -> Floats:
        return np.tile(self.values, (len(matrix), 1))


@stored("linear")
@dataclass(eq=False)
class Linear(Scorer):
    coefficients: Floats
    """Slots by columns."""
    intercepts: Floats
    logistic: bool

    def predict(self, matrix: Matrix) -> Floats:
        return self.link(self.raw(matrix))

    def raw(self, matrix: Matrix) -> Floats:
        return np.asarray(matrix.astype(np.float64).dot(self.coefficients.T) + self.intercepts)

    def link(self, scores: Floats) -> Floats:
        return probabilities(scores) if self.logistic else scores

    def contributions(self, matrix: Matrix) -> Floats:
        ones = np.ones((len(matrix), 1))
        weights = np.column_stack([self.coefficients, self.intercepts])
        return np.asarray(np.hstack([matrix, ones])[:, np.newaxis] * weights)


def probabilities(log_odds: Floats) -> Floats:
    """Turn raw scores, rows by slots, into probabilities."""
    if log_odds.shape[1] > 1:
        return softmax(log_odds)
    odds = np.exp(np.minimum(log_odds, _SURE))
    return np.asarray(odds / (odds + 1.0))


def rescaled(shares: Floats, convert: Callable[[Floats], Floats]) -> Floats:
    """Put contributions in other units: they keep their proportions, and add up in the new ones."""
    base, moved = shares[..., -1:], shares[..., :-1].sum(axis=-1, keepdims=True)
    moved = np.where(np.abs(moved) < 1e-9, 1e-9, moved)
    slope = (convert(base + moved) - convert(base)) / moved
    return np.concatenate([shares[..., :-1] * slope, convert(base)], axis=-1)


def softmax(scores: Floats) -> Floats:
    scores = np.asfortranarray(scores)  # in which NumPy sums across a few columns quickly
    weights: Floats = np.exp(scores - np.maximum.reduce(scores, axis=1, keepdims=True))
    weights /= np.add.reduce(weights, axis=1, keepdims=True)
    return weights


def by_slot(predicted: Floats, n_rows: int) -> Floats:
    """Shape a library's predictions as rows by slots: of two classes, the second is the slot."""
    table = np.asarray(predicted, dtype=np.float64).reshape(n_rows, -1)
    return table[:, 1:] if table.shape[1] == 2 else table
