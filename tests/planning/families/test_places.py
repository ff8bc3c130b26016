import numpy as np
import pandas as pd
import pytest

import ml4_assets as ml4
from ml4_assets.columns import Columns
from ml4_assets.steps.aggregates.nearby_means import NearbyMeans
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


def test_a_map_is_also_cut_diagonally():
    frame = homes()
    columns = ml4.RecipePlanner().plan(frame.drop(columns="y"), frame["y"], quick()).columns()
    assert {"lat_PL_long", "lat_MI_long"} <= set(columns)


def test_a_number_is_compared_with_its_neighbourhood():
    frame = homes()
    district = 100 * (frame["lat"] - 47)
    frame["area"] = district + np.random.default_rng(1).normal(scale=10, size=len(frame))
    columns = ml4.fit(frame, quick()).transform(frame)
    assert (columns["area_NEARBY"] - district).std() < 4
    np.testing.assert_allclose(columns["area_NEARBY"] + columns["area_OVER_NEARBY"], frame["area"])
    without = ml4.fit(frame, quick(stateful_fe={"add_nearby_means": False}))
    assert "area_NEARBY" not in without.recipe.columns()


def test_a_place_keeps_nothing_of_its_own_row():
    def mean_at_first_place(own):
        area = np.append(own, np.arange(1_499.0))
        columns = Columns({"area": area, **{n: homes()[n].to_numpy() for n in ("lat", "long")}})
        step = NearbyMeans(latitude="lat", longitude="long", columns=("area",))
        step.fit(columns)
        return step.transform(columns)["area_NEARBY"][0]

    assert mean_at_first_place(300) == mean_at_first_place(1_000)


@pytest.mark.parametrize("name", ["area_NEARBY", "area_OVER_NEARBY", "area_OVER", "lat_PL_long"])
def test_a_column_named_like_an_output_keeps_its_name_and_values(name):
    frame = homes(n_rows=300)
    frame["area"], frame[name] = np.random.default_rng(1).normal(size=(2, 300))
    model = ml4.fit(frame, quick())
    np.testing.assert_allclose(model.transform(frame)[name], frame[name])
    [means] = [step for step in model.recipe.steps if step.kind == NearbyMeans.kind]
    assert len({output.name for output in means.outputs}) == len(means.outputs)
