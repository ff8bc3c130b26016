import pytest

import ml4_assets as ml4
from tests.tables import dated, orders, quick

FRAME = dated(orders(100)).rename(columns={"day": "ordered"})
MISSPELT = [
    ("data", "target_column", "citty", "city"),
    ("data", "num_features", ["prcie"], "price"),
    ("data", "drop_columns", ["Noise"], "noise"),
    ("data", "date_formats", {"orderd": "%d/%m/%Y"}, "ordered"),
    ("data", "decimal_marks", {"prices": ","}, "price"),
    ("data", "time_zones", {"orderd": "UTC"}, "ordered"),
    ("split", "group_column", "storeid", "store_id"),
    ("checks", "allow_leaks", ["prise"], "price"),
    ("constraints", "monotone", {"prise": 1}, "price"),
    ("encoding", "overrides", {"cty": "onehot"}, "city"),
    ("encoding", "ordinal_orders", {"city_": ["Oslo"]}, "city"),
    ("stateful_fe", "cyclical_periods", {"noize": 7}, "noise"),
]


@pytest.mark.parametrize(("section", "key", "value", "meant"), MISSPELT)
def test_a_misspelt_column_gets_its_near_match(section, key, value, meant):
    with pytest.raises(ml4.InputError, match=f"Did you mean '{meant}'"):
        ml4.fit(FRAME, quick(**{section: {key: value}}))


def test_a_column_listed_nowhere_is_used_or_said_to_be_left_out(caplog):
    frame = FRAME.assign(ticket=[f"T{n}" for n in FRAME.index])
    model = ml4.fit(frame, quick(data={"num_features": ["noise"]}, training={"models": ["LR"]}))
    assert set(model.input_names) == set(FRAME) - {"y"}
    assert "Left out, since each row has a code of its own: 'ticket'" in caplog.text
    with pytest.raises(ml4.InputError, match="Did you mean 'prize' for 'price'"):
        model.predict(frame.rename(columns={"price": "prize"}))
