from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ml4_assets.columns import Columns, Levels
from ml4_assets.steps.history.temporal_lags import TemporalLags

pytestmark = pytest.mark.filterwarnings("ignore::ml4_assets.errors.Ml4Warning")

DAY = 86_400
STEP = TemporalLags(
    time="when",
    entity="device",
    features=("amount",),
    distinct=("card",),
    windows=(3,),
    spans=(2 * DAY,),
)
LAG = "amount_BY_device_LAG_1"
ROWS = st.lists(
    st.tuples(
        st.sampled_from(["a", "b", None]),
        st.none() | st.integers(0, 15),
        st.none() | st.integers(-9, 9),
        st.sampled_from(["x", "y", "z", None]),
    ),
    min_size=10,
    max_size=40,
)


def table(rows):
    """Rows are a device, a day, an amount and maybe a card."""
    devices, days, amounts, cards = ([(*row, "x")[i] for row in rows] for i in range(4))
    return Columns(
        {
            "device": Levels.of(devices),
            "when": np.array(days, dtype="datetime64[D]").astype("datetime64[us]"),
            "amount": np.array(amounts, dtype=float),
            "card": Levels.of(cards),
        }
    )


def fitted(rows, **params):
    step = replace(STEP, **params)
    step.fit(table(rows))
    return step


def matrix(produced):
    return np.column_stack(list(produced.values()))


def trained(rows):
    return matrix(replace(STEP).fit_transform(table(rows)))


def by_definition(row, rows):
    device, day, amount, _ = row
    if device is None or day is None:
        return [np.nan] * 12
    past = [r for r in rows if r[0] == device and r[1] is not None and r[1] < day]
    recent, days = [r for r in past if r[1] >= day - 2], sorted({r[1] for r in past})
    amounts = [[r[2] for r in past if r[1] == d and r[2] is not None] for d in days]
    means = pd.Series([np.nan, np.nan, *(np.mean(a) if a else np.nan for a in amounts)])
    last, before, window = means.iloc[-1], means.iloc[-2], means.tail(3)
    return [
        len(past),
        (day - days[-1]) * DAY if days else np.nan,
        len(recent),
        len({r[3] for r in recent} - {None}),
        last,
        before,
        np.nan if amount is None else amount - last,
        means.ewm(alpha=0.3, adjust=False, ignore_na=True).mean().iloc[-1],
        *(window.mean(), window.std(), window.min(), window.max()),
    ]


def assert_close(actual, expected):
    np.testing.assert_allclose(actual, expected, atol=1e-9)


@given(ROWS)
def test_every_output_follows_its_definition(rows):
    assert_close(trained(rows), [by_definition(row, rows) for row in rows])


@given(ROWS, st.integers(0, 15), st.integers(0, 4))
def test_later_rows_get_what_training_would_have_given_them(rows, cut, gap):
    early = [row for row in rows if (row[1] or 0) < cut]
    supplied = [row for row in rows if (row[1] or 0) < cut + gap]
    late = [i for i, row in enumerate(rows) if (row[1] or 0) >= cut + gap]
    step = fitted(early).extended(table(supplied))
    assert_close(matrix(step.transform(table([rows[i] for i in late]))), trained(rows)[late])


@given(ROWS, st.integers(0, 16))
def test_rows_scored_again_are_not_counted_twice(rows, cut):
    step = fitted([row for row in rows if (row[1] or 0) < cut])
    assert_close(matrix(step.transform(table(rows))), trained(rows))


@pytest.mark.parametrize("day", range(12))
def test_an_old_row_never_sees_its_future(day):
    step = fitted([("a", d, d) for d in range(12)])
    produced = step.transform(table([("a", day, 0)]))
    assert produced["device_ROWS"][0] <= day
    for part in ("LAG_1", "EWMA", "MAX_3"):
        assert not produced[f"amount_BY_device_{part}"][0] >= day


def test_equal_timestamps_do_not_see_each_other():
    produced = replace(STEP).fit_transform(table([("a", 1, 5), ("a", 1, 7), ("a", 2, 0)]))
    assert_close(produced[LAG], [np.nan, np.nan, 6])
    assert_close(produced["device_ROWS"], [0, 0, 2])


def test_a_new_row_alone_sees_the_last_training_day():
    step = fitted([("a", 1, 10), ("a", 2, 20), ("a", 3, 30)])
    assert step.transform(table([("a", 4, 40)]))[LAG] == [30]


def test_shuffled_entities_stay_apart_and_in_input_order():
    rows = [("b", 2, 2), ("a", 3, 1e30), ("b", 1, 1), ("a", 1, 1e29), ("b", 3, 3)]
    produced = replace(STEP).fit_transform(table(rows))
    assert_close(produced[LAG], [1, 1e29, np.nan, np.nan, 2])
    assert_close(produced["amount_BY_device_EWMA"], [1, 1e29, np.nan, np.nan, 1.3])


def test_only_the_history_within_reach_is_kept():
    step = fitted([(device, day, day) for device in "ab" for day in range(500)])
    assert len(step.history_) <= 12
    assert step.transform(table([("a", 500, 0)]))["device_ROWS"] == [500]


def test_with_all_history_kept_a_row_may_fall_among_the_training_rows():
    step = fitted([("a", day, day) for day in range(2, 100, 2)], keep_all=True)
    produced = step.transform(table([("a", 11, 0), ("a", 1, 0)]))
    assert_close(produced[LAG], [10, np.nan])
    assert_close(produced["device_ROWS"], [6, 0])


def test_extending_leaves_the_original_as_it_was():
    step, row = fitted([("a", 1, 10)]), table([("a", 9, 0)])
    assert step.extended(table([("a", 2, 20)])).transform(row)[LAG] == [20]
    assert step.transform(row)[LAG] == [10]
