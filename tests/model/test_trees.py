"""Plain trees give their library's scores, through NumPy and through compiled code alike."""

import lightgbm
import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesClassifier, RandomForestRegressor

from ml4_assets.model import symmetric_trees, trees
from ml4_assets.model.boosters import LightGBM
from ml4_assets.model.forest import Forest


@pytest.fixture(params=["numpy", "compiled"], autouse=True)
def way(request, monkeypatch):
    kernels = trees.load_kernels() if request.param == "compiled" else None
    assert request.param == "numpy" or kernels
    for module in (trees, symmetric_trees):
        monkeypatch.setattr(module, "compiled_kernels", lambda *work: kernels)


def table(n_rows, seed):
    """Two categories, a column with blanks, one with many zeros, and two plain ones."""
    rng = np.random.default_rng(seed)
    matrix = rng.normal(size=(n_rows, 6)).astype(np.float32)
    matrix[:, :2] = rng.integers([5, 90], size=(n_rows, 2))
    matrix[:, 3] = matrix[:, 3].round()
    y = np.sin(matrix[:, :3] * 3).sum(axis=1) + matrix[:, 3] * matrix[:, 4] + matrix[:, 5]
    matrix[:, 1:3][rng.random((n_rows, 2)) < 0.1] = np.nan
    return matrix, y


def awkward_rows():
    matrix, _ = table(600, seed=1)
    odd = [np.nan, 0, -0.5, -1, 31, 32, 2.5, 95, 96, 1e6, 3e38, -3e38]
    rng = np.random.default_rng(2)
    matrix = np.where(rng.random(matrix.shape) < 0.2, rng.choice(odd, matrix.shape), matrix)
    return matrix.astype(np.float32)


def boosted(params):
    matrix, y = table(900, seed=0)
    labels = {"binary": y > 0, "multiclass": np.digitize(y, [-1, 1]), "cross_entropy": y > 0}
    rows = lightgbm.Dataset(
        matrix, labels.get(params["objective"], np.exp(y / 4)), categorical_feature=[0, 1]
    )
    small = {"min_data_in_leaf": 2, "min_data_per_group": 2, "cat_smooth": 1, "verbose": -1}
    return lightgbm.train(small | params, rows, 8)


@pytest.mark.parametrize(
    ("params", "plain"),
    [
        ({"objective": "regression"}, True),
        ({"objective": "regression", "num_leaves": 150}, True),
        ({"objective": "regression", "num_leaves": 400}, True),
        ({"objective": "regression", "min_gain_to_split": 1e9}, True),
        ({"objective": "regression", "use_missing": False}, True),
        ({"objective": "regression", "boosting": "dart"}, True),
        ({"objective": "quantile"}, True),
        ({"objective": "tweedie"}, True),
        ({"objective": "binary"}, True),
        ({"objective": "cross_entropy"}, True),
        ({"objective": "multiclass", "num_class": 3}, True),
        ({"objective": "binary", "sigmoid": 1.5}, False),
        ({"objective": "regression", "reg_sqrt": True}, False),
        ({"objective": "regression", "linear_tree": True}, False),
        ({"objective": "regression", "zero_as_missing": True}, False),
        ({"objective": "regression", "boosting": "rf", "feature_fraction": 0.5}, False),
    ],
    ids=str,
)
def test_lightgbm(params, plain):
    booster, rows = boosted(params), awkward_rows()
    scorer = LightGBM(booster.model_to_string().encode())
    for some in (rows, np.asfortranarray(rows), rows[:1], rows[3:40:2]):
        expected = booster.predict(some).reshape(len(some), -1)
        np.testing.assert_allclose(scorer.predict(some), expected, rtol=1e-12)
    raw = booster.predict(rows, raw_score=True).reshape(len(rows), -1)
    np.testing.assert_array_equal(scorer.predict(rows, raw=True), raw)
    assert ("_booster" not in vars(scorer)) == plain


@pytest.mark.parametrize(
    "params",
    [
        {"objective": "regression", "num_leaves": 150},
        {"objective": "regression", "min_gain_to_split": 1e9},
        {"objective": "binary", "extra_trees": True, "num_leaves": 2},
        {"objective": "multiclass", "num_class": 3},
    ],
    ids=str,
)
def test_reasons_are_lightgbms_own_shapley_values(params):
    booster, rows = boosted(params), awkward_rows()[:150]
    scorer = LightGBM(booster.model_to_string().encode())
    for some in (rows, rows[:1]):
        expected = booster.predict(some, pred_contrib=True).reshape(len(some), -1, 7)
        np.testing.assert_allclose(scorer.contributions(some), expected, atol=1e-10)
    assert ("_booster" in vars(scorer)) == (trees.compiled_kernels(0, 0) is None)


def test_a_value_beside_a_threshold_falls_on_the_librarys_side():
    matrix = (1 + np.arange(60) * np.finfo(np.float32).eps).astype(np.float32)[:, np.newaxis]
    params = {"min_data_in_leaf": 1, "min_data_in_bin": 1, "num_leaves": 60, "verbose": -1}
    booster = lightgbm.train(params, lightgbm.Dataset(matrix, np.arange(60) % 7), 2)
    scorer = LightGBM(booster.model_to_string().encode())
    np.testing.assert_array_equal(scorer.predict(matrix)[:, 0], booster.predict(matrix))


def test_forests_and_their_reasons():
    (matrix, y), rows = table(600, seed=0), np.nan_to_num(table(300, seed=1)[0])
    matrix = np.nan_to_num(matrix)
    classifier = ExtraTreesClassifier(5, random_state=0).fit(matrix, np.digitize(y, [-1, 1]))
    np.testing.assert_allclose(Forest.of(classifier).predict(rows), classifier.predict_proba(rows))
    regressor = RandomForestRegressor(5, random_state=0).fit(matrix, y)
    forest = Forest.of(regressor)
    np.testing.assert_allclose(forest.predict(rows)[:, 0], regressor.predict(rows))
    np.testing.assert_allclose(forest.contributions(rows).sum(axis=2), forest.predict(rows))


@pytest.mark.parametrize("n_slots", [1, 3])
def test_symmetric_trees(n_slots):
    rng, rows = np.random.default_rng(0), awkward_rows()[:300]
    columns, tests = rng.integers(6, size=20), rng.integers(20, size=(8, 5))
    lows, fills = rng.normal(size=20).astype(np.float32), rng.normal(size=6).astype(np.float32)
    highs, values = lows + np.float32([1, np.inf] * 10), rng.normal(size=(n_slots, 5, 256))
    arrays = columns, lows, highs, fills, tests, values, np.ones((5, 256)), np.ones(n_slots)
    scorer = symmetric_trees.SymmetricTrees(*arrays, classifies=False, in_logs=False)
    cells = np.where(np.isnan(rows), fills, rows)[:, columns]
    leaves = 2 ** np.arange(8) @ ((cells > lows) & (cells <= highs))[:, tests]
    expected = sum(values[:, tree, leaves[:, tree]].T for tree in range(5)) + 1
    np.testing.assert_array_equal(scorer.predict(rows), expected)
    np.testing.assert_array_equal(scorer.predict(rows[:1]), expected[:1])
