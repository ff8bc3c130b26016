"""The options that make LightGBM members differ."""

import numpy as np
import pandas as pd
import pytest

import ml4_assets as ml4
from ml4_assets.archive import pack, unpack
from ml4_assets.columns.frames import frame_columns
from tests.tables import dated, orders, quick

PROBLEMS = ["binary", "multiclass", "regression"]
pytestmark = pytest.mark.filterwarnings("ignore::ml4_assets.errors.Ml4Warning")


def fit(frame, sections=None, **options):
    members = {"GBM": [{"num_boost_round": 60, "learning_rate": 0.2, **options}]}
    cfg = quick(training={"hyperparameters": members}).updated(**sections or {})
    return unpack(pack(ml4.fit(frame, cfg)))


def prices(n_rows=1_500, seed=0):
    """A skewed quantity in which six effects multiply."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(n_rows, 6)), columns=list("abcdef"))
    return frame.assign(y=100 * np.exp(frame.sum(axis=1) / 4 + rng.normal(size=n_rows) / 10))


def error(model, frame):
    return np.sqrt(np.mean((model.predict(frame) - frame["y"]) ** 2))


def test_a_linear_start_and_a_log_target_each_follow_a_smooth_trend_better():
    fresh = prices(seed=1)
    plain, started = fit(prices()), fit(prices(), linear_start=True)
    logged = fit(prices(), linear_start=True, log_target=True)
    assert error(logged, fresh) < 0.8 * error(started, fresh) < 0.8 * 0.9 * error(plain, fresh)


@pytest.mark.parametrize("problem", PROBLEMS)
def test_a_started_member_learns_and_its_reasons_add_up(problem):
    model, fresh = fit(orders(600, problem), linear_start=True), orders(300, problem, seed=1)
    assert model.measures["holdout"].get("roc_auc", 1) > 0.8
    assert model.measures["holdout"].get("r2", 1) > 0.6
    [member] = model.members
    matrix = member.matrix(model.engineer(frame_columns(fresh, model.input_names)))
    total = member.scorer.contributions(matrix).sum(axis=2)
    np.testing.assert_allclose(member.scorer.linear.link(total), member.scorer.predict(matrix))


def test_a_log_member_predicts_the_mean_and_explains_in_the_targets_units():
    noisy = prices(3_000)
    noisy["y"] *= np.random.default_rng(2).lognormal(sigma=0.8, size=len(noisy))
    model = fit(noisy, log_target=True)
    assert model.predict(noisy).mean() == pytest.approx(noisy["y"].mean(), rel=0.01)
    np.testing.assert_allclose(model.reasons(noisy, base=True).sum(axis=1), model.predict(noisy))


def test_a_log_member_stays_bounded_far_outside_the_training_rows():
    model = fit(prices(), linear_start=True, log_target=True)
    extremes = pd.DataFrame([[1e6] * 6, [-1e6] * 6], columns=list("abcdef"))
    assert model.predict(extremes).between(-20, 1.2 * prices()["y"].max()).all()


def test_a_log_member_runs_only_on_a_skewed_quantity():
    def members(frame):
        cfg = quick(training={"hyperparameters": {}})
        return [standing.name for standing in ml4.fit(frame, cfg).settings.standings]

    assert members(prices(400)) == ["GBM", "GBM_2", "GBM_3", "GBM_4"]
    assert members(orders(400, "regression")) == members(orders(400)) == ["GBM", "GBM_2", "GBM_3"]
    with pytest.raises(ml4.InputError, match="Every member has log_target"):
        fit(orders(), log_target=True)


def test_a_refund_among_the_latest_rows_does_not_break_a_log_member():
    frame = dated(prices())
    frame.loc[frame["day"].idxmax(), "y"] = -500
    model = fit(frame, {"split": {"time_column": "day"}}, log_target=True)
    assert error(model, frame) < frame["y"].std() / 2


def test_the_linear_start_follows_a_trend_to_its_end_and_no_further():
    frame = dated(orders(problem="regression"))
    frame["y"] += frame["day"].dt.dayofyear / 10
    model = fit(frame, {"split": {"time_column": "day"}}, linear_start=True)
    [member] = model.members
    slopes = dict(zip(member.features, member.scorer.linear.coefficients[0], strict=True))
    assert slopes["day_DAYS_SINCE"] > 0
    later = frame.assign(day=pd.Timestamp("2034-04-28"))
    assert model.predict(later).mean() == pytest.approx(12, abs=1.5)


def test_a_log_target_does_not_explode_along_a_long_tailed_column():
    def shops(seed):
        rng = np.random.default_rng(seed)
        size = rng.lognormal(0, 1.2, 1_500)
        return pd.DataFrame({"size": size, "y": size * rng.lognormal(0, 0.1, len(size))})

    model = fit(shops(0), linear_start=True, log_target=True, num_boost_round=5)
    large = shops(1).query("8 < size < 20")
    assert (model.predict(large) / large["size"]).between(0.6, 1.6).all()


def test_a_steady_start_has_slopes_in_causes_and_none_in_time():
    frame = dated(orders(problem="regression"))
    frame["y"] += frame["day"].dt.dayofyear / 10
    [member] = fit(frame, {"split": {"time_column": "day"}}, linear_start="steady").members
    slopes = dict(zip(member.features, member.scorer.linear.coefficients[0], strict=True))
    assert slopes["day_DAYS_SINCE"] == slopes["day_MONTH"] == 0 < slopes["price"]


def test_under_absolute_error_a_log_target_aims_at_the_median():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.normal(size=1_500)})
    frame["y"] = np.exp(frame["x"] / 2 + rng.normal(size=1_500))
    model = fit(frame, {"training": {"eval_metric": "mae"}}, log_target=True)
    assert (model.predict(frame) > frame["y"]).mean() == pytest.approx(0.5, abs=0.07)


@pytest.mark.parametrize("time", ["day", "step"])
def test_a_member_without_the_clock_reads_the_season_from_its_cause(time):
    rng, steps = np.random.default_rng(0), np.arange(900) // 3
    season = 10 * np.sin(steps / 30)
    frame = pd.DataFrame({"heat": season + rng.normal(0, 2, 900), "y": season})
    frame[time] = pd.to_datetime(steps, unit="D") if time == "day" else steps
    past, future = frame[:720], frame[720:]
    models = [fit(past, {"split": {"time_column": time}}, clock=clock) for clock in (False, True)]
    blind, clocked = (np.abs(model.predict(future) - future["y"]).mean() for model in models)
    assert not {"step", "day_DAYS_SINCE", "day_MONTH"} & set(models[0].members[0].features)
    assert blind < 0.75 * clocked


@pytest.mark.parametrize("problem", ["binary", "skewed"])
def test_the_default_members_keep_a_monotone_constraint(problem):
    frame = orders(500) if problem == "binary" else prices(500).rename(columns={"a": "price"})
    cfg = quick(training={"hyperparameters": {}}, constraints={"monotone": {"price": -1}})
    grid = pd.Series(np.linspace(-5, 20, 60), name="price")
    sweep = frame.head(10).drop(columns="price").merge(grid, "cross")
    scores = ml4.fit(frame, cfg).score(sweep).iloc[:, -1].to_numpy().reshape(10, 60)
    assert (np.diff(scores) <= 1e-9).all()


def test_without_twins_a_member_keeps_only_those_of_categories_that_have_no_labels():
    frame = orders().assign(item=np.random.default_rng(0).integers(80, size=600).astype(str))
    frame["item"] = "i" + frame["item"]
    sections = {"encoding": {"high_cardinality": 50}}
    [member] = fit(frame, sections, native_categories=True, twins=False).members
    assert {"city_LABEL", "item_TE"} <= set(member.features)
    assert "city_TE" not in member.features


def test_only_the_target_twins_of_many_levels_must_rise():
    frame = orders().assign(item=np.random.default_rng(0).integers(80, size=600).astype(str))
    frame["item"] = "i" + frame["item"]
    [member] = fit(frame, rising_twins=True).members
    signs = member.scorer._booster.dump_model()["monotone_constraints"]
    assert [name for name, sign in zip(member.features, signs, strict=True) if sign] == ["item_TE"]


def test_a_log_member_runs_whatever_the_targets_unit():
    frame = prices(400)
    tiny = fit(frame.assign(y=frame["y"] * 1e-12), log_target=True)
    assert tiny.measures["holdout"]["r2"] > 0.5


@pytest.mark.parametrize("objective", ["poisson", "gamma", "tweedie"])
def test_reasons_are_in_the_targets_units_under_a_logarithmic_objective(objective):
    frame = prices(300)
    model = fit(frame, objective=objective)
    np.testing.assert_allclose(model.reasons(frame, base=True).sum(axis=1), model.predict(frame))


@pytest.mark.parametrize("option", ["linear_start", "log_target"])
def test_a_logarithmic_objective_is_refused_where_it_would_mix_units(option):
    with pytest.raises(ml4.InputError, match="logarithm of its own"):
        fit(prices(300), objective="poisson", **{option: True})
