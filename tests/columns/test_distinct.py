import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ml4_assets.columns.values import distinct


@given(st.lists(st.none() | st.text("ab \0é", max_size=3), min_size=1, max_size=6))
def test_the_result_does_not_depend_on_which_rows_share_an_object(texts):
    shared = np.array(texts * 200, dtype=object)
    copied = np.array([text and text.encode().decode() for text in shared], dtype=object)
    strided = np.column_stack([shared, shared[::-1]])[:, 0]
    for array in (shared, copied, strided):
        codes, cells = distinct(array)
        assert [cells[code] for code in codes] == shared.tolist()
        assert cells == [*dict.fromkeys(text for text in texts if text is not None), None]


@pytest.mark.parametrize("copies", [1, 100])
def test_equal_objects_of_different_types_stay_apart(copies):
    codes, cells = distinct(np.array([True, 1, 1.0, "1"] * copies, dtype=object))
    assert [type(cells[code]) for code in codes] == [bool, int, float, str] * copies
