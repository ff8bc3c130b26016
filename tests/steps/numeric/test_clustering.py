import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ml4_assets.columns import Columns
from ml4_assets.planning.families.preprocessing import plan_clustering
from ml4_assets.steps.numeric.clustering import Clustering
from tests.drafts import draft_of

BLOBS = np.repeat([0.0, 10, 20], 100) + np.random.default_rng(0).normal(0, 0.3, 300)


def clustered(numbers, **knobs):
    knobs = {"add_clustering_encoding": True, **knobs}
    draft = draft_of({"x": numbers}, data={"num_features": ["x"]}, stateful_fe=knobs)
    plan_clustering(draft)
    return draft.sample(name for name in draft.kinds if name != "x")


@pytest.mark.parametrize("offset", [0, 1e12])
def test_kmeans_finds_the_blobs_wherever_they_lie(offset):
    found = clustered(BLOBS + offset, clustering_binning_method="kmeans")
    assert list(found["x_CL"].codes) == [0] * 100 + [1] * 100 + [2] * 100
    blobs = BLOBS.reshape(3, 100)
    expected = np.abs(blobs - blobs.mean(axis=1, keepdims=True)).ravel()
    np.testing.assert_allclose(found["x_CL_DIST"], expected, atol=1e-3)


def test_consensus_has_sturges_count_up_to_the_cap():
    evenly = np.arange(512.0)
    assert clustered(evenly)["x_CL"].n_levels() == 10
    assert clustered(evenly, clustering_max_k=4)["x_CL"].n_levels() == 4


def test_nothing_is_added_when_off_or_for_a_flag():
    assert not clustered(BLOBS, add_clustering_encoding=False)
    assert not clustered(np.arange(50.0) % 2)


@given(
    st.lists(st.floats(-1e30, 1e30) | st.integers(0, 3), min_size=1),
    st.sampled_from(["consensus", "kmeans"]),
)
def test_buckets_follow_the_numbers_and_none_is_empty(numbers, method):
    step = Clustering(columns=("x",), method=method, max_k=4)
    produced = step.fit_transform(Columns({"x": np.sort(np.array(numbers, dtype=float))}))
    assert (np.diff(produced["x_CL"].codes) >= 0).all()
    assert produced["x_CL"].counts().all()
    assert np.isfinite(produced["x_CL_DIST"]).all()
