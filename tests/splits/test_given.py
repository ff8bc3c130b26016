import numpy as np
import pandas as pd
import pytest

import ml4_assets as ml4
from ml4_assets.evaluation.checks import split_isolation
from ml4_assets.planning.labelled import labelled
from ml4_assets.planning.roles import resolve
from ml4_assets.splits.holdout import hold_out
from tests.tables import dated, grouped, orders, quick


@pytest.fixture
def frame():
    rows = dated(grouped(orders(400), 40))
    return rows.assign(
        fold=rows["user"] % 5 + 8,
        month=rows["day"].dt.strftime("%b"),
        new_user=rows["user"] >= 30,
        side=np.where(rows["day"] >= "2024-04-01", "Test", "train"),
    )


def cut(frame, **split):
    """Return the holdout's rows and the rows that each bag fold judges, all checked."""
    cfg = resolve(frame, quick(split=split))
    data = labelled(frame, cfg)
    holdout = hold_out(data.isolation, 0.2, {})
    assert split_isolation(data, holdout, cfg).passed
    train = data.take(holdout.fold.train)
    judged = [frame.iloc[train.origin[fold.valid]] for fold in train.isolation.bag(2)]
    return frame.iloc[holdout.fold.valid], judged


@pytest.mark.parametrize("group", [None, "user"])
def test_the_last_fold_is_held_out_and_each_other_is_judged_whole(frame, group):
    held, judged = cut(frame, fold_column="fold", group_column=group)
    for rows, name in zip([*judged, held], range(8, 13), strict=True):
        assert rows.equals(frame[frame["fold"] == name])


def test_rows_are_encoded_from_other_folds(frame):
    data = labelled(frame, resolve(frame, quick(split={"fold_column": "fold"})))
    for fold in data.isolation.inner():
        assert not set(frame["fold"][fold.train]) & set(frame["fold"][fold.valid])


@pytest.mark.parametrize("group", [None, "user"])
def test_folds_in_time_are_judged_from_earlier_ones(frame, group):
    held, judged = cut(frame, fold_column="month", time_column="day", group_column=group)
    assert [set(rows["month"]) for rows in (*judged, held)] == [{"Feb"}, {"Mar"}, {"Apr"}]


def test_with_a_holdout_of_their_own_every_fold_is_used(frame):
    frame["fold"] = frame["fold"].mask(frame["new_user"])
    held, judged = cut(frame, fold_column="fold", holdout_column="new_user", group_column="user")
    assert held.equals(frame[frame["new_user"]])
    assert len(judged) == 5


def test_a_later_holdout_keeps_the_label_delay(frame):
    held, judged = cut(frame, holdout_column="side", time_column="day", label_delay="7d")
    assert held.equals(frame[frame["side"] == "Test"])
    assert judged[-1]["day"].max() < pd.Timestamp("2024-03-25")


@pytest.mark.parametrize(
    ("split", "message"),
    [
        ({"holdout_column": "side", "group_column": "user"}, "one group on both sides"),
        ({"holdout_column": "new_user", "time_column": "day"}, "no later than a training row"),
        ({"holdout_column": "city"}, "holds 'lima'"),
        ({"holdout_column": "never"}, "marks no labelled row"),
        ({"fold_column": "month", "group_column": "user"}, "one group in several folds"),
        ({"fold_column": "fold", "time_column": "day"}, "overlap in time"),
        ({"fold_column": "user"}, "40 folds, and the limit is 20"),
        ({"fold_column": "side"}, "fewer than two folds"),
        ({"fold_column": "never"}, "fewer than two folds"),
        ({"fold_column": "gaps"}, "3 rows are blank"),
    ],
)
def test_a_split_that_would_leak_or_cannot_be_used_is_refused(frame, split, message):
    with pytest.raises(ml4.InputError, match=message):
        cut(frame.assign(never=0, gaps=frame["fold"].shift(3)), **split)


def test_neither_column_is_a_feature_or_needed_to_score(frame):
    frame = frame.drop(columns=["day", "month", "side", "user"])
    model = ml4.fit(frame, quick(split={"fold_column": "fold", "holdout_column": "new_user"}))
    assert len(model.predict(frame.drop(columns=["fold", "new_user"]))) == len(frame)
    assert model.measures["holdout"]["n_rows"] == frame["new_user"].sum()
    assert (model.measures["split"]["policy"], model.settings.n_folds) == ("given", 5)
