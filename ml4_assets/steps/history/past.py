"""What some rows can see of a timeline."""

from dataclasses import dataclass

import numpy as np

from ml4_assets.columns import Floats, Ints

STATISTICS = ("MEAN", "STD", "MIN", "MAX")
_CELLS = 2**16
"""Windows are summarised in blocks that fit the processor's cache."""


@dataclass(frozen=True, eq=False)
class Past:
    """Row i sees the ``depths[i]`` events before event ``cursors[i]``."""

    cursors: Ints
    depths: Ints

    def lag(self, per_event: Floats, steps: int = 1) -> Floats:
        """Return the value ``steps`` events back, or NaN for a row that does not see so far."""
        events = np.where(self.depths >= steps, self.cursors - steps, -1)
        return np.append(per_event, np.nan)[events]

    def rolling(self, per_event: Floats, window: int) -> Floats:
        """Return ``STATISTICS`` of the values present among the last ``window`` events."""
        padded, steps = np.append(per_event, np.nan), np.arange(1, window + 1)[:, np.newaxis]
        table = np.empty((len(STATISTICS), len(self.cursors)))
        size = _CELLS // window + 1
        for first in range(0, len(self.cursors), size):
            rows = slice(first, first + size)
            seen = padded.take(np.where(steps <= self.depths[rows], self.cursors[rows] - steps, -1))
            table[:, rows] = _summarise(seen)
        return table


def _summarise(seen: Floats) -> tuple[Floats, ...]:
    least, most = np.fmin.reduce(seen), np.fmax.reduce(seen)
    counts = len(seen) - np.isnan(seen).sum(axis=0)
    # Measured from the least, which keeps the digits of large values and turns gaps to zeros.
    above = np.fmax(seen - least, 0)
    with np.errstate(invalid="ignore", divide="ignore"):
        mean = above.sum(axis=0) / counts
        squares = np.einsum("ij,ij->j", above, above) - counts * mean * mean
        return least + mean, np.sqrt(squares / (counts - 1)), least, most
