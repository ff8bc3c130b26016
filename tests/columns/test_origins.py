import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ml4_assets.columns import Columns
from ml4_assets.steps.target import Target


@given(st.floats(-1e12, 1e12), st.sampled_from([0.01, 1, 1000]), st.sampled_from([np.nan, 0, -1]))
def test_numbers_stay_apart_in_a_matrix_however_far_from_zero(offset, step, stray):
    numbers = offset + step * np.arange(40.0)
    columns = Columns({"x": np.append(numbers, [stray] * 5)})
    held = columns.matrix(["x"], columns.origins(["x"]))[:40, 0]
    np.testing.assert_allclose(np.diff(held), np.diff(numbers), rtol=0.01)


def test_codes_years_and_ordinary_numbers_have_no_origin():
    rows = np.arange(50.0)
    columns = Columns(
        {"code": 3.0 + (rows > 45), "year": 2020 + rows % 2, "x": rows / 7, "empty": rows * np.nan}
    )
    assert columns.origins(list(columns)) is None


@pytest.mark.parametrize("offset", [1.7e9, -1.7e9])
def test_a_target_far_from_zero_is_brought_near_and_left_positive(offset):
    y = Target(offset + np.arange(5.0))
    assert y.minus(y.origin).values.tolist() == [4, 5, 6, 7, 8]


def test_classes_and_ordinary_targets_have_no_origin():
    assert Target(np.ones(3), 2).origin == Target(np.arange(100.0, 110)).origin == 0
