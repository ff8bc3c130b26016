import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ml4_assets.columns import Columns
from ml4_assets.steps.encoders.coarse_class import CoarseClass
from ml4_assets.steps.target import Target


def fitted(x, y, **params):
    step = CoarseClass(columns=("x",), **params)
    step.fit(Columns({"x": x}), Target(y.astype(float), 2))
    return step


@given(
    seed=st.integers(0, 1000),
    n_rows=st.integers(50, 600),
    sign=st.sampled_from([1, -1]),
    max_bands=st.integers(2, 8),
    min_share=st.floats(0.01, 0.5),
)
def test_bands_are_monotone_few_and_large(seed, n_rows, sign, max_bands, min_share):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=n_rows).round(seed % 3)
    y = np.sin(seed % 4 * x) + rng.normal(size=n_rows) > 0.5
    step = fitted(x, y, directions={"x": sign}, max_bands=max_bands, min_share=min_share)
    sizes = np.bincount(np.searchsorted(step.edges_["x_WE"], x))
    assert len(sizes) == len(step.woe_["x_WE"]) - 1 <= max_bands
    assert sizes.min() >= min_share * n_rows
    swept = step.transform(Columns({"x": np.linspace(-5, 5, 200)}))["x_WE"]
    assert (sign * np.diff(swept) >= 0).all()


def test_a_small_band_that_shrinkage_carries_past_its_neighbour_is_joined_to_it():
    x = np.repeat([0.0, 1, 2], [500, 480, 20])
    y = np.concatenate([np.arange(n) < k for n, k in [(500, 50), (480, 384), (20, 17)]])
    assert len(fitted(x, y, min_share=0.01).edges_["x_WE"]) == 1


@pytest.mark.parametrize("sign", [1, -1])
def test_the_direction_is_learned_and_missing_stands_apart(sign):
    rng = np.random.default_rng(0)
    x = rng.normal(size=2000)
    y = sign * x + rng.normal(size=2000) > 0
    x[:200], y[:200] = np.nan, True
    low, high, missing = fitted(x, y).transform(Columns({"x": np.array([-2, 2, np.nan])}))["x_WE"]
    assert sign * (high - low) > 2
    assert missing > max(low, high)
