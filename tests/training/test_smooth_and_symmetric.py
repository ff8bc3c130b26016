"""The members that score with NumPy alone."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

import ml4_assets as ml4
from ml4_assets.archive import pack, unpack
from ml4_assets.model.boosters import CatBoost
from ml4_assets.model.kernel import drawn_in
from ml4_assets.model.scorers import by_slot
from ml4_assets.model.symmetric_trees import SymmetricTrees
from ml4_assets.steps.base import TrainingRows
from ml4_assets.steps.target import Target
from ml4_assets.training.families import family_named
from tests.tables import orders, quick

pytestmark = pytest.mark.filterwarnings("ignore::ml4_assets.errors.Ml4Warning")


def task(matrix, labels, n_classes=0, codes=(), rounds=None, **params):
    rows = TrainingRows(
        matrix.astype(np.float32), Target(labels.astype(float), n_classes), None, codes
    )
    none, loss = np.zeros(matrix.shape[1], dtype=bool), "log_loss" if n_classes else "rmse"
    return ml4.FitTask(rows, None, rounds, params, tuple(none * 1), none, loss, 0, 1, None)


def waves(n_rows, seed=0):
    """A smooth function of the first two of eight columns."""
    matrix = np.random.default_rng(seed).normal(size=(n_rows, 8)).astype(np.float32)
    return matrix, np.sin(2 * matrix[:, 0]) + matrix[:, 0] * matrix[:, 1]


@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_symmetric_trees_give_catboosts_scores_with_missing_and_unseen_levels(n_classes):
    def table(seed, n_levels):
        rng, (matrix, y) = np.random.default_rng(seed), waves(300, seed)
        matrix[:, [2, 5]] = rng.integers(n_levels, size=(300, 2))
        matrix[rng.random(matrix.shape) < 0.1] = np.nan
        y = y + 2 * (matrix[:, 2] == 3) - 2 * np.isnan(matrix[:, 5]) + np.isnan(matrix[:, 7])
        return matrix, np.digitize(y, [0, 1][: n_classes - 1]) if n_classes else y

    family, fresh = family_named("CAT"), table(1, 8)[0]
    given = task(
        *table(0, 6), n_classes, (2, 5), 25, depth=4, learning_rate=0.3, one_hot_max_size=10
    )
    model = family.train(given)
    scorer = unpack(pack(family.scorer(model, given)))
    assert isinstance(scorer, SymmetricTrees)
    expected = model.predict_proba(model.frame(replace(given.train, matrix=fresh)))
    np.testing.assert_allclose(scorer.predict(fresh), by_slot(expected, 300), atol=1e-6)
    sizes = np.abs(scorer.contributions(fresh)).mean(axis=(0, 1))
    assert min(sizes[[0, 2, 5]]) > 1.5 * max(sizes[[3, 4, 6]])


def test_catboost_keeps_its_own_form_where_it_needs_statistics_of_levels():
    matrix, y = waves(100)
    matrix[:, 2] = np.arange(100) % 5
    fitted = family_named("CAT").fit(task(matrix, y, 0, (2,), 3, one_hot_max_size=4))
    assert isinstance(fitted.scorer, CatBoost)


def test_the_kernel_finds_the_columns_that_matter_and_keeps_no_row():
    (matrix, y), (fresh, truth) = waves(400), waves(400, seed=1)
    kernel, plain = (
        family_named("KERNEL").fit(task(matrix, y, rescalings=n)).scorer for n in (2, 0)
    )
    error, plain_error = (np.std(k.predict(fresh)[:, 0] - truth) for k in (kernel, plain))
    assert error < min(0.25 * truth.std(), plain_error / 2)
    points = drawn_in(matrix, kernel.medians, kernel.spreads) * kernel.stretches
    assert len(kernel.centres) <= len(points) / 2
    assert np.abs(points[:, None] - kernel.centres).max(axis=2).min() > 1e-4


def test_the_kernel_follows_heavy_rows_and_ignores_a_column_that_moves_with_time():
    matrix, y = waves(400)
    heavy = np.arange(400) % 2 == 0
    given = task(matrix, y + 5 * ~heavy)
    rows = replace(given.train, weights=np.where(heavy, 1, 1e-3))
    kernel = (
        family_named("KERNEL").fit(replace(given, train=rows, drifting=np.arange(8) == 1)).scorer
    )
    assert kernel.predict(matrix).mean() == pytest.approx(y.mean(), abs=0.3)
    assert kernel.stretches[1] == 0


@pytest.mark.parametrize("n_rows", [2, 3, 5])
def test_the_kernel_fits_a_few_rows(n_rows):
    matrix = waves(n_rows)[0]
    kernel = family_named("KERNEL").fit(task(matrix, np.arange(n_rows) % 2, 2)).scorer
    assert np.isfinite(kernel.predict(matrix)).all()


@pytest.mark.parametrize("problem", ["binary", "multiclass", "regression"])
def test_a_kernel_model_learns_explains_itself_and_is_safe_under_threads(problem):
    model = unpack(pack(ml4.fit(orders(500, problem), quick(training={"models": ["KERNEL"]}))))
    assert model.measures["holdout"]["r2" if problem == "regression" else "roc_auc"] > 0.65
    fresh = orders(100, problem, seed=1)
    reasons, scores = model.reasons(fresh, base=True), model.score(fresh)
    assert reasons.abs().mean()[:-1].nlargest(2).index.tolist() == ["price", "city"]
    if problem == "regression":
        np.testing.assert_allclose(reasons.sum(axis=1), scores["prediction"], atol=1e-9)
    with ThreadPoolExecutor(4) as pool:
        assert all(found.equals(scores) for found in pool.map(model.score, [fresh] * 8))
