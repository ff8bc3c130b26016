import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

import ml4_assets as ml4
from tests.tables import orders


def test_works_in_a_pipeline_under_cross_validation():
    X = orders()
    y = X.pop("y")
    pipeline = make_pipeline(ml4.RecipeTransformer(), HistGradientBoostingClassifier(max_iter=20))
    assert cross_val_score(pipeline, X, y, cv=2, scoring="roc_auc").mean() > 0.8


def test_training_rows_are_encoded_out_of_fold_and_keep_their_order():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"key": np.arange(600)}, index=rng.permutation(600))
    y = pd.Series(rng.integers(2, size=600), X.index).mask(X["key"] < 5)
    transformer = ml4.RecipeTransformer(ml4.Ml4Config(data={"cat_features": ["key"]}))
    features = transformer.fit_transform(X, y)
    assert features.index.equals(X.index)
    assert list(features) == list(transformer.get_feature_names_out())
    assert features["key_TE"].corr(y) == pytest.approx(0, abs=0.1)
    assert transformer.transform(X)["key_TE"].corr(y) > 0.99
