import numpy as np
import pytest

import ml4_assets as ml4
from ml4_assets.config.presets import PRESETS
from ml4_assets.training import bag
from tests.tables import SMALL, dated, grouped, orders, quick


@pytest.fixture
def folds(monkeypatch):
    """The rows of each bag fold, as the members were given them."""
    seen, real = [], bag.encode_fold

    def spy(*arguments):
        seen.append(real(*arguments))
        return seen[-1]

    monkeypatch.setattr(bag, "encode_fold", spy)
    return seen


def test_a_thousand_groups_give_five_group_disjoint_models(folds):
    frame = grouped(orders(3_000), 1_000)
    model = ml4.fit(frame, quick(split={"group_column": "user"}, training={"num_bag_folds": 5}))
    assert len(folds) == 5
    users = frame["user"].to_numpy()
    assert all(not set(users[f.train.origin]) & set(users[f.valid.origin]) for f in folds)
    assert "user" not in model.input_names


@pytest.mark.parametrize(
    ("problem", "split", "n_folds"),
    [
        ("regression", {}, 3),
        ("binary", {}, 5),
        ("regression", {"time_column": "day"}, 5),
        ("regression", {"fold_column": "store_id"}, 8),
    ],
)
def test_folds_stop_once_enough_random_rows_are_judged(monkeypatch, problem, split, n_folds):
    monkeypatch.setattr(bag, "_ENOUGH_ROWS", 250)
    cfg = quick(split=split, training={"num_bag_folds": 5})
    assert ml4.fit(dated(orders(problem=problem)), cfg).settings.n_folds == n_folds


def test_every_fold_of_four_months_trains_strictly_earlier(folds):
    frame = dated(orders())
    ml4.fit(
        frame,
        quick(split={"time_column": "day", "label_delay": "7d"}, training={"num_bag_folds": 4}),
    )
    days = frame["day"].to_numpy()
    assert len(folds) == 4
    gaps = [days[f.valid.origin].min() - days[f.train.origin].max() for f in folds]
    assert min(gaps) > np.timedelta64(7, "D")


@pytest.mark.parametrize(("cut", "n_judged"), [(0.5, 100), (3, 400)])
def test_a_large_fold_is_judged_on_a_sample_unless_a_class_is_rare(
    folds, monkeypatch, cut, n_judged
):
    monkeypatch.setattr(bag, "_JUDGED_ROWS", 100)
    monkeypatch.setattr(bag, "_JUDGED_OF_A_CLASS", 45)
    frame = orders(1_000, "regression")
    ml4.fit(frame.assign(y=frame["y"] > cut), quick())
    assert [len(fold.valid) for fold in folds] == pytest.approx([n_judged] * 2, abs=2)
    assert all(not set(fold.train.origin) & set(fold.valid.origin) for fold in folds)


def test_the_predictor_has_learned_from_the_holdout_too():
    frame = dated(orders(problem="regression"))
    late = frame["day"] > "2024-04-15"
    frame.loc[late, "y"] += 50
    model = ml4.fit(frame, quick(split={"time_column": "day"}))
    assert model.measures["holdout"]["rmse"] > 20
    assert model.predict(frame[late]).mean() > 30


def test_sample_weights_steer_the_fit():
    frame = orders(problem="regression")
    frame["w"] = np.where(np.arange(len(frame)) % 2, 1.0, 0.01)
    frame.loc[frame["w"] < 1, "y"] += 10
    weighted = ml4.fit(frame, quick(data={"weight_column": "w"}))
    plain = ml4.fit(frame.drop(columns="w"), quick())
    assert weighted.predict(frame).mean() < 1.5 < 4 < plain.predict(frame).mean()


def test_the_blend_favours_the_better_family():
    model = ml4.fit(orders(problem="regression"), quick(training={"models": ["GBM", "LR"]}))
    board = model.measures["leaderboard"]
    assert [line["model"] for line in board] == ["WeightedEnsemble", "LR", "GBM"]
    blended, better, worse = (line["optimistic_bag_score"] for line in board)
    assert blended < better + (worse - better) / 4


def test_refits_of_a_booster_differ_and_share_its_weight():
    model = ml4.fit(orders(), quick(training={"num_refits": 3}))
    assert model.weights == pytest.approx([1 / 3] * 3)
    assert len({member.scorer.native for member in model.members}) == 3


def test_running_out_of_time_is_reported():
    with pytest.warns(ml4.Ml4Warning, match="only 1 of 5 folds ran"):
        model = ml4.fit(orders(), quick(training={"time_limit": 0.001, "num_bag_folds": 5}))
    assert model.measures["bag"]["n_folds"] == 1


def test_a_metric_must_suit_the_target():
    with pytest.raises(ml4.InputError, match="'rmse' does not suit a binary"):
        ml4.fit(orders(), quick(training={"eval_metric": "rmse"}))


def rare(n_rows, seed=0):
    frame = orders(n_rows, "regression", seed)
    return frame.assign(y=frame["y"] > 3)


@pytest.mark.parametrize("method", ["oversample", "undersample", "smote"])
def test_resampling_keeps_probabilities_true_to_the_class_balance(method):
    model, fresh = ml4.fit(rare(3_000), quick(sampling={"method": method})), rare(5_000, seed=1)
    assert model.predict_proba(fresh)[True].mean() == pytest.approx(fresh["y"].mean(), abs=0.025)


def test_calibration_mends_an_overconfident_model():
    def loss(calibrate):
        settings = {
            "calibrate": calibrate,
            "models": ["RF"],
            "hyperparameters": {"RF": [{"n_estimators": 3}]},
        }
        return ml4.fit(orders(1_000), quick(training=settings)).measures["holdout"]["log_loss"]

    assert loss(calibrate=True) < 0.8 * loss(calibrate=False)


def test_the_threshold_follows_its_metric_or_is_fixed():
    frame = rare(2_000)
    tuned = ml4.fit(
        frame, quick(training={"decision_metric": "balanced_accuracy", "eval_metric": "pr_auc"})
    )
    fixed = ml4.fit(frame, quick(training={"decision_threshold": 0.6}))
    assert tuned.decision.threshold < 0.3
    assert (
        tuned.measures["holdout"]["balanced_accuracy"]
        > fixed.measures["holdout"]["balanced_accuracy"]
    )
    assert fixed.predict(frame).equals(
        fixed.predict_proba(frame)[True].ge(0.6).rename("prediction")
    )


@pytest.mark.parametrize("coverage", [0.9, 0.7])
def test_intervals_and_sets_cover_what_they_promise(coverage):
    cfg = quick(training={"coverage": coverage, "num_bag_folds": 5})
    fresh = orders(4_000, "regression", seed=1)
    bounds = ml4.fit(orders(2_500, "regression"), cfg).predict_interval(fresh)
    assert fresh["y"].between(bounds["lower"], bounds["upper"]).mean() == pytest.approx(
        coverage, abs=0.03
    )
    fresh = orders(4_000, "multiclass", seed=1)
    sets = ml4.fit(orders(2_500, "multiclass"), cfg).predict_set(fresh)
    assert sets.to_numpy()[np.arange(4_000), fresh["y"] - 1].mean() == pytest.approx(
        coverage, abs=0.03
    )


def test_directions_are_derived_from_clear_trends_only():
    def directions(**settings):
        frame = orders()
        cfg = quick(constraints={"derive_monotone": True, **settings})
        return ml4.RecipePlanner().plan(frame.drop(columns="y"), frame["y"], cfg).monotone

    assert directions() == {"price": 1}
    assert directions(derive_min_correlation=0.99) == {}


@pytest.mark.parametrize(
    ("problem", "sections", "message"),
    [
        ("multiclass", {}, "no direction"),
        ("binary", {"training": {"models": ["KNN"]}}, "'KNN' cannot hold"),
        ("binary", {"data": {"cat_features": ["price"]}}, "not a numeric feature"),
    ],
)
def test_a_constraint_that_cannot_hold_is_refused(problem, sections, message):
    with pytest.raises(ml4.InputError, match=message):
        ml4.fit(orders(200, problem), quick(constraints={"monotone": {"price": 1}}, **sections))


@pytest.mark.parametrize("name", PRESETS)
def test_every_preset_learns(name):
    cfg = ml4.Ml4Config.preset(name, data={"target_column": "y"})
    model = ml4.fit(
        orders(400), cfg.updated(training={"num_bag_folds": 2, "hyperparameters": SMALL})
    )
    assert model.measures["holdout"]["roc_auc"] > 0.8
    if name == "diverse_ensemble":
        assert len(model.settings.standings) == 6
