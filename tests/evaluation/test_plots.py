from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ml4_assets.evaluation import plots
from ml4_assets.evaluation.charts import Axis, Bar, bar_chart, line_chart
from ml4_assets.evaluation.curves import curves
from tests.evaluation.scores import scored


def elements(svg, tag):
    return ElementTree.fromstring(svg).findall(f".//{{*}}{tag}")


def texts(svg):
    return [element.text or "" for element in elements(svg, "text")]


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
    pictures = plots.of_measures({"curves": found, "importance": {}, "classes": []})
    assert [texts(svg)[0] for svg in pictures.values()] == ["Residuals", "Calibration"]


@given(st.text() | st.sampled_from(["</text><script>x</script>", "$a$ & 'b' \"c\"", "a\nb\0"]))
def test_any_name_stays_text(name):
    axis = Axis.spanning("x", [0, 1])
    for svg in (
        bar_chart("", "", [Bar(name, 1)]),
        line_chart("", "", axis, axis, [(name, [(0, 0)])]),
    ):
        assert not elements(svg, "script")
        assert "".join(c if c.isprintable() else " " for c in name) in texts(svg)


@given(st.lists(st.floats(-1e30, 1e30), min_size=1))
def test_an_axis_covers_its_values_with_a_few_ticks(values):
    axis = Axis.spanning("", values)
    assert 2 <= len(axis.ticks) <= 8
    assert all(-1e-6 <= axis.share(value) <= 1 + 1e-6 for value in values)


def test_bars_are_as_long_as_their_values_and_the_rest_are_counted():
    svg = bar_chart("", "", [Bar("a", 4), Bar("b", 1), *[Bar("c", -1)] * 10])
    track, first, _, second, _, third, *_ = (
        float(box.get("width")) for box in elements(svg, "rect")[1:]
    )
    assert (first, second, third) == (track, track / 4, 0)
    assert "and 2 more" in texts(svg)


def test_a_trend_keeps_each_figure_over_its_partition():
    table = pd.DataFrame(
        {"a": [1, 2, 3], "b": [None, 2, 1], "c": None}, ["x", "y", "z"], dtype=float
    )
    [svg] = plots.of_trend("rmse", "", table).values()
    _, a, b = (line.get("points").split() for line in elements(svg, "polyline"))
    assert (len(a), len(b), a[1]) == (3, 2, b[0])
    assert plots.of_trend("rmse", "", table[["c"]]) == {}


def test_drift_marks_only_columns_that_moved_and_matter():
    shifts = pd.DataFrame(
        {"column_name": list("abc"), "psi": [3, 3, 0.25], "weight": [0.5, 0, 0.5]}
    )
    svg = plots.of_drift(shifts, 0.25, "2024-03-01")["drift"]
    moved, idle, steady = elements(svg, "rect")[2::2]
    assert moved.get("fill") != idle.get("fill") == steady.get("fill")
    assert float(moved.get("width")) == 2 * float(steady.get("width"))


def test_pairs_say_which_were_minted_and_noise_names_only_losers():
    pairs = pd.DataFrame(
        {"left_column": "a", "right_column": ["b", "c"], "score": [0.2, 0.7], "minted": [None, "x"]}
    )
    shown = texts(plots.of_pairs(pairs)["mined_pairs"])[2:]
    assert shown == ["a × c", "minted, 70.0%", "a × b", "20.0%"]
    assert texts(plots.of_noise({"a": 0, "b": 2})["noise"])[2:] == ["b", "2 of 3"]
    assert plots.of_pairs(pairs[:0]) == plots.of_noise({"a": 0}) == {}
