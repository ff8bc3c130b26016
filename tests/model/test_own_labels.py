from datetime import date
from decimal import Decimal
from enum import Enum

import numpy as np
import pandas as pd
import pytest

import ml4_assets as ml4
from ml4_assets.archive import pack, unpack
from ml4_assets.columns.labels import find_classes, read_labels
from ml4_assets.model.own_labels import OwnLabels
from ml4_assets.planning.roles import resolve
from tests.tables import orders, quick

KINDS = {
    "periods": pd.period_range("2024-01", periods=2, freq="Q"),
    "timestamps": pd.date_range("2024-01-01", periods=2),
    "zoned": pd.date_range("2024-01-01", periods=2, tz="Asia/Tokyo"),
    "dates": [date(2024, 1, 1), date(2024, 2, 1)],
    "spans of time": pd.interval_range(pd.Timestamp("2024-01-01"), periods=2),
    "durations": pd.to_timedelta([1, 2], unit="D"),
    "decimals": [Decimal("0.5"), Decimal("1.0")],
    "tuples": [("a", 1), ("b", 2)],
    "bytes": [b"no", b"yes"],
}


def own_labels(values):
    target = pd.Series(values).repeat(40).array
    return OwnLabels.of(target, find_classes(read_labels(target)))


@pytest.mark.parametrize("kind", KINDS)
def test_labels_are_the_users_own_after_saving(kind):
    restored = unpack(pack(own_labels(KINDS[kind]))).labels
    assert {(type(x), x) for x in restored} == {(type(x), x) for x in KINDS[kind]}


def test_an_enum_is_itself_until_it_is_saved():
    colours = list(Enum("Colour", "BLUE RED"))
    assert own_labels(colours).labels == tuple(colours)
    assert unpack(pack(own_labels(colours))).labels == ("Colour.BLUE", "Colour.RED")


@pytest.mark.parametrize("plain", [["a", "b"], [0, 1], [0.0, 1.0], [False, True]])
def test_plain_labels_need_nothing(plain):
    assert own_labels(plain) is None


def test_intervals_come_back_from_every_call(tmp_path):
    frame = orders(300, "regression")
    frame["y"] = pd.cut(frame["y"], [-np.inf, -0.5, 1, np.inf])
    ml4.fit(frame, quick(training={"models": ["LR"]})).save(tmp_path)
    model, bands = ml4.load(tmp_path), set(frame["y"])
    assert (model.predict(frame) == frame["y"]).mean() > 0.6
    assert set(model.predict_proba(frame)) == set(model.predict_set(frame)) == bands
    assert model.predict_one(frame.iloc[0].to_dict())["prediction"] in bands


def test_the_higher_of_two_ordered_classes_is_the_positive_one():
    frame = pd.DataFrame(
        {"x": [1.5, 2.5], "y": pd.Categorical(["low", "high"], ["low", "high"], True)}
    )
    assert resolve(frame, quick()).data.positive_class == "high"


def test_a_list_of_labels_is_refused():
    with pytest.raises(ml4.InputError, match="one value for each row"):
        ml4.fit(orders(30).assign(y=[["a", "b"]] * 30), quick())
