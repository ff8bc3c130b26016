import numpy as np
import pytest

import ml4_assets as ml4
from ml4_assets.evaluation.drift import column_drift, drift, performance_decay, score_labelled
from tests.tables import orders, quick


@pytest.fixture(scope="module")
def model():
    return ml4.fit(orders(1_500), quick(training={"permutation_importance": True}))


@pytest.mark.parametrize("n_rows", [0, 1, 50, 2_000])
def test_rows_like_the_training_rows_pass_unless_too_few_to_tell(model, n_rows):
    later = orders(n_rows, seed=1)
    outcome = True if n_rows >= 50 else None
    assert drift(model, later).passed is outcome
    assert performance_decay(model, score_labelled(model, later)).passed is outcome


def test_drift_counts_by_importance(model):
    later = orders(seed=1)
    verdict = drift(model, later.assign(price=later["price"] + 4))
    assert (verdict.passed, verdict.columns) == (False, ("price",))
    harmless = later.assign(noise=later["noise"] + 1)
    assert column_drift(model, harmless).set_index("column_name").loc["noise", "psi"] > 0.5
    assert drift(model, harmless).passed


@pytest.mark.parametrize("n_rows", [20, 600])
def test_a_changed_unit_is_named_however_few_the_rows_or_slight_the_column(model, n_rows):
    later = orders(n_rows, seed=1)
    verdict = drift(model, later.assign(noise=later["noise"] * 100))
    assert (verdict.failed, verdict.warning, verdict.columns) == (False, True, ("noise",))


@pytest.mark.parametrize("city", [None, "Rome"])
def test_vanished_or_new_levels_are_drift(model, city):
    assert drift(model, orders(seed=1).assign(city=city)).columns == ("city",)


def test_decay_fails_when_labels_stop_following_the_columns(model):
    later = orders(seed=1)
    later["y"] = np.random.default_rng(0).permutation(later["y"])
    assert not performance_decay(model, score_labelled(model, later)).passed
    assert performance_decay(model, score_labelled(model, later.assign(y=None))).passed is None
