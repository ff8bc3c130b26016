import numpy as np
import pytest
from sklearn.preprocessing import PowerTransformer

from ml4_assets.errors import InputError
from ml4_assets.planning.families.contents import plan_calendar
from ml4_assets.planning.families.per_family import plan_per_family
from ml4_assets.planning.families.preprocessing import plan_preprocessing
from ml4_assets.planning.families.twins import plan_contrast
from tests.drafts import draft_of

SKEWED = np.random.default_rng(0).lognormal(size=200) - 1


def prepared(cells, role="num_features", monotone=(), **knobs):
    draft = draft_of({"x": cells}, data={role: ["x"]}, stateful_fe=knobs)
    draft.monotone = dict(monotone)
    plan_calendar(draft)
    plan_preprocessing(draft)
    return draft.sample(draft.kinds)


@pytest.mark.parametrize(("strategy", "fill"), [("median", 2), ("mean", 4)])
def test_gaps_are_filled_and_flagged(strategy, fill):
    columns = prepared([1, 2, 9, np.nan], impute=strategy)
    assert (list(columns["x"]), list(columns["x_MISSING"])) == ([1, 2, 9, fill], [0, 0, 0, 1])
    assert list(prepared([1, 2, 9], impute=strategy)) == ["x"]


@pytest.mark.parametrize(
    ("strategy", "fill"), [(None, None), ("most_frequent", "b"), ("constant", "(missing)")]
)
def test_categories_are_filled(strategy, fill):
    columns = prepared(["a", "b", "b", None], "cat_features", cat_impute=strategy)
    assert columns["x"].strings()[-1] == fill


def test_the_filler_does_not_hide_a_scale():
    draft = draft_of(
        {"x": ["low", "high", None]},
        data={"cat_features": ["x"]},
        stateful_fe={"cat_impute": "constant"},
        training={"models": ["GBM"]},
    )
    plan_preprocessing(draft)
    plan_per_family(draft)
    assert draft.steps[-1].kind == "ordinal_encode"


def test_skewed_numbers_get_scikit_learns_yeo_johnson():
    expected = PowerTransformer().fit_transform(SKEWED[:, np.newaxis]).ravel()
    served = prepared(SKEWED, add_power_transform=True)["x_POW"]
    np.testing.assert_allclose(served, expected, atol=1e-6)
    assert list(prepared(SKEWED)) == ["x"]
    assert list(prepared(SKEWED, add_power_transform=True, power_min_skew=50)) == ["x"]


@pytest.mark.parametrize("numbers", [2000 + SKEWED, 1e9 - SKEWED, 1e30 * SKEWED])
def test_the_power_transform_keeps_values_apart_far_from_zero(numbers):
    served = prepared(np.sort(numbers), add_power_transform=True)["x_POW"]
    assert (np.diff(served) > 0).mean() > 0.9


def test_calendar_parts_wrap_around():
    days = np.array(["2024-12-02", "2025-01-07", "2025-06-11"], dtype="datetime64[us]")
    columns = prepared(days, "date_columns", add_cyclical=True)
    np.testing.assert_allclose(columns["x_MONTH_COS"], [1, np.sqrt(3) / 2, -1])
    assert "x_YEAR_SIN" not in columns
    assert "x_MONTH_COS" not in prepared(days, "date_columns")


def test_a_declared_period_wraps_a_number():
    columns = prepared([0, 90, 360], cyclical_periods={"x": 360})
    np.testing.assert_allclose(columns["x_SIN"], [0, 1, 0], atol=1e-12)
    with pytest.raises(InputError, match="names 'typo'"):
        prepared([0, 90], cyclical_periods={"typo": 360})


def test_nothing_is_derived_from_a_monotone_column():
    knobs = {"add_power_transform": True, "cyclical_periods": {"x": 3}, "impute": "mean"}
    assert list(prepared([*SKEWED, np.nan], monotone={"x": 1}, **knobs)) == ["x"]


def test_contrasts_follow_the_natural_order_up_to_the_cap():
    def contrasted(**knobs):
        cells = {"x": ["high", "low", "medium"]}
        draft = draft_of(cells, data={"cat_features": ["x"]}, target_encoding=knobs)
        plan_contrast(draft)
        return draft.sample(draft.kinds)

    columns = contrasted(contrast_encoders=["HE"])
    assert (list(columns["x_HE_0"]), list(columns["x_HE_1"])) == ([0, -1, 1], [2, -1, -1])
    assert list(contrasted()) == ["x"]
    assert list(contrasted(contrast_encoders=["HE"], contrast_max_levels=2)) == ["x"]
