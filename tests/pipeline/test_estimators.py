"""Our classes under scikit-learn's own checks, and in its tools."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.inspection import partial_dependence
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import ml4_assets as ml4
from ml4_assets.pipeline import tabular
from ml4_assets.pipeline.estimators import Ml4Classifier, Ml4Regressor
from tests.tables import QUICK, orders

pytestmark = pytest.mark.filterwarnings("ignore::ml4_assets.errors.Ml4Warning")

CHEAP = ml4.Ml4Config(**QUICK).updated(
    training={"models": ["LR"], "hyperparameters": {}}, feature_selection={"fs_rankers": ["lgbm"]}
)

EXCUSED = dict.fromkeys(
    [f"check_sample_weight_equivalence_on_{kind}_data" for kind in ("dense", "sparse")],
    "Folds are drawn over rows, so a row of weight 2 is not two rows: those could be split.",
)


def split(problem="binary", n_rows=300):
    X = orders(n_rows, problem)
    return X, X.pop("y")


@pytest.mark.services  # for its time: each check fits a model or several
@parametrize_with_checks(
    [Ml4Classifier(CHEAP), Ml4Regressor(CHEAP), ml4.RecipeTransformer(CHEAP)],
    expected_failed_checks=lambda estimator: {} if hasattr(estimator, "transform") else EXCUSED,
    xfail_strict=True,
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_a_search_tries_nested_settings_and_leaves_the_config_as_it_was():
    X, y = split()
    grid = {"ml4classifier__config__data__drop_columns": [["price"], ["noise"]]}
    search = GridSearchCV(make_pipeline(Ml4Classifier(CHEAP)), grid, cv=2, scoring="roc_auc")
    best = search.fit(X, y).best_estimator_[-1]
    assert "noise" not in best.model_.input_names
    assert best.get_params()["config__data__drop_columns"] == ["noise"]
    assert search.best_score_ > 0.8
    assert CHEAP.data.drop_columns == []
    assert clone(best).config == best.config


def test_a_setting_that_does_not_exist_is_refused():
    with pytest.raises(ml4.InputError, match=r"training\.depth: no such setting"):
        Ml4Regressor().set_params(config__training__depth=3)
    assert Ml4Regressor().set_params(config__training__seed=np.int64(3)).config.training.seed == 3


def test_probabilities_follow_classes_whichever_is_positive():
    X, y = split()
    classifier = Ml4Classifier(CHEAP.updated(data={"positive_class": "no"})).fit(X, y)
    expected = classifier.model_.predict_proba(X)[["no", "yes"]]
    assert list(classifier.classes_) == ["no", "yes"]
    copy = pickle.loads(pickle.dumps(classifier))
    np.testing.assert_array_equal(copy.predict_proba(X[X.columns[::-1]]), expected)
    np.testing.assert_array_equal(copy.predict(X.to_numpy()), classifier.model_.predict(X))


def test_partial_dependence_shows_what_moves_the_target():
    X, y = split("regression")
    regressor = Ml4Regressor(CHEAP).fit(X, y)
    assert (
        np.diff(partial_dependence(regressor, X, ["price"], grid_resolution=5).average) > 0
    ).all()
    cities = partial_dependence(regressor, X, ["city"], categorical_features=["city"])
    assert cities.grid_values[0][cities.average.argmax()] == "Lima"


def test_arrays_and_sparse_matrices_are_read_alike(monkeypatch):
    X, y = split("regression")
    array = X[["price", "noise"]].clip(lower=0).to_numpy()
    dense = Ml4Regressor(CHEAP).fit(array, y)
    matrix = sparse.csr_array(array)
    np.testing.assert_array_equal(clone(dense).fit(matrix, y).predict(matrix), dense.predict(array))
    assert cross_val_score(make_pipeline(StandardScaler(), dense), array, y, cv=2).mean() > 0.5
    monkeypatch.setattr(tabular, "MOST_SPARSE_CELLS", 100)
    with pytest.raises(ml4.InputError, match="sparse matrix is read as a dense one"):
        dense.predict(matrix)


def test_weights_decide_what_is_learned():
    X = pd.DataFrame({"x": np.random.default_rng(0).normal(size=300)})
    flipped = np.arange(300) % 2 == 1
    y = np.where(flipped, -X["x"], X["x"]) + np.random.default_rng(1).normal(size=300)
    regressor = Ml4Regressor(CHEAP).fit(X, y, sample_weight=np.where(flipped, 0.01, 1))
    assert regressor.predict(pd.DataFrame({"x": [1.0]}))[0] > 0.5


def test_a_column_that_gives_the_label_away_is_refused():
    X, y = split()
    with pytest.raises(ml4.CheckFailedError, match="refund"):
        Ml4Classifier(CHEAP).fit(X.assign(refund=y == "yes"), y)
