"""A user's own model family, from their own package."""

import sys

import numpy as np
import pandas as pd
import pytest

import ml4_assets as ml4
from tests.tables import orders, quick

pytestmark = pytest.mark.filterwarnings("ignore::ml4_assets.errors.Ml4Warning")

SOURCE = """
import numpy as np
import ml4_assets as ml4

SIZES = []

class Plane(ml4.Scorer):
    def __init__(self, slopes, level):
        self.slopes, self.level = slopes, level

    def predict(self, matrix):
        return matrix.astype(float) @ self.slopes + self.level

class LeastSquares(ml4.ModelFamily):
    members = ({"shrink": 1.0},)

    def fit(self, task):
        x, y = task.train.matrix, task.train.y.values
        SIZES.append(len(y))
        slopes = np.linalg.lstsq(x, y[:, None] - y.mean(), rcond=1e-3)[0]
        return ml4.Fitted(Plane(slopes * task.params["shrink"], y.mean()))

class Flat(LeastSquares):
    def fit(self, task):
        return ml4.Fitted(Plane(np.zeros(task.train.matrix.shape[1]), 0))
"""


@pytest.fixture
def package(tmp_path, monkeypatch):
    (tmp_path / "shop_models.py").write_text(SOURCE)
    (info := tmp_path / "shop_models-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: shop-models\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[ml4_assets.families]\nOLS = shop_models:LeastSquares")
    monkeypatch.syspath_prepend(tmp_path)
    yield tmp_path
    sys.modules.pop("shop_models", None)


def fit(*models, **sections):
    return ml4.fit(orders(500, "regression"), quick(training={"models": models}, **sections))


@pytest.mark.parametrize("name", ["shop_models:LeastSquares", "OLS"])
def test_it_is_trained_in_our_folds_blended_saved_and_missed_when_absent(package, name):
    model, fresh = fit("GBM", name), orders(50, "regression", seed=1)
    assert sys.modules["shop_models"].SIZES == [200, 200, 400, 500]
    assert model.measures["leaderboard"][1]["model"] == name
    model.save(path := package / "model.ml4")

    del sys.modules["shop_models"]
    pd.testing.assert_series_equal(ml4.load(path).predict(fresh), model.predict(fresh))

    del sys.modules["shop_models"]
    (package / "shop_models.py").unlink()
    with pytest.raises(ml4.InputError, match=r"'shop_models:Plane' cannot be imported.*Install"):
        ml4.load(path)


def test_its_hyperparameters_come_from_the_config(package):
    cfg = quick(training={"models": ["OLS"], "hyperparameters": {"OLS": [{"shrink": 0}]}})
    frame = orders(200, "regression")
    assert np.ptp(ml4.fit(frame, cfg).predict(frame)) == 0


@pytest.mark.parametrize(
    ("name", "sections", "message"),
    [
        ("GBN", {}, "no ModelFamily named 'GBN'"),
        ("this:Family", {}, "no ModelFamily named"),
        ("shop_models:Absent", {}, "cannot be imported"),
        ("shop_models:Plane", {}, "not a subclass of ModelFamily"),
        ("shop_models:Flat", {}, r"gives the shape \(2,\)"),
        ("OLS", {"constraints": {"monotone": {"price": 1}}}, "cannot hold a monotone"),
    ],
)
def test_a_family_that_cannot_serve_is_a_clear_error(package, name, sections, message):
    with pytest.raises(ml4.Ml4Error, match=message):
        fit(name, **sections)
