import numpy as np
import pandas as pd
import pytest

import ml4_assets as ml4
from tests.tables import quick


def homes(latitude="lat", longitude="long", n_rows=1_500):
    north, east, noise = np.random.default_rng(0).uniform(size=(3, n_rows))
    value = np.sin(25 * (north + east)) + noise / 10
    return pd.DataFrame({latitude: 47 + north, longitude: -122 + east, "y": value})


@pytest.mark.parametrize(
    ("latitude", "longitude", "found"),
    [("Latitude", "Longitude", True), ("from_lat", "from_lng", True), ("plate", "longest", False)],
)
def test_coordinates_are_paired_by_name(latitude, longitude, found):
    frame = homes(latitude, longitude)
    recipe = ml4.RecipePlanner().plan(frame.drop(columns="y"), frame["y"], quick())
    assert (f"{latitude}_NEARBY_5" in recipe.columns()) is found


def test_neighbours_follow_contours_that_trees_cannot():
    def error(wanted):
        cfg = quick(stateful_fe={"add_target_nearby": wanted})
        return ml4.fit(homes(), cfg).measures["holdout"]["rmse"]

    assert error(wanted=True) < 0.6 * error(wanted=False)
