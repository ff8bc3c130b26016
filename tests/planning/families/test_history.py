import numpy as np
import pytest

from ml4_assets.errors import InputError
from ml4_assets.planning.families.history import plan_history
from ml4_assets.recipe import Locus
from tests.drafts import draft_of

RAW = {
    "day": np.datetime64("2025-01-01") + np.arange(6),
    "device": list("aaaaaa"),
    "card": list("xyxzzx"),
    "amount": [1.0, 2, 4, 8, 16, 32],
}
DATA = {
    "target_column": "fraud",
    "date_columns": ["day"],
    "cat_features": ["device", "card"],
    "num_features": ["amount"],
}


def planned(split=None, **temporal):
    base = {"enabled": True, "entity_columns": ["device"], "lag_features": ["amount"]}
    split = {"time_column": "day"} if split is None else split
    draft = draft_of(RAW, data=DATA, split=split, temporal=base | temporal)
    plan_history(draft)
    return draft


def test_nothing_is_planned_unless_enabled():
    assert [step.kind for step in planned(enabled=False).steps] == ["clean"]


@pytest.mark.parametrize(
    ("knobs", "name", "last"),
    [
        ({}, "amount_BY_device_LAG_1", 16),
        ({"lags": [4, 4]}, "amount_BY_device_LAG_4", 2),
        ({"rolling_windows": [2]}, "amount_BY_device_MEAN_2", 12),
        ({"ewma_alpha": 1}, "amount_BY_device_EWMA", 16),
        ({"time_windows": ["3d"]}, "device_ROWS_3d", 3),
        ({"distinct_features": ["card"]}, "card_BY_device_DISTINCT_7d", 3),
        ({"entity_columns": ["card"]}, "amount_BY_card_LAG_1", 4),
        ({"entity_columns": []}, "amount_BY_ALL_DIFF", 16),
        ({"event_time_column": "amount"}, "device_SECONDS_SINCE", 16),
    ],
)
def test_each_knob_shapes_the_columns(knobs, name, last):
    assert planned(**knobs).sample([name])[name][-1] == last


def test_all_history_is_kept_only_without_a_forward_split():
    assert not planned().steps[-1].params["keep_all"]
    assert planned(split={}, event_time_column="day").steps[-1].params["keep_all"]


def test_target_lags_are_opt_in_fold_local_and_delayed():
    assert planned().steps[-1].kind == "temporal_lags"
    step = planned({"time_column": "day", "label_delay": "2d"}, add_target_lags=True).steps[-1]
    assert (step.kind, step.locus) == ("target_lags", Locus.FOLD_LOCAL)
    assert step.params["delay"] == 2 * 86_400


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"split": {}}, "orders the rows"),
        ({"split": {}, "event_time_column": "day", "add_target_lags": True}, "forward split"),
        ({"lag_features": ["fraud"]}, "add_target_lags"),
        ({"lag_features": ["card"]}, "takes numbers"),
        ({"entity_columns": ["shop"]}, "'shop'"),
        ({"event_time_column": "card"}, "cannot order"),
        ({"split": {"time_column": "day", "group_column": "device"}}, "group_column"),
    ],
)
def test_what_cannot_work_is_refused(settings, message):
    with pytest.raises(InputError, match=message):
        planned(**settings)
