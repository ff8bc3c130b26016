from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from ml4_assets.columns.values import to_levels, to_numbers, to_times, unreadable
from ml4_assets.errors import InputError
from ml4_assets.sources import arrow_casts
from ml4_assets.sources.spelling import date_format, decimal_mark


def cells(*values):
    return np.fromiter(values, dtype=object, count=len(values))


@pytest.mark.parametrize(
    ("same", "level"),
    [
        ((1, 1.0, "1", " 1 ", "1.0", Decimal("1.00"), np.int8(1)), "1"),
        ((True, "true", "TRUE", np.True_), "true"),
        ((None, np.nan, pd.NA, pd.NaT, "null", "", " ", "N/A"), None),
        ((100_000, "1e+05"), "100000"),
        (("Zoe\u0308", "Zo\u00eb"), "Zo\u00eb"),
        ((date(2024, 1, 2), pd.Timestamp("2024-01-02"), "2024-01-02"), "2024-01-02"),
        ((2**53 + 1, "9007199254740993"), "9007199254740993"),
        (("02134",), "02134"),
        (("NA",), "NA"),
    ],
)
def test_spellings_of_one_level(same, level):
    assert set(to_levels(cells(*same)).strings()) == {level}


@pytest.mark.parametrize(
    ("text", "mark", "expected"),
    [
        ("1,234.5", ".", 1234.5),
        ("1.234,5", ",", 1234.5),
        ("1\u00a0234,5", ",", 1234.5),
        ("12,34,567", ".", 1234567),
        ("1'234.5", ".", 1234.5),
        ("-.18", ".", -0.18),
        ("($1,200.00)", ".", -1200),
        ("$-5", ".", -5),
        ("5-", ".", -5),
        ("\u22125", ".", -5),
        ("12,5 €", ",", 12.5),
        ("12%", ".", 12),
        ("１２．５", ".", 12.5),
        ("1,5", ".", np.nan),
        ("0.125", ",", np.nan),
        ("1_000", ".", np.nan),
        ("(5", ".", np.nan),
        ("1e300", ".", np.nan),
    ],
)
def test_numbers_as_people_write_them(text, mark, expected):
    assert_array_equal(to_numbers(cells(text), mark), [expected])


@pytest.mark.parametrize(
    ("text", "spelling", "expected"),
    [
        ("2024-01-31T10:00:00+02:00", None, "2024-01-31T08:00"),
        ("2024-01-31 10:00:00 UTC", None, "2024-01-31T10:00"),
        ("20141013T000000", None, "2014-10-13"),
        ("2024-01-02", "%d/%m/%Y", "2024-01-02"),
        ("1/2/2024 12:05 AM", "%m/%d/%Y", "2024-01-02T00:05"),
        ("1/2/2024 1:05:09 pm", "%d/%m/%Y %H:%M", "2024-02-01T13:05:09"),
        ("45306.5", "excel", "2024-01-15T12:00"),
        ("1700000000", "unix", "2023-11-14T22:13:20"),
        ("31/02/2024", "%d/%m/%Y", "NaT"),
    ],
)
def test_times_as_people_write_them(text, spelling, expected):
    assert_array_equal(to_times(cells(text), spelling), [np.datetime64(expected, "us")])


@pytest.mark.parametrize(
    "array",
    [
        pd.array([1, None, 2**60]),
        pd.array([1.5, None]),
        pd.array([True, None]),
        pd.array(["1", None, "a"], dtype="string"),
        pd.array(["1", None], dtype="string[pyarrow]"),
        pd.array([Decimal("1.5"), None], dtype=pd.ArrowDtype(pa.decimal128(5, 2))),
        pd.array([date(2024, 1, 2), None], dtype=pd.ArrowDtype(pa.date32())),
        pd.array([3, None], dtype="int32[pyarrow]"),
        pd.Categorical([1, None, 2]),
        pd.array(pd.to_datetime(["2024-01-02 03:00", None]).tz_localize("Asia/Tokyo")),
        pd.array([timedelta(minutes=2), None]),
        pd.Series([0.1, np.nan], dtype="float32").array,
        pd.Series([True, 1, "a\0b", "a", [1, 2], {"k": 1}]).array,
        np.array(["1", "b"]),
        np.array([True, False]),
        np.array(["2024-01-02", "NaT"], dtype="datetime64[ns]"),
    ],
    ids=lambda array: str(array.dtype),
)
@pytest.mark.parametrize("copies", [0, 1, 40])
@pytest.mark.filterwarnings("error")
def test_every_dtype_reads_as_its_cells_do_alone(array, copies):
    assert_reads_as_alone(array.take(np.tile(np.arange(len(array)), copies)))


def assert_reads_as_alone(array):
    for read in (lambda raw: to_levels(raw).strings(), to_numbers, to_times):
        alone = [read(cells(cell))[0] for cell in array]
        assert list(map(str, read(array))) == list(map(str, alone))


numeric_text = st.text("0123456789.,-+eEx NA", max_size=7) | st.floats().map(repr)


@given(
    st.lists(
        st.one_of(
            st.none(),
            st.booleans(),
            st.integers(),
            st.floats(),
            st.decimals(allow_nan=False),
            st.dates(),
            st.datetimes(timezones=st.just(UTC)),
            st.text(max_size=4),
            numeric_text,
        ),
        min_size=1,
        max_size=5,
    )
)
def test_a_cell_reads_alone_as_in_a_batch(values):
    assert_reads_as_alone(cells(*values, *map(str, range(65))))


@settings(max_examples=250)
@given(st.lists(numeric_text.map(str.strip).filter(bool), min_size=1, max_size=2))
def test_casting_a_column_gives_what_reading_its_cells_does(texts):
    cast = arrow_casts.bare_numbers(pa.chunked_array([["7", *texts]]), declared=True)
    if cast is not None:
        assert_array_equal(to_numbers(cast.to_numpy()), to_numbers(cells("7", *texts)))


def test_only_cells_that_say_something_are_unreadable():
    raw = cells("1", "NA", " -  ", "?", "***", None, "inf", 1e300, "#DIV/0!", "ten", "1,5")
    assert list(unreadable(raw, to_numbers(raw))) == [9, 10]


@pytest.mark.parametrize(
    ("values", "mark"),
    [
        (["1.234", "2.500"], "."),
        (["1,5", "1.234"], ","),
        (["7", "1,200"], "."),
        (["2469", " -  ", "?", "***"], "."),
        ([*map(str, range(500)), "V57"], None),
        ([*"0123" * 100, "4+"], None),
        (["02134", "10001"], None),
        (["+4915112345678"], None),
        (["192.168.100.200"], None),
        (["9007199254740993"], None),
        (["$5", "€5"], None),
        (["yes", "no"], None),
        ([None], None),
    ],
)
def test_which_columns_are_numbers(values, mark):
    assert decimal_mark("x", cells(*values)) == mark


@pytest.mark.parametrize(
    ("values", "spelling"),
    [
        (["01/02/2024", "13/02/2024"], "%d/%m/%Y"),
        (["1/2/2024", "2/13/2024 9:30"], "%m/%d/%Y"),
        (["01.02.2024"], "%d.%m.%Y"),
        (["3 May 2024", "3 June 2024"], "%d %B %Y"),
        (["20141013T000000"], "%Y-%m-%d"),
        ([datetime(2024, 1, 2), date(2024, 1, 3)], "%Y-%m-%d"),
        (["1.2.10", "1.3.11"], None),
        (["2024", "2025"], None),
        (["30-44", "45-60"], None),
    ],
)
def test_which_columns_are_dates(values, spelling):
    assert date_format("x", cells(*values)) == spelling


def test_real_ambiguity_names_the_column_and_the_setting():
    with pytest.raises(InputError, match=r"'day'.*data\.date_formats"):
        date_format("day", cells("01/02/2024", "03/04/2024"))
    with pytest.raises(InputError, match=r"'price'.*data\.decimal_marks"):
        decimal_mark("price", cells("1,234", "2,501"))
    with pytest.raises(InputError, match="two ways"):
        date_format("day", cells("13/01/2024", "14/01/2024", "01/15/2024", "01/16/2024"))
