from datetime import datetime

import numpy as np
import pandas as pd
import pytest

import ml4_assets as ml4
from tests.tables import dated, grouped, orders, quick

pytestmark = pytest.mark.filterwarnings("ignore::ml4_assets.errors.Ml4Warning")


def test_the_default_fit_leaves_no_files_and_changes_no_input(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame, cfg = orders(), ml4.Ml4Config(data={"target_column": "y"})
    assert ml4.fit(frame, cfg).measures["holdout"]["roc_auc"] > 0.8
    assert not list(tmp_path.iterdir())
    pd.testing.assert_frame_equal(frame, orders())
    assert cfg == ml4.Ml4Config(data={"target_column": "y"})


def test_nothing_fitted_for_the_measures_has_read_a_holdout_label():
    frame, cfg = (
        dated(orders()),
        quick(split={"time_column": "day"}, stateful_fe={"add_tree_guided_interactions": True}),
    )
    flipped = frame.assign(y=frame["y"].mask(frame["day"] > "2024-04-12", "yes"))
    first, second = ml4.fit(frame, cfg), ml4.fit(flipped, cfg)
    assert first.recipe.fingerprint == second.recipe.fingerprint
    assert first.settings.score == second.settings.score


def test_an_integer_target_declared_regression_has_one_twin_per_categorical():
    frame = orders(problem="regression")
    frame["y"] = (frame["y"].rank(pct=True) * 100).astype(int)
    columns = ml4.fit(frame, quick(data={"problem_type": "regression"})).transform(frame)
    assert [name for name in columns if "_TE" in name] == ["city_TE", "store_id_TE"]


def test_the_positive_class_is_the_one_ranked_for():
    frame = orders()
    model = ml4.fit(frame, quick(data={"positive_class": "no"}))
    assert model.recipe.classes == ("yes", "no")
    assert (model.predict(frame) == frame["y"]).mean() > 0.75


AWKWARD = {
    "missing labels": lambda f: f.assign(y=f["y"].mask(f.index % 3 == 0)),
    "a class with one row": lambda f: f.assign(y=f["y"].mask(f.index == 0, "maybe")),
    "one positive row": lambda f: f.assign(y=f.index == 0),
    "constant and empty columns": lambda f: f.assign(same=1, empty=None, blank=np.nan),
    "odd names": lambda f: f.rename(columns={"price": 'a "b",\n{c}', "city": "", "noise": 7}),
    "names that differ in case": lambda f: f.rename(columns={"noise": "Price"}),
    "nullable dtypes": lambda f: f.assign(flag=(f["noise"] > 0)).convert_dtypes(),
    "arrow dtypes": lambda f: dated(f).convert_dtypes(dtype_backend="pyarrow"),
    "categorical dtypes": lambda f: f.astype(
        {"city": "category", "y": "category", "store_id": "category"}
    ),
    "infinities": lambda f: f.assign(price=f["price"].mask(f.index < 5, np.inf)),
    "mixed time zones": lambda f: f.assign(
        at=[f"2024-01-{i % 28 + 1:02}T10:00+0{i % 3}:00" for i in f.index]
    ),
    "a repeated index": lambda f: f.set_axis([0] * len(f)),
    "more columns than rows": lambda f: f.head(40).join(
        pd.DataFrame(np.random.default_rng(0).random((40, 90)))
    ),
    "twenty rows": lambda f: f.head(20),
}


@pytest.mark.parametrize("change", AWKWARD.values(), ids=AWKWARD)
def test_an_awkward_table_trains(change):
    frame = change(orders(200))
    model = ml4.fit(
        frame, ml4.Ml4Config(data={"target_column": "y"}, training={"num_bag_folds": 2})
    )
    assert model.predict_proba(frame).sum(axis=1).to_numpy() == pytest.approx(1)


REFUSED = {
    "no rows": (lambda f: f.head(0), {}),
    "needs 20": (lambda f: f.head(9), {}),
    "Every label": (lambda f: f.assign(y="yes"), {}),
    "No row has a final label": (lambda f: f.assign(y=None), {}),
    "No column is left": (lambda f: f[["y"]].assign(same=1), {}),
    "More than one column is named 'price'": (lambda f: f.rename(columns={"noise": "price"}), {}),
    "the limit is 100": (lambda f: f.assign(y=[f"class {i}" for i in f.index]), {}),
    "the limit is 10,000": (
        lambda f: f.assign(y=(f.index // 2).map("c{}".format)).join(
            pd.DataFrame({f"c{i}": f["city"] for i in range(99)})
        ),
        {},
    ),
    "too few groups": (lambda f: grouped(f, 1), {"split": {"group_column": "user"}}),
    "distinct times": (lambda f: dated(f, 1), {"split": {"time_column": "day"}}),
    "no column 'user'": (lambda f: f, {"split": {"group_column": "user"}}),
    "neither dates nor numbers": (lambda f: f, {"split": {"time_column": "city"}}),
    "negative": (lambda f: f, {"data": {"weight_column": "noise"}}),
}


@pytest.mark.parametrize("message", REFUSED)
def test_an_impossible_table_is_refused_with_its_cause(message):
    change, sections = REFUSED[message]
    with pytest.raises(ml4.InputError, match=message):
        ml4.fit(change(orders(200)), quick(**sections))


def test_rows_with_no_time_are_counted_and_time_may_be_a_plain_number():
    frame = orders().assign(step=lambda f: pd.Series(f.index // 5).mask(f.index < 7))
    split = ml4.fit(frame, quick(split={"time_column": "step"})).measures["split"]
    assert (split["policy"], split["left_out"]) == ("forward", {"no_time": 7})


def test_a_time_column_of_compact_integers_is_dates():
    frame = dated(orders()).assign(day=lambda f: f["day"].dt.strftime("%Y%m%d").astype(int))
    model = ml4.fit(frame, quick(split={"time_column": "day", "label_delay": "2d"}))
    assert model.transform(frame.head(1).assign(day=20240229))["day_DAY"].item() == 29


def late_labels():
    """A year in which positives are known at once, and negatives after 30 days."""
    frame = dated(orders(12_000), days=366)
    is_open = frame["day"] > pd.Timestamp("2025-01-01") - pd.Timedelta(days=30)
    return frame.assign(y=frame["y"].mask(is_open & (frame["y"] == "no"))), frame["y"], is_open


def test_immature_rows_reach_no_fit_and_open_rows_get_their_true_rate():
    frame, truth, is_open = late_labels()
    cfg = quick(split={"time_column": "day", "label_delay": "30d"})
    model = ml4.fit(frame, cfg, as_of=datetime(2025, 1, 1))
    without = ml4.fit(frame[~is_open], cfg, as_of=datetime(2025, 1, 1))
    predicted = model.predict_proba(frame[is_open])["yes"]
    assert predicted.equals(without.predict_proba(frame[is_open])["yes"])
    assert model.measures["holdout"] == without.measures["holdout"]
    assert predicted.mean() == pytest.approx((truth[is_open] == "yes").mean(), abs=0.03)


def test_late_labels_without_a_delay_are_noticed():
    with pytest.warns(ml4.Ml4Warning, match=r"label_maturity.*split\.label_delay"):
        ml4.fit(late_labels()[0], quick(split={"time_column": "day"}))


def test_overlapping_snapshots_give_the_model_of_their_union():
    frame = dated(orders(1_200), days=360).assign(order=lambda f: f.index)
    months = frame["day"].dt.month
    snapshots = [
        frame[months.between(month - 2, month)].assign(
            y=lambda f, m=month: f["y"].mask((months == m) & (m < 12))
        )
        for month in range(1, 13)
    ]
    cfg = quick(data={"id_column": "order"}, split={"time_column": "day"})
    stacked, union = ml4.fit(pd.concat(snapshots), cfg), ml4.fit(frame, cfg)
    pd.testing.assert_frame_equal(stacked.predict_proba(frame), union.predict_proba(frame))


def test_a_row_with_no_label_yet_is_still_history():
    frame = orders(200).assign(day=pd.date_range("2024-01-01", periods=200))
    frame.loc[190:, "y"] = None
    temporal = {"enabled": True, "lag_features": ["price"]}
    model = ml4.fit(frame, quick(split={"time_column": "day"}, temporal=temporal))
    row = model.transform(frame.tail(1).assign(day=pd.Timestamp("2025-01-01"))).iloc[0]
    assert frame["price"].iloc[-1] in row.filter(like="LAG").to_list()
