"""The distinct places that a step saw when fitted, and the search for the nearest of them."""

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
        points, known = cls.points_of(latitudes, longitudes)
        distinct, place = np.unique(points @ [1, 1j], return_inverse=True)
        return cls(np.column_stack([distinct.real, distinct.imag])), known, place

    @staticmethod
    def points_of(latitudes: Floats, longitudes: Floats) -> tuple[Floats, Bools]:
        """Return the points of the rows that have both coordinates, and mark those rows."""
        points = np.array([latitudes, longitudes]).T.round(_DECIMALS)
        known = ~np.isnan(points).any(axis=1)
        return points[known], known

    def __len__(self) -> int:
        return len(self.points)

    def nearest(self, points: Floats, most: int) -> tuple[Floats, Ints]:
        """Return, per point, the distances in degrees to the nearest places, and those places."""
        ranks = np.arange(min(most, len(self))) + 1
        found: tuple[Floats, Ints] = self._tree.query(points * self._squeeze, ranks)
        return found

    @cached_property
    def _squeeze(self) -> Floats:
        """A degree of longitude is shorter away from the equator."""
        return np.array([1, np.cos(np.radians(self.points[:, 0].mean()))])

    @cached_property
    def _tree(self) -> Any:
        from scipy.spatial import cKDTree

        return cKDTree(self.points * self._squeeze, balanced_tree=False)
