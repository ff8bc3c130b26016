from datetime import date, datetime
from typing import get_args

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ml4_assets.config import Ml4Config
from ml4_assets.config.operations import Cadence
from ml4_assets.defs.partitions import partitions_of
from ml4_assets.errors import InputError
from ml4_assets.operations.windows import Windows, now, parse_key


@pytest.mark.parametrize("cadence", get_args(Cadence))
def test_dagster_has_the_same_keys_up_to_the_open_window(cadence):
    windows = Windows(cadence, date(2024, 2, 29))
    assert partitions_of(windows).get_partition_keys() == windows.up_to(now())


@given(st.sampled_from(get_args(Cadence)), st.datetimes(datetime(1800, 1, 1), datetime(9000, 1, 1)))
def test_a_time_lies_in_its_window(cadence, moment):
    windows = Windows(cadence, date(2024, 1, 1))
    key, missing = windows.holding(np.array([moment, None], dtype="datetime64[us]"))
    assert windows.start(key) <= moment < windows.end(key)
    assert missing == ""


def test_a_month_stands_for_its_first_or_last_window():
    daily = Windows("daily", date(2024, 1, 1))
    assert parse_key(daily, "2024-02") == "2024-02-01"
    assert parse_key(daily, "2024-02", end=True) == "2024-02-29"
    with pytest.raises(InputError, match="not a partition key"):
        parse_key(daily, "../../x")


def test_retraining_cannot_outpace_the_partitions():
    with pytest.raises(InputError, match="retrain must be monthly"):
        Ml4Config().updated(operations={"partition": "monthly", "retrain": "weekly"})
