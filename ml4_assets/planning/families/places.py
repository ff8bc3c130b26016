"""The target around each pair of coordinates."""

import re

import numpy as np

from ml4_assets.planning.draft import Draft
from ml4_assets.recipe import Kind
from ml4_assets.steps.encoders.nearby import TargetNearby

_LATITUDE = re.compile(r"(?i:lat(itude)?)(?![a-z])")
_LONGITUDE = re.compile(r"(?i:(lng|lon(g(itude)?)?))(?![a-z])")
_MIN_PLACES = 100


def plan_places(draft: Draft) -> None:
    """Pair the declared numbers whose names differ only in saying latitude or longitude."""
    if not draft.cfg.stateful_fe.add_target_nearby:
        return
    numbers = draft.operands(Kind.NUMBER)
    longitudes = {_LONGITUDE.sub("", name): name for name in numbers if _LONGITUDE.search(name)}
    for latitude in filter(_LATITUDE.search, numbers):
        if (longitude := longitudes.get(_LATITUDE.sub("", latitude))) is None:
            continue
        places = draft.sample([latitude, longitude]).matrix([latitude, longitude])
        on_earth = (np.abs(places) <= [90, 360]).all(axis=1)
        if len(np.unique(places[on_earth], axis=0)) >= _MIN_PLACES:
            step = TargetNearby(latitude=latitude, longitude=longitude, n_classes=draft.n_classes)
            draft.add(
                step, f"{latitude!r} and {longitude!r} are a place, and neighbours are alike."
            )
