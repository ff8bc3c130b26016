"""Entities, copies and time order that were not declared."""

import warnings

import numpy as np
import pandas as pd
import pytest

import ml4_assets as ml4
from ml4_assets.evaluation import checks
from tests.tables import dated, grouped, orders, quick


def patients(key):
    """300 patients of 4 visits each, whose label is their own coin toss but for 15% of visits."""
    rng = np.random.default_rng(0)
    who = rng.permutation(np.arange(1_200) // 4)
    frame = pd.DataFrame(rng.normal(size=(300, 3))[who], columns=["height", "weight", "age"])
    y = rng.integers(2, size=300)[who] ^ (rng.random(1_200) < 0.15)
    return frame.assign(pulse=rng.normal(size=1_200), y=y, **key(pd.Series(who)))


def copies(change):
    rng = np.random.default_rng(0)
    originals = np.arange(1_200) // 4
    cells = change(rng.normal(size=(300, 8))[originals], rng)
    return pd.DataFrame(cells).assign(y=rng.integers(2, size=300)[originals])


def one_cell_changed(cells, rng):
    cells[np.arange(len(cells)), rng.integers(8, size=len(cells))] = rng.normal(size=len(cells))
    return cells


def walk():
    steps, noise = np.random.default_rng(1).normal(size=(2, 1_000))
    days = pd.date_range("2020-01-01", periods=1_000)
    return pd.DataFrame({"date": days, "x": noise, "y": steps.cumsum()})


def fit(frame, match, **sections):
    with warnings.catch_warnings(record=True, action="always") as caught:
        measures = ml4.fit(frame, quick(**sections)).measures
    said = [str(w.message) for w in caught if "independent_rows" in str(w.message)]
    assert [match in message for message in said] == ([True] if match else [])
    return measures


@pytest.mark.parametrize("traits", [[], ["height", "weight", "age"]], ids=["traits", "key alone"])
@pytest.mark.parametrize(
    ("name", "spelled"), [("patient_id", lambda n: n), ("mrn", lambda n: n.map("X{:04}".format))]
)
def test_repeated_entities_get_the_figure_for_new_ones(name, spelled, traits):
    frame = patients(lambda who: {name: spelled(who)}).drop(columns=traits)
    measures = fit(frame, f"set split.group_column (--group) to {name!r}")
    assert measures["holdout"]["roc_auc"] > 0.7
    assert measures["stricter"]["new_entities"]["roc_auc"] == pytest.approx(0.5, abs=0.15)
    fit(frame, None, split={"group_column": name})


@pytest.mark.parametrize(
    "frame",
    [
        copies(one_cell_changed),
        copies(lambda cells, rng: cells + rng.normal(0, 0.01, cells.shape)),
        patients(lambda who: {}),
    ],
    ids=["one cell changed", "jittered", "entities with no key"],
)
def test_near_copies_get_the_figure_for_distinct_rows(frame):
    measures = fit(frame, "no near copy")
    assert measures["holdout"]["roc_auc"] > 0.6
    assert measures["stricter"]["distinct_rows"]["roc_auc"] == pytest.approx(0.5, abs=0.12)


@pytest.mark.parametrize(
    ("frame", "column"),
    [
        (walk().sample(frac=1, random_state=0), "date"),
        (walk().drop(columns="date").assign(week=range(1_000)), "week"),
    ],
)
def test_time_order_gets_the_figure_for_later_rows(frame, column):
    measures = fit(frame, f"set split.time_column (--time) to {column!r}")
    assert measures["stricter"]["later_rows"]["rmse"] > 2 * measures["holdout"]["rmse"]
    assert fit(frame, None, split={"time_column": column})["stricter"] == {}


def test_under_a_time_limit_the_figure_is_the_probes():
    measures = fit(walk(), "from a quick model", training={"time_limit": 60})
    assert measures["stricter"]["later_rows"]["rmse"] > 2 * measures["holdout"]["rmse"]


@pytest.mark.parametrize("problem", ["binary", "regression"])
def test_entities_and_dates_that_make_no_difference_are_quiet(problem):
    frame = dated(grouped(orders(1_200, problem), 300))
    assert checks.independent_rows(fit(frame, None)).passed


def test_a_time_of_day_is_no_calendar():
    seconds = np.random.default_rng(0).integers(3_600, 86_400, 700)
    clock = pd.to_datetime(seconds, unit="s").strftime("%H:%M:%S")
    y = ((seconds > 30_000) & (seconds < 75_000)) ^ (np.arange(700) % 20 == 0)
    fit(pd.DataFrame({"t": clock, "y": y}), None)


def test_with_few_rows_it_does_not_run():
    assert checks.independent_rows(fit(orders(60), None)).passed is None
