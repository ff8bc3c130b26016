"""The target around a place."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ml4_assets.ingest.columns import Bools, Columns, Floats
from ml4_assets.recipe import Output
from ml4_assets.steps.base import Produced, TargetAwareStep
from ml4_assets.steps.target import Target, slot_names

# Places within about ten metres are one.
_DECIMALS = 4


@dataclass(kw_only=True)
class TargetNearby(TargetAwareStep):
    """`<LAT>_NEARBY_<k>`: the mean target over the k nearest known places, nearer ones first.

    Trees cut a map into rectangles; this follows its real contours. `<LAT>_NEARBY_REACH` is how
    far, in degrees, the fewest of those places spread.
    """

    kind = "target_nearby"

    latitude: str
    longitude: str
    sizes: tuple[int, ...] = (5, 20)
    n_classes: int = 0

    def outputs(self) -> list[Output]:
        stems = [f"{self.latitude}_NEARBY_{size}" for size in self.sizes]
        names = [name for stem in stems for name in slot_names(stem, self.n_classes)]
        sources = (self.latitude, self.longitude)
        return [Output(name=n, sources=sources) for n in (*names, f"{self.latitude}_NEARBY_REACH")]

    def fit(self, columns: Columns, y: Target) -> None:
        places, known = self._places(columns)
        distinct, place = np.unique(places[known] @ [1, 1j], return_inverse=True)
        self.places_ = np.column_stack([distinct.real, distinct.imag])
        self.counts_ = np.bincount(place)
        self.sums_ = np.array([np.bincount(place, slot[known]) for slot in y.slots()])
        self.squeeze_ = float(np.cos(np.radians(distinct.real.mean()))) if len(distinct) else 1.0

    def transform(self, columns: Columns) -> Produced:
        places, known = self._places(columns)
        table = np.full((len(self._names), columns.n_rows), np.nan)
        if len(self.places_) and known.any():
            ranks = np.arange(min(max(self.sizes), len(self.places_))) + 1
            far, near = self._tree.query(places[known] * [1, self.squeeze_], ranks)
            means = []
            for size in self.sizes:
                distances, found = far[:, :size], near[:, :size]
                # The farthest place weighs nothing, so it matters not which of a tie is found.
                weights = 1 - distances / (distances[:, -1:] + 1e-9) + 1e-9
                totals = (self.sums_[:, found] * weights).sum(axis=2)
                means += list(totals / (self.counts_[found] * weights).sum(axis=1))
            table[:, known] = [*means, far[:, : min(self.sizes)][:, -1]]
        return dict(zip(self._names, table, strict=True))

    def _places(self, columns: Columns) -> tuple[Floats, Bools]:
        places = np.column_stack([columns[self.latitude], columns[self.longitude]]).round(_DECIMALS)
        return places, ~np.isnan(places).any(axis=1)

    @cached_property
    def _names(self) -> list[str]:
        return self.output_names()

    @cached_property
    def _tree(self) -> Any:
        from scipy.spatial import cKDTree

        return cKDTree(self.places_ * [1, self.squeeze_], balanced_tree=False)
