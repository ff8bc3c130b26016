"""Polars and Arrow give what pandas gives, in their own kind of frame."""

from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import ml4_assets as ml4
from ml4_assets.columns.frames import named
from ml4_assets.planning.roles import resolve
from tests.tables import dated, grouped, orders, quick

KINDS = {
    "polars": (pl.from_pandas, pl.DataFrame, pl.Series),
    "lazy": (lambda frame: pl.from_pandas(frame).lazy(), pl.DataFrame, pl.Series),
    "arrow": (pa.Table.from_pandas, pa.Table, pa.ChunkedArray),
    "batch": (pa.RecordBatch.from_pandas, pa.Table, pa.ChunkedArray),
}


def of_every_type(n_rows=200):
    rng, rows = np.random.default_rng(0), dated(orders(n_rows))
    gap = rng.random(n_rows) < 0.1
    return rows.assign(
        city=rows["city"].mask(gap, None),
        card=pd.Series(2**53 + rng.integers(4, size=n_rows), dtype="Int64").mask(gap),
        new=pd.Series(rng.random(n_rows) < 0.5, dtype="boolean").mask(gap),
        size=pd.Categorical(rng.choice(["S", "M", "L"], n_rows)),
        cost=[Decimal(int(cents)) / 100 for cents in rng.integers(1, 9999, n_rows)],
        seen=(rows["day"] + pd.to_timedelta(rng.integers(24, size=n_rows), "h")).dt.tz_localize(
            "Asia/Tokyo"
        ),
        born=rows["day"].dt.date,
        opens=pd.to_datetime(rng.integers(86_400, size=n_rows), unit="s").time,
        wait=pd.to_timedelta(rng.integers(999, size=n_rows), "s"),
        tags=[list(rng.choice(["red", "new", "sale"], 1 + n % 3)) for n in range(n_rows)],
        place=list(rng.normal(size=(n_rows, 3))),
        note=[" ".join(rng.choice(["late", "box", "torn", "fine", "gift"], 9)) for _ in gap],
    )


@pytest.fixture(scope="module")
def rows():
    return of_every_type()


@pytest.fixture(scope="module")
def model(rows):
    return ml4.fit(rows, quick())


@pytest.mark.parametrize("kind", KINDS)
def test_columns_get_the_same_roles(rows, kind):
    found, expected = (resolve(frame, quick()) for frame in (KINDS[kind][0](rows), rows))
    # Dates and decimals are mere objects to pandas, so it notes how they are spelled.
    spellings = {"date_formats": {}, "decimal_marks": {"opens": "h:mm", "wait": "h:mm"}}
    assert found == expected.updated(data=spellings)


def test_training_gives_the_same_model(rows, model):
    other = ml4.fit(pl.from_pandas(rows).lazy(), quick())
    pd.testing.assert_frame_equal(other.score(rows), model.score(rows))


@pytest.mark.parametrize("kind", KINDS)
def test_scores_come_back_in_the_callers_kind(rows, model, kind):
    convert, frame_type, series_type = KINDS[kind]
    given = convert(rows[rows.columns[::-1]])
    labels = model.predict(given)
    assert isinstance(labels, series_type)
    assert list(np.asarray(labels)) == list(model.predict(rows))
    for method in (
        model.score,
        model.predict_proba,
        model.predict_set,
        model.reasons,
        model.transform,
    ):
        found = method(given)
        assert isinstance(found, frame_type)
        found, expected = found.to_pandas().astype(object), method(rows).astype(object)
        pd.testing.assert_frame_equal(found, expected.rename(columns=str))


def test_a_lazy_frame_computes_only_the_columns_that_are_read(rows, model):
    broken = pl.from_pandas(rows).lazy().with_columns(other=pl.col("city").cast(pl.Int64))
    assert len(model.predict(broken)) == len(rows)
    with pytest.raises(ml4.InputError, match=r"no column 'price'.*'y'"):
        model.predict(pl.from_pandas(rows).select("y", *model.input_names).drop("price"))


def test_text_stays_in_arrow_and_an_enum_keeps_its_order():
    sizes = pl.Series(["L", "S"], dtype=pl.Enum(["S", "M", "L"]))
    frame = named(pl.DataFrame({"text": ["a", None], "size": sizes}))
    assert frame["text"].dtype == pd.ArrowDtype(pa.string())
    assert frame["size"].dtype == pd.CategoricalDtype(["S", "M", "L"], ordered=True)
    with pytest.raises(ml4.InputError, match="More than one column is named 'a'"):
        named(pa.table([[1], [2]], names=["a", "a"]))


def test_intervals_history_and_planning_take_polars():
    rows = grouped(dated(orders(300, "regression")), 10)
    cfg = quick(
        split={"time_column": "day"},
        temporal={"enabled": True, "entity_columns": ["user"], "add_target_lags": True},
    )
    model, later = ml4.fit(rows, cfg), rows.assign(day=rows["day"] + pd.Timedelta(days=120))
    ours, theirs = model.with_history(pl.from_pandas(later)), model.with_history(later)
    last = later.assign(day=pd.Timestamp("2025-01-01"))
    for method, arguments in (("predict_interval", ()), ("predict_quantiles", ([0.1, 0.9],))):
        found = getattr(ours, method)(pl.from_pandas(last), *arguments)
        assert isinstance(found, pl.DataFrame)
        np.testing.assert_array_equal(found, getattr(theirs, method)(last, *arguments))
    X, y = rows[["price", "city"]], rows["y"]
    recipe = ml4.RecipePlanner().plan(pl.from_pandas(X), pl.from_pandas(y), quick())
    assert recipe.fingerprint == ml4.RecipePlanner().plan(X, y, quick()).fingerprint
    features = (
        ml4.RecipeTransformer(quick()).fit(pl.from_pandas(X).lazy(), y).transform(pa.table(X))
    )
    assert features.to_pandas().equals(ml4.RecipeTransformer(quick()).fit(X, y).transform(X))
