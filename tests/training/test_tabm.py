"""The network that PyTorch trains and NumPy scores."""

import sys
from dataclasses import replace

import numpy as np
import pytest

import ml4_assets as ml4
from ml4_assets.training.families import family_named, tabm
from tests.tables import SMALL, orders, quick
from tests.training.test_smooth_and_symmetric import task, waves

pytestmark = [
    pytest.mark.services,
    pytest.mark.filterwarnings("ignore::ml4_assets.errors.Ml4Warning"),
]
TINY = {"TABM": [{"networks": 3, "width": 32, "rounds": 8, "learning_rate": 0.01}]}


@pytest.mark.parametrize("decorrelate", [False, True])
@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_numpy_gives_the_scores_that_torch_trained_for(n_classes, decorrelate):
    matrix, y = waves(600)
    labels = np.digitize(y, [0, 1][: n_classes - 1]) if n_classes else 100 + 5 * y
    given = replace(task(matrix, labels, n_classes), drifting=np.arange(8) == 7)
    training = tabm._Training(
        given, tabm._DEFAULTS | TINY["TABM"][0] | {"decorrelate": decorrelate}
    )
    for _ in range(10):
        training.run_round()
    scores = training.scorer(training.means).predict(matrix)
    if n_classes:
        every = np.hstack([1 - scores, scores]) if n_classes == 2 else scores
        loss = -np.log(every[np.arange(600), labels]).mean()
    else:
        loss = np.mean((scores[:, 0] - labels) ** 2)
    assert loss == pytest.approx(training.loss_on(*training.rows), rel=1e-4)
    assert loss < 0.45 * (1 if n_classes else labels.var())
    later = matrix + 5 * given.drifting.astype("float32")
    np.testing.assert_array_equal(training.scorer(training.means).predict(later), scores)


def test_the_rungs_of_a_long_tailed_target_keep_each_value():
    matrix, y = waves(300)
    given = task(matrix, np.exp(4 * y).round())
    training = tabm._Training(given, tabm._DEFAULTS | TINY["TABM"][0])
    stated = training.rows[1].numpy() @ training.rungs
    np.testing.assert_allclose(stated, given.train.y.values, rtol=1e-5)


def test_decorrelated_columns_show_the_gap_between_two_that_move_together():
    common, gap = np.random.default_rng(0).normal(size=(2, 600))
    matrix = np.column_stack([common, common + gap / 50]).astype("float32")

    def error(decorrelate):
        params = TINY["TABM"][0] | {"decorrelate": decorrelate}
        fitted = family_named("TABM").fit(replace(task(matrix, gap, rounds=4), params=params))
        return np.mean((fitted.scorer.predict(matrix)[:, 0] - gap) ** 2)

    assert error(True) < error(False) / 2


def test_heavy_rows_count_for_more():
    (matrix, y), heavy = waves(400), np.arange(400) % 2 == 0
    given = task(matrix, y + 5 * ~heavy, rounds=8)
    given = replace(
        given, params=TINY["TABM"][0], train=replace(given.train, weights=np.where(heavy, 1, 1e-3))
    )
    scorer = family_named("TABM").fit(given).scorer
    assert scorer.predict(matrix).mean() == pytest.approx(y.mean(), abs=0.5)


def test_fits_side_by_side_give_the_same_network():
    frame, training = orders(300), {"models": ["TABM"], "hyperparameters": TINY}
    alone, together = (
        ml4.fit(frame, quick(training=training | {"num_cpus": n})).predict_proba(frame)
        for n in (1, 2)
    )
    np.testing.assert_allclose(alone, together, atol=1e-5)


def test_high_accuracy_blends_a_network_that_scores_and_explains_without_torch(
    tmp_path, monkeypatch
):
    frame = orders(400, "regression")
    cfg = ml4.Ml4Config.preset("high_accuracy", data={"target_column": "y"})
    cheap = {"num_bag_folds": 2, "num_refits": 1, "hyperparameters": SMALL | TINY}
    ml4.fit(frame, cfg.updated(training=cheap)).save(tmp_path / "model.ml4")
    monkeypatch.setitem(sys.modules, "torch", None)
    model = ml4.load(tmp_path / "model.ml4")
    assert "TABM" in [member.name for member in model.members]
    assert model.measures["holdout"]["r2"] > 0.6
    np.testing.assert_allclose(model.reasons(frame, base=True).sum(axis=1), model.predict(frame))
