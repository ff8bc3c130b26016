"""Several small networks that share most of their weights, scored with NumPy."""

from dataclasses import dataclass

import numpy as np

from ml4_assets.archive import stored
from ml4_assets.columns import Floats, Ints, Matrix
from ml4_assets.model.scorers import Scorer, probabilities

_ROWS_AT_ONCE = 256


@stored("ramps")
@dataclass(frozen=True, eq=False)
class Ramps:
    """Gives a network each column, and how far along each of the column's bins a value is."""

    columns: Ints
    starts: Matrix
    widths: Matrix
    contrasts: Floats | None = None
    """If set, the columns are given less what they have in common, by this square matrix."""

    def apply(self, matrix: Matrix) -> Floats:
        along = np.clip((matrix[:, self.columns] - self.starts) / self.widths, 0, 1)
        own = matrix if self.contrasts is None else matrix @ self.contrasts
        return np.hstack([own / np.sqrt(1 + (own / 3) ** 2), along - 0.5])


@stored("tabm")
@dataclass(eq=False)
class TabM(Scorer):
    ramps: Ramps
    gains: Floats
    """Networks by 1 by inputs: each network's own scaling of the inputs."""
    layers: list[tuple[Floats, Floats]]
    """The weights and biases that all share."""
    head: tuple[Floats, Floats]
    """Each network's own last layer."""
    levels: Floats
    """Outputs by slots: what each output stands for, be it a class or a value of the target."""

    def predict(self, matrix: Matrix) -> Floats:
        starts = range(0, len(matrix), _ROWS_AT_ONCE)
        return np.vstack([self._mean(matrix[start : start + _ROWS_AT_ONCE]) for start in starts])

    def _mean(self, matrix: Matrix) -> Floats:
        hidden = self.ramps.apply(matrix) * self.gains
        for weights, biases in self.layers:
            hidden = np.maximum(hidden @ weights + biases, 0)
        scores = hidden @ self.head[0] + self.head[1]
        return np.asarray(np.mean([probabilities(s) for s in scores], axis=0) @ self.levels)
