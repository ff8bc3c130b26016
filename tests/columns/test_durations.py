from datetime import time, timedelta

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ml4_assets.columns.cells import number
from ml4_assets.columns.values import to_numbers
from ml4_assets.planning.roles.shapes import clock_format

SECONDS = {
    "08:15:30": 29_730,
    "8:15": 29_700,
    "8:15 PM": 72_900,
    "12:05 am": 300,
    "8 pm": 72_000,
    "08:15:30.5+02:00": 29_730.5,
    "37:30:00": 135_000,
    "-0:30:00": -1_800,
    "1:23.456": 83.456,
    "0 days 01:20:00": 4_800,
    "1 day, 1:20:00": 91_200,
    "1h 20m": 4_800,
    "1 hr 5 mins": 3_900,
    "45m": 2_700,
    "PT1H20M": 4_800,
    "4800": 4_800,
    time(8, 15, 30): 29_730,
    timedelta(minutes=80): 4_800,
}


@pytest.mark.parametrize("cell", SECONDS)
def test_a_time_of_day_or_a_duration_is_read_as_seconds(cell):
    assert number(cell, "h:mm") == SECONDS[cell]


@given(st.timedeltas(timedelta(days=-400), timedelta(days=400)))
def test_a_duration_reads_the_same_however_python_or_pandas_wrote_it(span):
    cells = np.array([span, str(span), str(pd.Timedelta(span))], dtype=object)
    assert to_numbers(cells, "h:mm") == pytest.approx(span.total_seconds())


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["08:15", "17:40", None, "n/a"], "h:mm"),
        (["58:30", "59:10", "1:02:10"], "m:ss"),
        (["1h 5m", "2h 10m", "45m"], "h:mm"),
        (["2D", "3D", "4D"], None),
        (["5 m", "12 m"], None),
        (["16:9", "4:3", "16:10"], None),
        (["1A", "2P", "3A"], None),
        ([None, None], None),
    ],
)
def test_only_durations_are_taken_for_them(cells, expected):
    assert clock_format(pd.Series(cells).array) == expected


def test_a_clock_is_no_number_in_a_column_of_amounts():
    assert np.isnan(number("08:15"))
