import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import mean_poisson_deviance, mean_tweedie_deviance

import ml4_assets as ml4
from tests.tables import SMALL, quick

EXPOSED = {"exposure_column": "years"}


def policies(n_rows, seed=0):
    """Young drivers and the north claim more. Policies in the south are short."""
    rng = np.random.default_rng(seed)
    age, region = rng.uniform(18, 80, n_rows), rng.choice(["north", "south", "west"], n_rows)
    years = rng.uniform(0.05, 2, n_rows) * np.where(region == "south", 0.3, 1)
    rate = np.where(age < 30, 1.2, 0.4) * np.where(region == "north", 2, 1)
    frame = pd.DataFrame({"age": age, "region": region, "years": years})
    return frame.assign(y=rng.poisson(rate * years))


FRAME, FRESH = policies(2_500), policies(8_000, seed=1)


@pytest.fixture(scope="module")
def model():
    frame = FRAME.assign(side=np.arange(len(FRAME)) >= 2_000)
    return ml4.fit(frame, quick(data=EXPOSED, split={"holdout_column": "side"}))


def test_predictions_scale_with_the_exposure_and_add_up_to_the_claims(model):
    predicted = model.predict(FRESH)
    np.testing.assert_allclose(model.predict(FRESH.assign(years=1)) * FRESH["years"], predicted)
    assert model.predict_one(FRESH.iloc[0].to_dict())["prediction"] == pytest.approx(predicted[0])
    totals = FRESH.assign(predicted=predicted).groupby("region")[["predicted", "y"]].sum()
    assert totals["predicted"].tolist() == pytest.approx(totals["y"].tolist(), rel=0.15)
    assert predicted.min() > 0


def test_the_exposure_is_needed_and_is_no_feature(model):
    assert not any("years" in model.recipe.provenance[name] for name in model.recipe.features())
    with pytest.raises(ml4.InputError, match="no column 'years'"):
        model.predict(FRESH.drop(columns="years"))
    with pytest.raises(ml4.InputError, match="'years' has negative values"):
        model.predict(FRESH[:2].assign(years=[1, -1]))
    with pytest.warns(ml4.Ml4Warning, match="no 'years' get no prediction"):
        table = model.score(FRESH[:2].assign(years=[0, None]), uncertainty=True, quantiles=[0.1])
    assert table.iloc[0].tolist() == [0] * 4
    assert table.iloc[1].isna().all()


def test_the_baseline_is_one_rate_and_is_judged_on_the_counts(model):
    train, held = FRAME[:2_000], FRAME[2_000:]
    expected = held["years"] * train["y"].sum() / train["years"].sum()
    measures = model.measures
    assert measures["eval_metric"] == "poisson_deviance"
    baseline = measures["baseline"]
    assert baseline["poisson_deviance"] == pytest.approx(mean_poisson_deviance(held["y"], expected))
    tweedie = mean_tweedie_deviance(held["y"], expected, power=1.5)
    assert baseline["tweedie_deviance"] == pytest.approx(tweedie)
    assert measures["holdout"]["poisson_deviance"] < 0.9 * baseline["poisson_deviance"]


def test_a_level_is_encoded_as_its_claims_over_its_years(model):
    sums = FRAME.groupby("region")[["y", "years"]].sum()
    encoded = model.transform(FRESH[:3].assign(region=sums.index))["region_TE"]
    np.testing.assert_allclose(encoded, sums["y"] / sums["years"])


def test_reasons_and_intervals_are_in_claims(model):
    np.testing.assert_allclose(
        model.reasons(FRESH[:50], base=True).sum(axis=1), model.predict(FRESH[:50]), rtol=1e-5
    )
    bounds = model.predict_interval(FRESH)
    assert 0.87 < FRESH["y"].between(bounds["lower"], bounds["upper"]).mean() < 0.95


@pytest.mark.parametrize("family", ["GBM", "CAT", "XGB"])
def test_boosters_learn_a_tweedie_mean(family):
    training = {"eval_metric": "tweedie_deviance", "models": [family], "hyperparameters": SMALL}
    frame = FRAME[:800].assign(y=FRAME["y"] * 250.0)
    frame.loc[:2, "years"] = [0, np.nan, 0]
    fitted = ml4.fit(frame, quick(data=EXPOSED, training=training))
    assert fitted.measures["split"]["left_out"] == {"no_exposure": 3}
    assert fitted.predict(FRESH).sum() == pytest.approx(250 * FRESH["y"].sum(), rel=0.2)


@pytest.mark.parametrize(
    ("columns", "data", "message"),
    [
        ({"years": -1.0}, {}, "'years' has negative values"),
        ({"years": "long"}, {}, "must hold numbers"),
        ({"y": -FRAME["y"]}, {}, "a deviance needs counts or amounts"),
        ({}, {"problem_type": "multiclass"}, "is for counts and amounts"),
        ({}, {"weight_column": "years"}, "only one of"),
    ],
)
def test_what_cannot_be_a_rate_is_refused(columns, data, message):
    with pytest.raises(ml4.InputError, match=message):
        ml4.fit(FRAME.assign(**columns), quick(data=EXPOSED | data))
