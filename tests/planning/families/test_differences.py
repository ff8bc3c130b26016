import numpy as np
import pandas as pd
import pytest

import ml4_assets as ml4
from ml4_assets.planning.families.differences import plan_differences
from tests.drafts import draft_of
from tests.tables import quick

MONTH = 30 * 86_400


def trips(kind, n_noise, seed, n_rows=400):
    rng = np.random.default_rng(seed)
    start, span = 1.7e9 + rng.uniform(0, MONTH, n_rows), rng.uniform(0, 60, n_rows)
    frame = pd.DataFrame(rng.normal(size=(n_rows, n_noise))).add_prefix("noise")
    ends = {"start": start, "end": start + span}
    if kind == "dates":
        ends = {name: pd.to_datetime(seconds, unit="s") for name, seconds in ends.items()}
    return frame.assign(**ends), span


@pytest.mark.parametrize("kind", ["numbers", "dates"])
@pytest.mark.parametrize("n_noise", [0, 30])
def test_the_gap_between_a_start_and_an_end_is_a_feature_and_outlasts_selection(kind, n_noise):
    frame, span = trips(kind, n_noise, seed=n_noise)
    cfg = quick(feature_selection={"fs_min_features": 3, "fs_rankers": ["lgbm"], "fs_rounds": 20})
    features = ml4.RecipeTransformer(cfg).fit_transform(frame, span > 30)
    np.testing.assert_allclose(features["end_MI_start"], span, atol=1e-3)


def test_unrelated_columns_and_shifted_copies_get_no_difference():
    x, other = np.random.default_rng(0).normal(size=(2, 300))
    raw = {"x": x, "other": other, "copy": x, "shifted": x + 273.15, "empty": x * np.nan}
    plan_differences(draft := draft_of(raw, data={"num_features": list(raw)}))
    assert len(draft.steps) == 1
