"""A numeric column sorted within groups, from which every summary is a few array operations."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ml4_assets.columns import Floats, Ints
from ml4_assets.config.features import Aggregation


@dataclass(frozen=True, eq=False)
class Ascending:
    """A column's numbers in order, without the missing ones. Sorted once, grouped many ways."""

    rows: Ints
    values: Floats

    @classmethod
    def of(cls, numbers: Floats) -> Self:
        present = np.flatnonzero(~np.isnan(numbers))
        rows = present[np.argsort(numbers[present])]
        return cls(rows, numbers[rows])

    def whole(self) -> "Groups":
        return Groups(self.values, np.array([len(self.values)]))

    def by(self, positions: Ints, size: int) -> "Groups":
        # Sorting packed integers is several times faster than a stable argsort.
        keys = np.sort(positions[self.rows].astype(np.int64) << 32 | np.arange(len(self.rows)))
        return Groups(self.values[keys & 0xFFFFFFFF], np.bincount(keys >> 32, minlength=size))


@dataclass(frozen=True, eq=False)
class Groups:
    """Group g holds the next ``counts[g]`` values, in ascending order."""

    values: Floats
    counts: Ints

    def summary(self, aggregation: Aggregation) -> Floats:
        """Return one figure per group: NaN for a group too small to have it."""
        held = self.counts > 0
        figures = np.full(len(held), np.nan)
        if held.any():
            figures[held] = Groups(self.values, self.counts[held])._summary(aggregation)
        return figures

    def quantiles(self, groups: Ints, size: int) -> Floats:
        """Return a row per group, whose entry j has a share (j + 1) / size at or below it."""
        counts = self.counts[groups, np.newaxis]
        offsets = (np.arange(1, size + 1) * counts - 1) // size
        grid: Floats = self.values[self._starts()[groups, np.newaxis] + offsets]
        return grid

    def _starts(self) -> Ints:
        return np.cumsum(self.counts) - self.counts

    def _summary(self, aggregation: Aggregation) -> Floats:
        values, counts, starts = self.values, self.counts, self._starts()
        match aggregation:
            case "MIN":
                return values[starts]
            case "MAX":
                return np.maximum.reduceat(values, starts)
            case "MEDIAN":
                lower, upper = starts + (counts - 1) // 2, starts + counts // 2
                medians: Floats = (values[lower] + values[upper]) / 2
                return medians
            case "SUM":
                return np.add.reduceat(values, starts)
            case "MEAN":
                return self._summary("SUM") / counts
            case "STD":
                squares = (values - np.repeat(self._summary("MEAN"), counts)) ** 2
                degrees = np.where(counts > 1, counts - 1, np.nan)
                return np.sqrt(np.add.reduceat(squares, starts) / degrees)
            case "NUNIQUE":
                new = np.append(1.0, values[1:] != values[:-1])
                new[starts] = 1
                return np.add.reduceat(new, starts)
