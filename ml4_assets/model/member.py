"""One trained model, with its view of the engineered columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import repeat
from typing import Self

import numpy as np

from ml4_assets.archive import stored
from ml4_assets.columns import Columns, Floats, Ints, Matrix
from ml4_assets.model.scorers import Scorer, by_slot
from ml4_assets.model.trees import expect_much_work
from ml4_assets.steps.threads import in_blocks

OUTLYING_TAIL = 0.002
"""The share of rows clipped at each end for the models that a few outliers would sway."""
_BLOCK_ROWS = 4_096


@stored("scaler")
@dataclass(frozen=True, eq=False)
class Scaler:
    """Clips, centres and scales each column, and puts what is missing at the centre."""

    low: Matrix
    high: Matrix
    centre: Matrix
    scale: Matrix
    in_logs: bool = False
    """Whether the tails then grow only as their logarithm."""

    @classmethod
    def fit(cls, matrix: Matrix, tail: float) -> Self:
        """Learn from a bounded sample. ``tail`` is the share of rows clipped at each end."""
        state = np.array([[0.0], [0], [0], [1]]).repeat(matrix.shape[1], axis=1)
        for i, column in enumerate(matrix.T):
            present = column[~np.isnan(column)]
            if not len(present):
                continue
            sample = present[:: len(present) // 5_000 + 1].astype(np.float64)
            low, high = np.quantile(sample, [tail, 1 - tail])
            if low == high or not tail:
                low, high = present.min(), present.max()
            sample = sample.clip(low, high)
            # A rare flag divided by its tiny deviation would outweigh every other column.
            state[:, i] = low, high, sample.mean(), max(sample.std(), (high - low) / 8) or 1
        return cls(*state.astype(np.float32))

    def apply(self, matrix: Matrix) -> Matrix:
        scaled: Matrix = np.maximum(matrix, self.low)
        np.minimum(scaled, self.high, out=scaled)
        scaled -= self.centre
        scaled /= self.scale
        scaled[np.isnan(scaled)] = 0
        return np.arcsinh(scaled, out=scaled) if self.in_logs else scaled


@stored("member")
@dataclass(frozen=True, eq=False)
class Member:
    name: str
    features: tuple[str, ...]
    scaler: Scaler | None
    scorer: Scorer
    n_classes: int
    seen: Ints
    """The classes that its training rows held. The others get probability 0."""
    origins: Floats | None = None
    """Taken from the features before they become float32: see `Columns.origins`."""
    target_origin: float = 0
    """Taken from a regression's labels likewise, and given back to its predictions."""

    def matrix(self, columns: Columns) -> Matrix:
        matrix = columns.matrix(self.features, self.origins)
        return matrix if self.scaler is None else self.scaler.apply(matrix)

    def predict(self, columns: Columns) -> Floats:
        """Return rows by classes, or one column for a regression."""
        return _by_class(self.slots(columns.matrix(self.features, self.origins)), self.n_classes)

    def slots(self, matrix: Matrix) -> Floats:
        """Score its features, not yet scaled, as a `Scorer` that had seen every class would."""
        predicted = self.scorer.predict(self.scaler.apply(matrix) if self.scaler else matrix)
        if not self.n_classes or len(self.seen) == self.n_classes:
            return predicted + self.target_origin if self.target_origin else predicted
        probabilities = np.zeros((len(matrix), self.n_classes))
        probabilities[:, self.seen] = _by_class(predicted, len(self.seen))
        return by_slot(probabilities, len(matrix))


class Blend:
    """The weighted mean of members. The columns that they share are stacked once."""

    def __init__(self, members: Sequence[Member], weights: Sequence[float]) -> None:
        shared: dict[tuple[str, float], int] = {}
        self._parts, self._n_classes = list[tuple[Member, float, Ints]](), members[0].n_classes
        for member, weight in zip(members, weights, strict=True):
            own = repeat(0.0) if member.origins is None else member.origins
            keys = zip(member.features, own, strict=False)
            positions = [shared.setdefault(key, len(shared)) for key in keys]
            self._parts.append((member, weight, np.array(positions, np.intp)))
        self._names, origins = [name for name, _ in shared], [origin for _, origin in shared]
        self._origins = np.array(origins) if any(origins) else None

    def predict(self, columns: Columns) -> Floats:
        """Return rows by classes, or one column for a regression."""
        if columns.n_rows > _BLOCK_ROWS:
            if columns.n_rows > 4 * _BLOCK_ROWS:  # which no block would tell its trees
                expect_much_work()
            used = columns.only(self._names)
            return in_blocks(lambda rows: self.predict(used.take(rows)), used.n_rows, _BLOCK_ROWS)
        stacked = columns.matrix(self._names, self._origins).T
        first, *others = [w * m.slots(stacked.take(at, axis=0).T) for m, w, at in self._parts]
        return _by_class(sum(others, first), self._n_classes)


def _by_class(slots: Floats, n_classes: int) -> Floats:
    # A class at a time in memory, which makes sums across them many times as quick.
    return np.concatenate((1 - slots.T, slots.T)).T if n_classes == 2 else slots
