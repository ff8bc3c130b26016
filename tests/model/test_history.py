import numpy as np
import pandas as pd
import pytest

import ml4_assets as ml4
from ml4_assets.errors import InputError

pytestmark = pytest.mark.filterwarnings("ignore::ml4_assets.errors.Ml4Warning")


def sales():
    """Four shops for 120 days. A shop is busy the day after it advertised."""
    rng = np.random.default_rng(0)
    days = pd.date_range("2024-01-01", periods=120).repeat(4)
    frame = pd.DataFrame({"day": days, "shop": list("abcd") * 120, "ads": rng.random(480)})
    yesterday = frame.groupby("shop")["ads"].shift().fillna(0)
    return frame.assign(trade=np.where(yesterday + rng.normal(0, 0.1, 480) > 0.5, "busy", "slow"))


FRAME = sales()
TRAIN, BETWEEN, LAST = FRAME[:400], FRAME[400:-4], FRAME[-4:]


@pytest.fixture(scope="module")
def model():
    cfg = ml4.Ml4Config(
        data={"target_column": "trade"},
        split={"time_column": "day"},
        temporal={
            "enabled": True,
            "entity_columns": ["shop"],
            "lag_features": ["ads"],
            "add_target_lags": True,
        },
        feature_selection={"fs_enabled": False},
        stateful_fe={"add_tree_guided_interactions": False},
        training={"models": ["GBM"], "num_bag_folds": 2, "num_cpus": 1},
    )
    return ml4.fit(TRAIN, cfg)


def test_a_signal_in_the_previous_row_is_found(model):
    assert model.measures["holdout"]["roc_auc"] > 0.9


def test_supplied_rows_give_what_one_batch_would(model, tmp_path):
    model.with_history(BETWEEN.drop(columns="trade")).save(tmp_path / "model")
    current = ml4.load(tmp_path / "model")
    pd.testing.assert_frame_equal(current.transform(LAST), model.transform(FRAME[400:])[-4:])
    assert list(current.transform(LAST)["ads_BY_shop_LAG_1"]) == list(BETWEEN["ads"][-4:])
    assert list(model.transform(LAST)["ads_BY_shop_LAG_1"]) == list(TRAIN["ads"][-4:])
    alone = current.predict_one(LAST.iloc[0].to_dict())["proba_busy"]
    assert alone == pytest.approx(current.predict_proba(LAST)["busy"].iloc[0])


def test_supplied_labels_are_read_and_blank_ones_passed_over(model):
    history = FRAME[:-4].assign(trade=[*FRAME["trade"][:-12], *["slow"] * 4, *[None] * 4])
    engineered = model.with_history(history).transform(LAST)
    assert list(engineered["shop_TARGET_LAG_1"]) == [1] * 4
    assert list(engineered["shop_TARGET_AGE"]) == [2 * 86_400] * 4


def test_an_unknown_label_in_the_history_is_refused(model):
    with pytest.raises(InputError, match="'closed'"):
        model.with_history(BETWEEN.assign(trade="closed"))
