"""The target around a place."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ml4_assets.columns import Columns
from ml4_assets.recipe import Output
from ml4_assets.steps.base import Produced, by_name
from ml4_assets.steps.places import Places
from ml4_assets.steps.relative import RelativeStep
from ml4_assets.steps.target import Target, slot_names


@dataclass(kw_only=True)
class TargetNearby(RelativeStep):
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
        self._places, known, place = Places.of(columns[self.latitude], columns[self.longitude])
        self.places_ = self._places.points
        rows = np.arange(len(y))[known]
        self.counts_, self.sums_ = y[rows].totals(place, y.slots()[:, rows])

    def transform(self, columns: Columns) -> Produced:
        points, place = Places.distinct(columns[self.latitude], columns[self.longitude])
        table = np.full((len(self._output_names), len(points) + 1), np.nan)
        if len(self.places_) and len(points):
            far, near = self._places.nearest(points, max(self.sizes))
            sums, counts, means = self.sums_.take(near, axis=1), self.counts_.take(near), []
            for size in self.sizes:
                distances = far[:, :size]
                # The farthest place weighs nothing, so it matters not which of a tie is found.
                weights = 1.0 - distances / (distances[:, -1:] + 1e-9) + 1e-9
                totals = np.vecdot(sums[..., :size], weights)
                means.append(totals / np.vecdot(counts[:, :size], weights))
            table[:-1, :-1] = np.concatenate(means)
            table[-1, :-1] = far[:, : min(self.sizes)][:, -1]
        return dict(by_name(self._output_names, table.take(place, axis=1)))

    @cached_property
    def _places(self) -> Places:
        return Places(self.places_)
