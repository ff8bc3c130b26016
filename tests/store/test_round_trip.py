from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ml4_assets.errors import InputError
from ml4_assets.store.artifact import Artifact
from ml4_assets.store.frames import content_hash

TEXT = st.text(st.characters(codec="utf-8"), max_size=6)
INT64 = st.integers(-(2**63) + 2, 2**63 - 2)
NANOSECONDS = st.integers(-(2**62), 2**62)
CELLS = {
    "float64": st.floats(),
    "float32": st.floats(width=32),
    "int64": INT64,
    "uint8": st.integers(0, 255),
    "Int64": st.none() | INT64,
    "bool": st.booleans(),
    "boolean": st.none() | st.booleans(),
    "object": st.none() | TEXT,
    "string[pyarrow]": st.none() | TEXT,
    "datetime64[ns]": st.none() | NANOSECONDS.map(pd.Timestamp),
    "datetime64[us]": st.none() | st.datetimes(),
    "datetime64[ns, Asia/Kolkata]": st.none()
    | NANOSECONDS.map(lambda n: pd.Timestamp(n, tz="UTC")),
    "timedelta64[ns]": st.none() | NANOSECONDS.map(pd.Timedelta),
    pd.CategoricalDtype(["z", "unused", "a"], ordered=True): st.sampled_from(["z", "a", None]),
    pd.CategoricalDtype([3, 1]): st.sampled_from([1, 3]),
}
NAMES = TEXT | st.sampled_from(["Age", "age", "partition_key", '"; DROP TABLE rows; --', "rowid"])


@st.composite
def frames(draw):
    n_rows = draw(st.integers(0, 5))
    dtypes = draw(st.lists(st.sampled_from(list(CELLS)), min_size=1, max_size=8))
    columns = [
        pd.Series(draw(st.lists(CELLS[dtype], min_size=n_rows, max_size=n_rows)), dtype=dtype)
        for dtype in dtypes
    ]
    return pd.concat(columns, axis=1).set_axis([draw(NAMES) for _ in dtypes], axis=1)


def through_the_store(frame, folder):
    Artifact.of(frame, {}, place="e/a/all", inputs={}).write(folder / "a.duckdb", "all")
    return Artifact.read(folder / "a.duckdb").rows


@given(frame=frames())
def test_any_frame_comes_back_with_its_names_and_dtypes(tmp_path_factory, frame):
    back = through_the_store(frame, tmp_path_factory.getbasetemp())
    pd.testing.assert_frame_equal(back, frame, check_exact=True)


def test_what_parquet_files_hold_comes_back(tmp_path):
    frame = pd.DataFrame(
        {
            "day": [date(2020, 1, 2), None],
            "price": [Decimal("1.50"), None],
            "tags": [np.array(["a", "b"], dtype=object), None],
            "flag": [True, None],
            "big": pd.Series([2**60 + 1, None], dtype=object),
            "raw": [b"\xff\x00", None],
            "nothing": pd.Categorical([None, None]),
        }
    )
    pd.testing.assert_frame_equal(through_the_store(frame, tmp_path), frame)


def test_a_column_of_mixed_kinds_is_refused_by_name(tmp_path):
    with pytest.raises(InputError, match="'odd' mixes"):
        through_the_store(pd.DataFrame({"fine": [1, 2], "odd": [1, "a"]}), tmp_path)


def test_the_content_hash_follows_rows_and_not_column_order():
    frame = pd.DataFrame({"a": [1.0, np.nan], "b": ["x", None]})
    assert content_hash(frame) == content_hash(frame[["b", "a"]].set_axis([7, 8]))
    changes = [frame[::-1], frame.fillna({"b": "None"}), frame.rename(columns={"a": "c"})]
    assert len({content_hash(other) for other in [frame, *changes]}) == 4


def test_a_blank_that_becomes_zero_changes_the_hash():
    blank, zero = pd.DataFrame({"y": [1.0, None]}), pd.DataFrame({"y": [1.0, 0.0]})
    assert content_hash(blank) != content_hash(zero)
