"""A numeric as a few bands whose weights of evidence only rise, or only fall."""

import math
from dataclasses import dataclass, field

import numpy as np

from ml4_assets.columns import Columns, Floats, Ints
from ml4_assets.recipe import Output
from ml4_assets.steps.base import Produced, TargetAwareStep
from ml4_assets.steps.bins import ordered_numbers, sketch_of
from ml4_assets.steps.encoders.estimators import WOE_MIN_ROWS, weight_of_evidence
from ml4_assets.steps.target import Target, slot_names

_PRE_BINS = 100


@dataclass(kw_only=True)
class CoarseClass(TargetAwareStep):
    """`<NUM>_WE`: the weight of evidence of the number's band. Missing is a band of its own.

    With three or more classes, each has its own bands: `<NUM>_WE_<slot>`. In a regression, the
    evidence is the band's mean less the overall mean, shrunk alike.
    """

    kind = "coarse_class"

    columns: tuple[str, ...]
    directions: dict[str, int] = field(default_factory=dict)
    """A column that is not listed takes the direction that fits its rows better."""
    max_bands: int = 8
    min_share: float = 0.05
    n_classes: int = 2

    def outputs(self) -> list[Output]:
        return [Output(name=name, sources=(column,)) for column, name, _ in self._slots()]

    def fit(self, columns: Columns, y: Target) -> None:
        self.edges_: dict[str, Floats] = {}
        """For each output, the upper end, inclusive, of each band but the last."""
        self.woe_: dict[str, Floats] = {}
        """One weight per band, lowest numbers first, then that of missing."""
        slots = y.slots()
        for column, name, slot in self._slots():
            self.edges_[name], self.woe_[name] = self._band(column, columns[column], slots[slot])

    def transform(self, columns: Columns) -> Produced:
        return {
            name: self.woe_[name][_locate(columns[column], self.edges_[name])]
            for column, name, _ in self._slots()
        }

    def _slots(self) -> list[tuple[str, str, int]]:
        return [
            (column, name, slot)
            for column in self.columns
            for slot, name in enumerate(slot_names(f"{column}_WE", self.n_classes))
        ]

    def _band(self, name: str, numbers: Floats, y: Floats) -> tuple[Floats, Floats]:
        # Not interpolated, so that a points table shows values that the column really takes.
        edges = np.unique(sketch_of(ordered_numbers(numbers), _PRE_BINS))
        bins = _locate(numbers, edges)
        rows = np.bincount(bins, minlength=len(edges) + 2)[:-1]
        events = np.bincount(bins, y, minlength=len(edges) + 2)[:-1].astype(np.float64)
        starts, sign = _isotonic_runs(rows, events, self.directions.get(name))
        # A smaller band would be pooled with others that are not its neighbours.
        fewest = max(math.ceil(self.min_share * len(y)), WOE_MIN_ROWS)
        starts = _coarsened(starts, rows, events, fewest, self.max_bands)
        while True:
            band_of_bin = np.searchsorted(starts, np.arange(len(rows)), "right") - 1
            bands = np.append(band_of_bin, len(starts))[bins]
            counts = np.bincount(bands, minlength=len(starts) + 1)
            if self.n_classes:
                woe = weight_of_evidence(bands, counts, y)
            else:
                woe = np.bincount(bands, y - y.mean(), len(counts)) / (counts + WOE_MIN_ROWS)
            # Shrinkage pulls a small band further toward zero, which can carry it past the next.
            rises = sign * np.diff(woe[:-1])
            if (rises > 0).all():
                return edges[starts[1:] - 1], woe
            starts = np.delete(starts, rises.argmin() + 1)


def _locate(numbers: Floats, edges: Floats) -> Ints:
    return np.where(np.isnan(numbers), len(edges) + 1, np.searchsorted(edges, numbers))


def _isotonic_runs(rows: Ints, events: Floats, pinned: int | None) -> tuple[Ints, int]:
    """Return the first bin of each run with one fitted event rate, and the direction of the fit."""
    from sklearn.isotonic import isotonic_regression

    held = np.flatnonzero(rows)
    if not len(held):
        return np.array([0]), 1
    rates, weights = events[held] / rows[held], rows[held]
    fits = {
        sign: isotonic_regression(rates, sample_weight=weights, increasing=sign > 0)
        for sign in ([pinned] if pinned else [1, -1])
    }
    sign = min(fits, key=lambda sign: weights @ (fits[sign] - rates) ** 2)
    return np.append(0, held[1:][np.diff(fits[sign]) != 0]), sign


def _coarsened(starts: Ints, rows: Ints, events: Floats, fewest: int, most: int) -> Ints:
    """Join neighbours, losing the least each time, until the bands are large and few enough."""
    while len(starts) > 1:
        sizes = np.add.reduceat(rows, starts)
        rates = np.add.reduceat(events, starts) / sizes
        losses = np.diff(rates) ** 2 / (1 / sizes[:-1] + 1 / sizes[1:])
        if (small := sizes < fewest).any():
            losses[~(small[:-1] | small[1:])] = np.inf
        elif len(starts) <= most:
            break
        starts = np.delete(starts, losses.argmin() + 1)
    return starts
