"""The target, and the other numbers, around each pair of coordinates."""

import re
from collections.abc import Iterator

import numpy as np

from ml4_assets.config.features import Operator
from ml4_assets.planning.candidates import Candidate, steps_for
from ml4_assets.planning.draft import Draft
from ml4_assets.planning.families.twins import by_period
from ml4_assets.recipe import Kind
from ml4_assets.steps.aggregates.nearby_means import SUFFIXES, NearbyMeans
from ml4_assets.steps.encoders.nearby import TargetNearby

_LATITUDE = re.compile(r"(?i:lat(itude)?)(?![a-z])")
_LONGITUDE = re.compile(r"(?i:(lng|lon(g(itude)?)?))(?![a-z])")
_MIN_PLACES = 100
_MOST_MEANS = 12
_DIAGONALS: tuple[Operator, ...] = ("PL", "MI")


def plan_places(draft: Draft) -> None:
    settings, numbers = draft.cfg.stateful_fe, draft.operands(Kind.NUMBER)
    places = list(_coordinates(draft, numbers))
    for latitude, longitude in places if settings.add_target_nearby else ():
        step = TargetNearby(
            latitude=latitude,
            longitude=longitude,
            n_classes=draft.n_classes,
            relative=by_period(draft),
        )
        draft.add(step, f"{latitude!r} and {longitude!r} are a place, and neighbours are alike.")
        diagonals = [Candidate((latitude, longitude), latitude, longitude, op) for op in _DIAGONALS]
        for turned, _ in steps_for(draft, (c for c in diagonals if c.name not in draft.taken)):
            draft.add(turned, "With these, trees can cut the map diagonally too.")
    # With two places in a row, such as a trip's ends, nothing says which the numbers describe.
    if settings.add_nearby_means and len(places) == 1:
        (latitude, longitude), mined = places[0], [n for pair in draft.ranked_pairs for n in pair]
        others = set(numbers) - {latitude, longitude}
        best = [name for name in dict.fromkeys([*mined, *numbers]) if name in others]
        if columns := tuple(sorted(_nameable(best, draft.taken)[:_MOST_MEANS])):
            means = NearbyMeans(latitude=latitude, longitude=longitude, columns=columns)
            draft.add(means, "What the neighbourhood is like, and how the row differs from it.")


def _nameable(numbers: list[str], taken: set[str]) -> list[str]:
    """Pass over a number whose means would need the name of another column."""
    kept = []
    for number in numbers:
        if taken.isdisjoint(names := {f"{number}_{suffix}" for suffix in SUFFIXES}):
            kept.append(number)
            taken = taken | names
    return kept


def _coordinates(draft: Draft, numbers: list[str]) -> Iterator[tuple[str, str]]:
    """Pair the numbers whose names differ only in saying latitude or longitude."""
    longitudes = {_LONGITUDE.sub("", name): name for name in numbers if _LONGITUDE.search(name)}
    for latitude in filter(_LATITUDE.search, numbers):
        if (longitude := longitudes.get(_LATITUDE.sub("", latitude))) is None:
            continue
        places = draft.sample([latitude, longitude]).matrix([latitude, longitude])
        on_earth = (np.abs(places) <= [90, 360]).all(axis=1)
        if len(np.unique(places[on_earth], axis=0)) >= _MIN_PLACES:
            yield latitude, longitude
