import numpy as np
import pandas as pd
import pytest

import ml4_assets as ml4
from tests.tables import orders, quick

COSTS = {"false_positive": 1, "false_negative": 9}


def hinge(n_rows, seed=0):
    x, z = np.random.default_rng(seed).normal(size=(2, n_rows))
    return pd.DataFrame({"x": x, "z": z, "y": np.maximum(0, 5 * x + 3 * z - 2)})


def uneven(n_rows, seed=0):
    """Noise grows with the value, and one shop is far less steady than the others."""
    rng = np.random.default_rng(seed)
    size, shop = rng.uniform(1, 10, n_rows), rng.choice(list("abcd"), n_rows)
    noise = rng.normal(size=n_rows) * size * np.where(shop == "a", 3, 0.5)
    return pd.DataFrame({"size": size, "shop": shop, "y": 4 * size + noise})


@pytest.fixture(scope="module")
def hinged():
    return ml4.fit(hinge(600), quick(training={"models": ["GBM", "LR"]}))


@pytest.fixture(scope="module")
def spread():
    return ml4.fit(uneven(3_000), quick(training={"models": ["LR"]}))


@pytest.fixture(scope="module")
def costed():
    return ml4.fit(orders(1_500), quick(training={"costs": COSTS}))


def test_a_target_that_is_never_negative_gets_nothing_negative(hinged):
    fresh = hinge(2_000, seed=1)
    table = hinged.score(fresh, uncertainty=True, quantiles=[0.01, 0.5])
    assert table.min().tolist() == [0] * 5
    assert hinged.predict_one({"x": -9, "z": -9})["prediction"] >= 0
    assert table["prediction"].between(table["lower"], table["upper"]).all()


def test_reasons_add_up_to_a_prediction_that_is_held_at_zero(hinged):
    fresh = hinge(300, seed=1)
    assert (hinged.predict(fresh) == 0).any()
    totals = hinged.reasons(fresh, base=True).sum(axis=1)
    np.testing.assert_allclose(totals, hinged.predict(fresh), atol=1e-5)


@pytest.mark.parametrize(
    ("labels", "limits"),
    [(lambda y: -y, (-np.inf, 0)), (lambda y: y.clip(upper=1), (0, 1)), (lambda y: y - 1, None)],
)
def test_losses_and_shares_keep_to_their_range_too(labels, limits):
    frame = hinge(200)
    model = ml4.fit(frame.assign(y=labels(frame["y"])), quick(training={"models": ["LR"]}))
    far = model.predict(pd.DataFrame({"x": [-3, 3], "z": [-3, 3]}))
    if limits:
        assert far.between(*limits).all()
        assert far.isin(limits).any()
    else:
        assert far.min() < -1


def test_intervals_cover_low_and_high_predictions_alike(spread):
    fresh = uneven(10_000, seed=1)
    table = spread.score(fresh, uncertainty=True)
    inside = fresh["y"].between(table["lower"], table["upper"])
    fifths = pd.qcut(table["prediction"].rank(method="first"), 5)
    assert inside.groupby(fifths, observed=True).mean().between(0.85, 0.95).all()


def test_intervals_widen_with_the_column_that_makes_a_row_uncertain(spread):
    bounds = spread.predict_interval(pd.DataFrame({"size": 6, "shop": ["a", "b"]}))
    assert (bounds["upper"] - bounds["lower"]).tolist() == pytest.approx([59, 10], rel=0.3)


def test_a_negative_label_in_the_holdout_lifts_the_limit():
    frame = hinge(200).assign(step=range(200))
    frame.loc[180:, "y"] -= 5
    model = ml4.fit(frame, quick(split={"time_column": "step"}, training={"models": ["LR"]}))
    assert model.predict(frame).min() < 0


def test_quantiles_hold_their_share_and_never_cross(spread):
    fresh, levels = uneven(5_000, seed=1).set_axis(range(7, 5_007)), [0.9, 0.1, 0.5, 0.501]
    table = spread.predict_quantiles(fresh, levels)
    assert (list(table), list(table.index)) == (levels, list(fresh.index))
    assert table.ge(fresh["y"], axis=0).mean().tolist() == pytest.approx(levels, abs=0.03)
    assert (np.diff(table[sorted(levels)]) >= 0).all()
    assert spread.predict_quantiles(fresh[:0], levels).shape == (0, 4)


def test_quantiles_survive_saving(spread, tmp_path):
    fresh = uneven(50, seed=1)
    spread.save(tmp_path / "model.ml4")
    loaded = ml4.load(tmp_path / "model.ml4")
    assert loaded.predict_quantiles(fresh, [0.2]).equals(spread.predict_quantiles(fresh, [0.2]))


@pytest.mark.parametrize("levels", [[], [0.0, 0.5], [10, 90], ["0.5"], [np.nan]])
def test_quantiles_are_probabilities(spread, levels):
    with pytest.raises(ml4.InputError, match="between 0 and 1"):
        spread.predict_quantiles(uneven(3), levels)


def test_a_classifier_has_no_quantiles(costed):
    with pytest.raises(ml4.InputError, match="no quantiles"):
        costed.predict_quantiles(orders(3), [0.5])


def test_costs_choose_the_cheaper_label_and_are_measured(costed):
    fresh = orders(3_000, seed=1)

    def cost(model):
        wrong = model.predict(fresh) != fresh["y"]
        return np.mean(wrong * np.where(fresh["y"] == "yes", 9, 1))

    assert costed.decision.threshold == 0.1
    assert cost(costed) < 0.6 * cost(costed.with_decision(costs=None))
    measures = costed.measures
    assert measures["holdout"]["cost"] == pytest.approx(cost(costed), abs=0.12)
    # The cheapest constant says yes to all, and pays 1 for each no.
    assert measures["baseline"]["cost"] == pytest.approx(np.mean(fresh["y"] == "no"), abs=0.03)


def test_costs_need_two_classes():
    with pytest.raises(ml4.InputError, match="costs needs a target of two classes"):
        ml4.fit(orders(60, "multiclass"), quick(training={"costs": COSTS}))


def test_deciding_anew_equals_training_with_those_settings(costed):
    settings = {"costs": None, "decision_metric": "f1", "coverage": 0.7}
    anew, trained = (
        costed.with_decision(**settings),
        ml4.fit(orders(1_500), quick(training=settings)),
    )
    fresh = orders(300, seed=1)
    assert anew.config == trained.config
    assert anew.score(fresh, uncertainty=True).equals(trained.score(fresh, uncertainty=True))
    with pytest.raises(ml4.InputError, match="'seed' is not one of"):
        costed.with_decision(seed=1)
