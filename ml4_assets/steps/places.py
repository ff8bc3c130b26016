"""The distinct places that a step saw when fitted, and the search for the nearest of them."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from ml4_assets.archive import stored
from ml4_assets.columns import Bools, Floats, Ints

# Places within about ten metres are one.
_DECIMALS = 4


@stored("places")
@dataclass(eq=False)
class Places:
    points: Floats
    """A latitude and a longitude for each."""

    @classmethod
    def of(cls, latitudes: Floats, longitudes: Floats) -> tuple[Self, Bools, Ints]:
        """Return the places, the rows that have one, and which place each of those rows is."""
        points, place = cls.distinct(latitudes, longitudes)
        return cls(points), place >= 0, place[place >= 0]

    @staticmethod
    def distinct(latitudes: Floats, longitudes: Floats) -> tuple[Floats, Ints]:
        """Return the points that rows hold, in order, and each row's: -1 if it has none."""
        points = np.array([latitudes, longitudes]).round(_DECIMALS)
        if len(latitudes) == 1 and not math.isnan(sum(points.flat)):
            return points.T, np.zeros(1, np.intp)
        known, place = ~np.isnan(points).any(axis=0), np.full(len(latitudes), -1)
        found, place[known] = np.unique([1, 1j] @ points[:, known], return_inverse=True)
        return np.column_stack([found.real, found.imag]), place

    def __len__(self) -> int:
        return len(self.points)

    def nearest(self, points: Floats, most: int) -> tuple[Floats, Ints]:
        """Return, per point, the distances in degrees to the nearest places, and those places."""
        far, near = self._tree.query(points * self._squeeze, most := min(most, len(self)))
        return far.reshape(-1, most), near.reshape(-1, most)

    @cached_property
    def _squeeze(self) -> Floats:
        """A degree of longitude is shorter away from the equator."""
        return np.array([1, np.cos(np.radians(self.points[:, 0].mean()))])

    @cached_property
    def _tree(self) -> Any:
        from scipy.spatial import cKDTree

        return cKDTree(self.points * self._squeeze, balanced_tree=False)
