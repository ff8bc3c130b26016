"""What the rows around a place are like."""

from dataclasses import dataclass

import numpy as np

from ml4_assets.columns import Columns
from ml4_assets.recipe import Output
from ml4_assets.steps.base import AggregateStep, Produced, by_name
from ml4_assets.steps.places import Places

SUFFIXES = ("NEARBY", "OVER_NEARBY")
_CLIPPED_TAIL = 0.01


@dataclass(kw_only=True)
class NearbyMeans(AggregateStep):
    """`<NUM>_NEARBY`: a number's mean over the places around the nearest known one.

    `<NUM>_OVER_NEARBY` is how far the row stands above that. Each known place keeps the means of
    its neighbours, never its own values.
    """

    kind = "nearby_means"

    latitude: str
    longitude: str
    columns: tuple[str, ...]
    size: int = 15

    def outputs(self) -> list[Output]:
        return [
            Output(name=f"{name}_{suffix}", sources=(name, self.latitude, self.longitude))
            for suffix in SUFFIXES
            for name in self.columns
        ]

    def fit(self, columns: Columns) -> None:
        self.places_, known, place = Places.of(columns[self.latitude], columns[self.longitude])
        self.means_ = np.full((len(self.columns), len(self.places_)), np.nan)
        if len(self.places_) <= self.size:
            self.degrade("too few places to average over")
            return
        around = self.places_.nearest(self.places_.points, self.size + 1)[1][:, 1:]
        for means, name in zip(self.means_, self.columns, strict=True):
            values = columns[name][known]
            if (present := ~np.isnan(values)).any():
                bounds = np.quantile(values[present], [_CLIPPED_TAIL, 1 - _CLIPPED_TAIL])
                sums = np.bincount(place[present], values[present].clip(*bounds), len(means))
                counts = np.bincount(place[present], minlength=len(means))[around].sum(axis=1)
                np.divide(sums[around].sum(axis=1), counts, out=means, where=counts > 0)

    def transform(self, columns: Columns) -> Produced:
        points, place = Places.distinct(columns[self.latitude], columns[self.longitude])
        means = np.full((len(self.columns), len(points) + 1), np.nan)
        if len(self.places_) and len(points):
            means[:, :-1] = self.means_.take(self.places_.nearest(points, 1)[1][:, 0], axis=1)
        means = means.take(place, axis=1)
        over = np.array([columns[name] for name in self.columns]) - means
        return dict(by_name(self._output_names, np.concatenate((means, over))))
