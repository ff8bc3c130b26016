"""Whether two columns of a row tell the same story."""

from dataclasses import dataclass, field

import numpy as np

from ml4_assets.columns import Columns, Floats, Levels
from ml4_assets.recipe import Leakage, Output
from ml4_assets.steps.base import LabelFreeStep, Produced

_EARTH_RADIUS_KM = 6371.0088


@dataclass(kw_only=True)
class Match(LabelFreeStep):
    """`<A>_<B>_MATCH` and `<A>_<B>_DISTANCE_KM`, from what the parsers found in two columns.

    Each is missing when either side is.
    """

    kind = "stateless.match"
    leakage = Leakage.ROW_LOCAL

    equal: dict[str, tuple[str, str]] = field(default_factory=dict)
    """For each output, two columns that should be the same."""
    mentioned: dict[str, tuple[str, str]] = field(default_factory=dict)
    """For each output, a column of words, and a column that should contain one of them."""
    distances: dict[str, tuple[str, str, str, str]] = field(default_factory=dict)
    """For each output, one place's latitude and longitude, then another's."""

    def outputs(self) -> list[Output]:
        compared = {**self.equal, **self.mentioned, **self.distances}
        return [Output(name=name, sources=compared[name]) for name in sorted(compared)]

    def transform(self, columns: Columns) -> Produced:
        produced = {}
        for pairs, compare in ((self.equal, _equal), (self.mentioned, _mentioned)):
            for name, pair in pairs.items():
                left, right = map(columns.levels, pair)
                known = (left.codes >= 0) & (right.codes >= 0)
                produced[name] = np.full(columns.n_rows, np.nan)
                produced[name][known] = compare(left[known], right[known])
        for name, coordinates in self.distances.items():
            produced[name] = _haversine(*[np.radians(columns.numbers(c)) for c in coordinates])
        return produced


def _equal(left: Levels, right: Levels) -> Floats:
    return np.asarray(left.strings() == right.strings(), dtype=np.float64)


def _mentioned(left: Levels, right: Levels) -> Floats:
    pairs = zip(left.strings(), right.strings(), strict=True)
    # An initial is in nearly any text.
    found = [any(len(word) > 1 and word in text for word in words.split()) for words, text in pairs]
    return np.array(found, dtype=np.float64)


def _haversine(lat_a: Floats, lon_a: Floats, lat_b: Floats, lon_b: Floats) -> Floats:
    across = np.cos(lat_a) * np.cos(lat_b) * np.sin((lon_b - lon_a) / 2) ** 2
    half_chord = np.sqrt(np.clip(np.sin((lat_b - lat_a) / 2) ** 2 + across, 0, 1))
    distances: Floats = 2 * _EARTH_RADIUS_KM * np.arcsin(half_chord)
    return distances
