from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import ml4_assets as ml4

RNG = np.random.default_rng(0)
FRAME = pd.DataFrame(
    {
        "income": np.where(RNG.random(900) < 0.1, np.nan, RNG.normal(size=900).round(2)),
        "debt": RNG.normal(size=900),
        "home": RNG.choice(["own", "rent", "=1+1", None], 900),
    }
)
RISK = FRAME.debt - FRAME.income.fillna(-1) + (FRAME.home == "rent") + RNG.logistic(size=900)
FRAME["default"] = RISK > 1.5


def fit(frame, **constraints):
    cfg = ml4.Ml4Config.preset(
        "scorecard",
        data={"target_column": "default"},
        constraints=constraints,
        training={"num_bag_folds": 2, "permutation_importance": False},
    )
    return ml4.fit(frame, cfg)


@pytest.fixture(scope="module")
def model():
    return fit(FRAME)


def points_by_hand(table, row):
    total = table.points[table.column == "(base)"].item()
    for name, cell in row.items():
        points = dict(table.loc[table.column == name, ["band", "points"]].to_numpy())
        if pd.isna(cell):
            total += points["(missing)"]
        elif isinstance(cell, str):
            total += points.get(cell, points["(other)"])
        else:
            total += next(p for band, p in points.items() if cell <= float(band[:-1].split(",")[1]))
    return total


@pytest.mark.parametrize(("base_score", "base_odds", "pdo"), [(600, 50, 20), (100, 1, 7)])
def test_points_add_up_to_the_calibrated_probability(model, base_score, base_odds, pdo):
    decision = replace(model.decision, sharpness=1.3, offsets=(0.2, -0.3))
    model = replace(model, settings=replace(model.settings, decision=decision))
    rows = FRAME.drop(columns="default")[:60].copy()
    rows.loc[0] = [99, np.nan, "tent"]
    table = model.points_table(base_score=base_score, base_odds=base_odds, pdo=pdo)
    risk = model.predict_proba(rows)[True]
    np.testing.assert_allclose(
        [points_by_hand(table, row) for row in rows.to_dict("records")],
        base_score + pdo * np.log2((1 - risk) / risk / base_odds),
        atol=1e-6,
    )


def test_points_follow_the_risk(model):
    table = model.points_table()
    assert list(table) == ["column", "band", "woe", "points"]
    for name, sign in (("debt", -1), ("income", 1)):
        points = table.points[table.column == name][:-1]
        assert len(points) > 2
        assert (sign * np.diff(points) > 0).all()


def test_what_is_no_sum_of_points_is_refused(model):
    plain = model.config.updated(constraints={"regulated_kind": None})
    with pytest.raises(ml4.InputError, match="Only a scorecard"):
        replace(model, config=plain).points_table()
    with pytest.raises(ml4.InputError, match="blends 2"):
        replace(model, members=model.members * 2).points_table()
    with pytest.raises(ml4.InputError, match="positive"):
        model.points_table(pdo=0)


def test_the_csv_holds_the_table_and_no_formula(model, tmp_path):
    table = model.points_table(csv=tmp_path / "points.csv")
    written = pd.read_csv(tmp_path / "points.csv")
    np.testing.assert_allclose(written.points, table.points)
    assert list(written.band[table.band == "=1+1"]) == ["'=1+1"]
    with pytest.raises(ml4.InputError, match="cannot be written"):
        model.points_table(csv=tmp_path / "absent" / "points.csv")


def test_a_pinned_column_cannot_be_turned_round_by_its_coefficient():
    # Alone, `proxy` raises the risk; beside `debt`, it lowers it.
    rng = np.random.default_rng(0)
    frame = FRAME[["debt"]].assign(proxy=FRAME.debt + rng.normal(0, 0.7, 900))
    frame["default"] = 3 * frame.debt - frame.proxy + rng.logistic(size=900) > 0
    table = fit(frame, monotone={"proxy": 1}).points_table()
    proxy = table[table.column == "proxy"][:-1]
    assert (np.diff(proxy.woe) > 0).any()
    assert (np.diff(proxy.points) <= 0).all()


def test_a_regressions_points_add_up_to_its_prediction():
    model = fit(FRAME.assign(default=RISK), monotone={"debt": 1})
    rows, table = FRAME.drop(columns="default").head(30), model.points_table()
    totals = [points_by_hand(table, row) for _, row in rows.iterrows()]
    np.testing.assert_allclose(totals, model.predict(rows), atol=1e-4)
    assert table.points[table.column == "debt"][:-1].is_monotonic_increasing
    assert model.measures["holdout"]["r2"] > 0.2


def test_three_classes_train_but_have_no_points():
    model = fit(FRAME.assign(default=np.digitize(RISK, [-1, 1.5])))
    assert model.measures["holdout"]["roc_auc"] > 0.6
    with pytest.raises(ml4.InputError, match="no single score"):
        model.points_table()
