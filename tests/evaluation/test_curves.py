import numpy as np
import pytest

from ml4_assets.evaluation.curves import curves
from tests.evaluation.scores import scored


def binary(stated, truth, weights=None):
    return scored(truth, np.column_stack([1 - stated, stated]), 2, weights)


@pytest.mark.parametrize("weighted", [False, True])
def test_the_roc_curve_encloses_the_reported_area(weighted):
    rng = np.random.default_rng(0)
    stated = rng.random(5_000)
    truth = rng.random(5_000) < stated
    judged = binary(stated, truth, np.where(truth == (stated > 0.5), 1, 9.0) if weighted else None)
    [roc] = curves(judged, ["no", "yes"])["roc"]
    assert roc["label"] == "yes"
    assert len(roc["x"]) <= 80
    assert np.trapezoid(roc["y"], roc["x"]) == pytest.approx(judged.metrics()["roc_auc"], abs=2e-3)


def test_calibration_shows_an_overstated_rate():
    rng = np.random.default_rng(0)
    stated = rng.random(20_000)
    [line] = curves(binary(stated, rng.random(20_000) < stated / 2), ["no", "yes"])["calibration"]
    assert len(line["x"]) == 10
    assert line["y"] == pytest.approx(np.array(line["x"]) / 2, abs=0.04)


def test_a_constant_prediction_is_one_point_and_one_class_has_no_roc():
    sorted_labels = curves(binary(np.full(100, 0.5), np.arange(100) < 50), ["no", "yes"])
    assert sorted_labels["calibration"] == [{"label": "yes", "x": [0.5], "y": [0.5]}]
    assert curves(binary(np.full(9, 0.5), np.ones(9)), ["no", "yes"])["roc"] == []


def test_of_many_classes_the_commonest_are_traced():
    y = np.repeat(np.arange(8), np.arange(1, 9))
    found = curves(scored(y, np.eye(8)[y], 8), list("abcdefgh"))
    assert [line["label"] for line in found["roc"]] == list("cdefgh")
    assert all(np.trapezoid(line["y"], line["x"]) == 1 for line in found["roc"])


def test_residuals_show_a_bias_and_a_growing_spread():
    rng = np.random.default_rng(0)
    stated = rng.uniform(1, 10, 20_000)
    found = curves(scored(stated + 3 + stated * rng.normal(size=20_000), stated[:, None]), [])
    high, median, low = (np.array(line["y"]) for line in found["residuals"])
    assert median == pytest.approx(3, abs=0.7)
    assert high - low == pytest.approx(2.563 * np.array(found["residuals"][0]["x"]), rel=0.1)


@pytest.mark.parametrize(("n_negatives", "weight"), [(300, 1.0), (100, 3.0)])
def test_a_calibrated_constant_has_no_calibration_error_in_sorted_or_weighted_rows(
    n_negatives, weight
):
    y = np.repeat([0, 1], [n_negatives, 100])
    found = scored(y, np.tile([0.75, 0.25], (len(y), 1)), 2, weights=np.where(y, 1, weight))
    assert found.calibration_error() == pytest.approx(0)
