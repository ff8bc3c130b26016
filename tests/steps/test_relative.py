import numpy as np
import pytest

import ml4_assets as ml4
from ml4_assets.columns import Columns, Levels
from ml4_assets.splits import Isolation
from ml4_assets.steps.base import InnerFolds
from ml4_assets.steps.encoders.nearby import TargetNearby
from ml4_assets.steps.encoders.target_encode import TargetEncode
from ml4_assets.steps.target import Target
from ml4_assets.steps.text.linear import TextLinear
from ml4_assets.steps.text.multi_token import MultiToken
from tests.tables import dated, orders

N = 1_200
TIMES = np.arange(N, dtype=float)
RNG = np.random.default_rng(0)
SHOPS = RNG.integers(8, size=N)
COLUMNS = Columns(
    {
        "shop": Levels.of(f"shop{number} town{number % 2}" for number in SHOPS),
        "lat": SHOPS + RNG.random(N) / 2,
        "lon": RNG.random(N) / 2,
    }
)
LABELS = 3 * (SHOPS % 2) + 40 * TIMES / N + RNG.normal(size=N)
INNER = InnerFolds(Isolation(N, times=TIMES).inner(), isolated=True)
STEPS = {
    "TE": lambda **more: TargetEncode(columns=("shop",), encoders=("TE",), **more),
    "ME": lambda **more: TargetEncode(columns=("shop",), encoders=("ME",), **more),
    "nearby": lambda **more: TargetNearby(latitude="lat", longitude="lon", sizes=(20,), **more),
    "text": lambda **more: TextLinear(columns={"shop": "words"}, **more),
    "tokens": lambda **more: MultiToken(column="shop", **more),
}


def encoded(name, labels=LABELS, *, relative=True):
    step = STEPS[name](relative=relative)
    return step.fit_transform(COLUMNS, Target(labels), INNER)[step.output_names()[0]]


@pytest.mark.parametrize("name", STEPS)
def test_a_relative_encoding_tells_the_level_and_not_the_time(name):
    def correlation(values, other):
        return np.corrcoef(values[300:], other[300:])[0, 1]

    assert correlation(encoded(name, relative=False), TIMES) > 0.8
    assert abs(correlation(encoded(name), TIMES)) < 0.1
    assert correlation(encoded(name), SHOPS % 2) > 0.9


@pytest.mark.parametrize("name", STEPS)
def test_no_period_mean_brings_in_a_label_of_the_same_time_or_later(name):
    changed = np.where(TIMES >= 650, -LABELS, LABELS)
    np.testing.assert_array_equal(encoded(name)[:651], encoded(name, changed)[:651])


def test_the_earliest_rows_look_like_new_levels():
    step = STEPS["TE"](relative=True)
    assert step.fit_transform(COLUMNS, Target(LABELS), INNER)["shop_TE"][:10].tolist() == [0] * 10
    assert step.transform(Columns({"shop": Levels.of(["new"])}))["shop_TE"].tolist() == [0]


@pytest.mark.parametrize(
    ("preset", "time", "relative"),
    [("default", "day", True), ("default", None, False), ("reference", "day", False)],
)
def test_only_a_forward_run_is_relative_and_the_reference_never(preset, time, relative):
    frame = dated(orders(60))
    cfg = ml4.Ml4Config.preset(preset, split={"time_column": time})
    recipe = ml4.RecipePlanner().plan(frame.drop(columns="y"), frame["y"], cfg)
    assert {s.params["relative"] for s in recipe.steps if s.kind == "target_encode"} == {relative}
