"""Look-backs that the default tries without being asked."""

import warnings

import numpy as np
import pandas as pd
import pytest

import ml4_assets as ml4

N_DAYS, N_SHOPS = 60, 30


def sales(target):
    """``target`` takes noise and each shop's advertising, as days by shops."""
    rng = np.random.default_rng(0)
    noise, ads = rng.normal(size=(2, N_DAYS, N_SHOPS))
    return pd.DataFrame(
        {
            "day": pd.date_range("2024-01-01", periods=N_DAYS).repeat(N_SHOPS),
            "shop": [f"shop {n}" for n in range(N_SHOPS)] * N_DAYS,
            "ads": ads.ravel(),
            "rain": rng.random(N_DAYS * N_SHOPS),
            "trade": target(noise, ads).ravel(),
        }
    )


def config(**temporal):
    return ml4.Ml4Config(
        data={"target_column": "trade"},
        split={"time_column": "day"},
        temporal=temporal,
        stateful_fe={"add_tree_guided_interactions": False},
        training={"models": ["GBM"], "num_bag_folds": 2, "hyperparameters": {"GBM": [{}]}},
    )


def kinds(frame, **temporal):
    recipe = ml4.RecipePlanner().plan(
        frame.drop(columns="trade"), frame["trade"], config(**temporal)
    )
    return [step.kind for step in recipe.steps if step.kind.endswith("_lags")]


def after_ads(noise, ads):
    return np.roll(ads, 1, axis=0) + 0.3 * noise


def test_a_signal_in_an_entitys_previous_row_is_found_and_the_score_holds():
    frame = sales(after_ads)
    train, later = frame[: 50 * N_SHOPS], frame[50 * N_SHOPS :]
    with warnings.catch_warnings(action="error", category=ml4.Ml4Warning):
        model = ml4.fit(train, config())
        error = np.sqrt(np.mean((model.predict(later) - later["trade"]) ** 2))
    assert error == pytest.approx(model.measures["holdout"]["rmse"], rel=0.2)
    assert error < 0.45
    [step] = (step for step in model.chain.steps if step.reads_history)
    assert step.features == ("ads",)
    assert len(step.history_) <= 3 * N_SHOPS

    last = later[-N_SHOPS:]
    with pytest.warns(ml4.Ml4Warning, match="with_history"):
        model.predict(last)
    with warnings.catch_warnings(action="error", category=ml4.Ml4Warning):
        current = model.with_history(later[:-N_SHOPS]).predict(last)
    pd.testing.assert_series_equal(current, model.predict(later)[-N_SHOPS:])


def test_labels_that_wander_are_looked_back_on():
    assert kinds(sales(lambda noise, _: noise.cumsum(axis=0))) == ["target_lags"]


def test_history_that_does_not_pay_or_is_turned_off_is_left_out():
    assert kinds(sales(lambda noise, ads: ads + noise + np.arange(N_SHOPS) % 3)) == []
    assert kinds(sales(after_ads), enabled=False) == []


def test_text_beside_an_entity_does_not_stop_the_trial():
    frame = sales(after_ads)
    words = np.random.default_rng(0).choice(["late", "full", "wet", "calm"], (len(frame), 5))
    features = frame.drop(columns="trade").assign(note=list(map(" ".join, words)))
    cfg = config().updated(data={"text_domain": ["note"]})
    steps = ml4.RecipePlanner().plan(features, frame["trade"], cfg).steps
    assert {"text_linear", "temporal_lags"} <= {step.kind for step in steps}
