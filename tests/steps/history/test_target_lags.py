from dataclasses import replace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from ml4_assets.columns import Columns, Levels
from ml4_assets.splits import Isolation
from ml4_assets.steps.base import InnerFolds
from ml4_assets.steps.history.target_lags import TargetLags
from ml4_assets.steps.target import Target

STEP = TargetLags(time="when", entity="shop", delay=3, windows=(3,))
LAG = "shop_TARGET_LAG_1"


def table(shops, times):
    return Columns({"shop": Levels.of(shops), "when": np.array(times, dtype=float)})


def fitted(n_rows):
    """Shop a's label is its time."""
    step = replace(STEP)
    step.fit(table("a" * n_rows, range(n_rows)), Target(np.arange(float(n_rows))))
    return step


def trained(times, labels):
    inner = InnerFolds(Isolation(len(times), times=times, delay=3).inner(), isolated=True)
    return replace(STEP).fit_transform(
        table("ab" * (len(times) // 2), times), Target(labels), inner
    )


def test_only_labels_older_than_the_delay_are_read():
    produced = fitted(100).transform(table(["a", "a", "z", None, "a"], [100, 200, 200, 200, None]))
    unknown = [np.nan] * 3
    np.testing.assert_array_equal(produced[LAG], [96, 99, *unknown])
    np.testing.assert_array_equal(produced["shop_TARGET_MEAN_3"], [95, 98, *unknown])
    np.testing.assert_array_equal(produced["shop_TARGET_AGE"], [4, 101, *unknown])
    np.testing.assert_allclose(produced["shop_TARGET_EWMA"][:2], np.array([96, 99]) - 7 / 3)


def test_only_the_labels_within_reach_are_kept():
    assert len(fitted(100).history_) <= 7


def test_training_rows_see_labels_as_stale_as_a_later_batch_does():
    times = np.arange(240.0)
    lags = trained(times, times)[LAG]
    assert np.flatnonzero(np.isnan(lags)).tolist() == [0, 1, 2, 3, 4]
    assert set(lags[220:]) == {215, 216}


@given(st.lists(st.integers(0, 30), min_size=40, max_size=40), st.integers(0, 39))
def test_a_training_row_is_blind_to_labels_that_are_not_final_by_its_time(times, row):
    times, labels = np.array(times, dtype=float), np.arange(40.0)
    changed = np.where(times + 3 >= times[row], 1e30, labels)
    before, after = trained(times, labels), trained(times, changed)
    np.testing.assert_array_equal(
        [c[row] for c in before.values()], [c[row] for c in after.values()]
    )


def test_newer_labels_can_be_supplied():
    step, row = fitted(10), table("a", [50])
    assert step.transform(row)[LAG] == [9]
    newer = step.extended(table("aa", [20, 49]), Target(np.array([20.0, 49])))
    assert newer.transform(row)[LAG] == [20]
    assert step.transform(row)[LAG] == [9]


def test_each_class_has_a_slot():
    step = replace(STEP, n_classes=3)
    step.fit(table("aaa", [0, 1, 2]), Target(np.array([0.0, 2, 2]), 3))
    produced = step.transform(table("a", [9]))
    shares = [produced[f"shop_TARGET_MEAN_3_{slot}"][0] for slot in range(3)]
    np.testing.assert_allclose(shares, [1 / 3, 0, 2 / 3])
